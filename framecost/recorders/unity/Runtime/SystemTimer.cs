namespace FrameCost
{
    /// <summary>Adds up a system's time within a frame. Nested pairs of calls count once.</summary>
    public sealed class SystemTimer
    {
        double totalMs, beganMs;
        int depth;

        public void Begin()
        {
            if (depth++ == 0) beganMs = Clocks.WallMs;
        }

        public void End()
        {
            if (depth > 0 && --depth == 0) totalMs += Clocks.WallMs - beganMs;
        }

        /// <summary>Adds time that was measured elsewhere, as on the GPU.</summary>
        public void Add(double ms) => totalMs += ms;

        /// <summary>The time since the last call. A running timer goes on in the next frame.</summary>
        internal double TakeMs(double nowMs)
        {
            double ms = totalMs + (depth > 0 ? nowMs - beganMs : 0);
            totalMs = 0;
            beganMs = nowMs;
            return ms;
        }
    }
}
