using System;
using System.Diagnostics;
using System.Runtime.InteropServices;

namespace FrameCost
{
    /// <summary>Wall time, and the calling thread's CPU time, in milliseconds.</summary>
    static class Clocks
    {
        // CLOCK_THREAD_CPUTIME_ID has another number on each system.
        static readonly int CpuClock = RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? 16 : 3;

        /// <summary>False on Windows, whose steps of 15.6 ms say nothing about one frame.</summary>
        public static readonly bool HasCpuTime = CanReadCpuTime();

        public static double WallMs => Stopwatch.GetTimestamp() * 1000.0 / Stopwatch.Frequency;

        public static double CpuMs
        {
            get
            {
                var now = new TimeSpec();
                if (HasCpuTime) clock_gettime(CpuClock, ref now);
                return (long)now.Seconds * 1e3 + (long)now.Nanoseconds / 1e6;
            }
        }

        static bool CanReadCpuTime()
        {
            var now = new TimeSpec();
            try
            {
                return clock_gettime(CpuClock, ref now) == 0;
            }
            catch (Exception error) when (error is TypeLoadException || error is NotSupportedException)
            {
                return false; // This platform has no such library, or no such call in it.
            }
        }

        [StructLayout(LayoutKind.Sequential)]
        struct TimeSpec
        {
            public IntPtr Seconds, Nanoseconds;
        }

        [DllImport("libc")]
        static extern int clock_gettime(int clock, ref TimeSpec time);
    }
}
