using System;
using System.Collections.Generic;
using System.Linq;

namespace FrameCost
{
    /// <summary>
    /// Logs each frame's time and entity counts to a new file, as a capture that framecost reads.
    /// It uses nothing of Unity's, so it serves any .NET game. Make all calls on one thread.
    /// </summary>
    public sealed class CaptureWriter : IDisposable
    {
        internal static readonly StringComparer Names = StringComparer.OrdinalIgnoreCase;
        static readonly string[] OwnColumns =
            { "frame", "ms", "thread_cpu_ms", "visit", "event", "settle", "frames" };
        // A killed game loses at most this much of its capture.
        const double WriteEveryMs = 500;
        // A longer time is a placeholder, and gets an empty cell, as NaN does.
        const double LongestMs = 1e9;

        readonly SystemTimer[] timers;
        readonly ScheduleRunner schedule;
        readonly int kindCount;
        CsvWriter csv;
        string events = "";
        bool isLogged, wasPaused;
        long frame = -1;
        double stampMs, cpuStampMs, writtenMs = Clocks.WallMs;

        /// <param name="timers">Each gets a column, NAME_ms.</param>
        /// <param name="metadata">Labels such as "build". They replace the recorder's own.</param>
        public CaptureWriter(
            string path,
            IList<string> kinds,
            IDictionary<string, SystemTimer> timers = null,
            IDictionary<string, string> metadata = null,
            ScheduleRunner schedule = null)
        {
            timers = timers ?? new Dictionary<string, SystemTimer>();
            var timed = timers.Keys.Select(name => name + "_ms").ToList();
            var taken = new HashSet<string>(OwnColumns, Names);
            foreach (string name in timed.Concat(kinds))
                if (!taken.Add(name))
                    throw new ArgumentException($"'{name}' is a column already. Name each kind once.");
            this.timers = timers.Values.ToArray();
            this.schedule = schedule;
            kindCount = kinds.Count;

            csv = new CsvWriter(path);
            AddMetadata(metadata ?? new Dictionary<string, string>());
            csv.AddText("frame");
            foreach (string kind in kinds) csv.AddText(kind);
            csv.AddText("ms");
            if (Clocks.HasCpuTime) csv.AddText("thread_cpu_ms");
            timed.ForEach(csv.AddText);
            if (schedule != null) csv.AddText("visit");
            csv.AddText("event");
            csv.EndRow();
            csv.Flush();
            AppDomain.CurrentDomain.ProcessExit += OnExit;
        }

        /// <summary>Marks the running frame, or the next one that is logged.</summary>
        public void Event(string text) => events += events == "" ? text : ";" + text;

        /// <summary>
        /// Call at the end of every frame, with a count for each kind. The first call only starts
        /// the clock. Returns false once the schedule is over, or the capture is closed.
        /// </summary>
        /// <param name="paused">A frame that begins or ends so gets no row, and a schedule waits.</param>
        public bool Frame(int[] counts, bool paused = false)
        {
            if (csv == null) return false;
            if (counts.Length != kindCount)
                throw new ArgumentException($"Give {kindCount} counts, one for each kind.");
            double nowMs = Clocks.WallMs, cpuMs = Clocks.CpuMs;
            if (isLogged && !paused) AddRow(counts, nowMs, cpuMs);
            else foreach (var timer in timers) timer.TakeMs(nowMs);
            frame++;
            stampMs = nowMs;
            cpuStampMs = cpuMs;
            if (nowMs - writtenMs >= WriteEveryMs)
            {
                writtenMs = nowMs;
                csv.Flush();
            }
            if (wasPaused && !paused) Event("unpaused");
            wasPaused = paused;
            if (!paused && schedule != null && !schedule.Advance()) Dispose();
            isLogged = !paused && (schedule == null || schedule.IsSettled);
            return csv != null;
        }

        /// <summary>Writes the last rows. Calling it again does nothing.</summary>
        public void Dispose()
        {
            AppDomain.CurrentDomain.ProcessExit -= OnExit;
            using (csv) csv = null;
        }

        void OnExit(object sender, EventArgs arguments) => Dispose();

        void AddRow(int[] counts, double nowMs, double cpuMs)
        {
            csv.AddNumber(frame);
            foreach (int count in counts) csv.AddNumber(count);
            AddMs(nowMs - stampMs);
            if (Clocks.HasCpuTime) AddMs(cpuMs - cpuStampMs);
            foreach (var timer in timers) AddMs(timer.TakeMs(nowMs));
            if (schedule != null) csv.AddNumber(schedule.Visit);
            csv.AddText(events);
            csv.EndRow();
            events = "";
        }

        void AddMs(double ms)
        {
            if (Math.Abs(ms) < LongestMs) csv.AddNumber((long)Math.Round(ms * 1e4), 4);
            else csv.AddText("");
        }

        // What tells captures apart, with nothing that names a person or a host.
        void AddMetadata(IDictionary<string, string> given)
        {
            var facts = new Dictionary<string, string>
            {
                ["framecost"] = "1",
                ["platform"] = Environment.OSVersion.Platform.ToString(),
                ["config"] = "default",
                ["build"] = Environment.GetEnvironmentVariable("FRAMECOST_BUILD"),
                ["engine"] = ".NET " + Environment.Version,
                ["date"] = DateTime.UtcNow.ToString("s") + "+00:00",
                ["csvid"] = Guid.NewGuid().ToString("N"),
            };
            foreach (var fact in given) facts[fact.Key] = fact.Value;
            foreach (var fact in facts)
                if (!string.IsNullOrEmpty(fact.Value)) csv.AddComment($"{fact.Key}: {fact.Value}");
        }
    }
}
