using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
using UnityEngine.SceneManagement;

// Without this, a build strips the package if no scene or script refers to it.
[assembly: UnityEngine.Scripting.AlwaysLinkAssembly]

namespace FrameCost
{
    /// <summary>
    /// Records a Unity game: call Start, or run the player with -framecost=capture.csv.
    /// Fill Counts, Timers and Metadata before that, as in Awake. Use it on the main thread.
    /// </summary>
    public static class Recorder
    {
        const string Switch = "-framecost=";

        /// <summary>Counts of what is no prefab, such as entities. Each is read once a frame.</summary>
        public static readonly Dictionary<string, Func<int>> Counts = new Dictionary<string, Func<int>>();
        /// <summary>Timers of the game's own systems. Each gets a column, NAME_ms.</summary>
        public static readonly Dictionary<string, SystemTimer> Timers = new Dictionary<string, SystemTimer>();
        /// <summary>Labels such as "build".</summary>
        public static readonly Dictionary<string, string> Metadata = new Dictionary<string, string>();
        /// <summary>Raised after a schedule's last visit.</summary>
        public static event Action Finished;

        static readonly FrameTiming[] Timings = new FrameTiming[1];
        static CaptureWriter capture;
        static Func<int>[] ownCounts;
        static int[] row;
        static SystemTimer renderThread, gpu;

        /// <summary>Logs from the next frame on, to a new file. On failure, it logs why.</summary>
        /// <param name="path">Absolute, or within Application.persistentDataPath.</param>
        /// <param name="schedule">The path of a file from `framecost plan`, likewise.</param>
        /// <param name="setCount">Is given each kind and its count as a visit begins.</param>
        public static bool Start(string path, string schedule = null, Action<string, int> setCount = null)
        {
            var kinds = CountedPrefab.LoadKinds().Concat(Counts.Keys).ToList();
            if (capture != null) return Fail("already recording. Call Stop first.");
            if (kinds.Count == 0) return Fail("nothing is counted. Run Assets > framecost > Count Prefabs.");
            ownCounts = Counts.Values.ToArray();
            row = new int[kinds.Count];
            try
            {
                var visits = schedule == null ? null : new ScheduleRunner(Locate(schedule), kinds, setCount);
                capture = new CaptureWriter(Locate(path), kinds, InstallTimers(), DescribeBuild(), visits);
            }
            catch (Exception error) when (IsBadInput(error))
            {
                return Fail(error.Message);
            }
            Application.quitting += Stop;
            SceneManager.activeSceneChanged += MarkMap;
            MarkMap(default(Scene), SceneManager.GetActiveScene());
            Debug.Log($"framecost: recording to {Locate(path)}");
            return true;
        }

        /// <summary>Marks the running frame, as with "autosave".</summary>
        public static void Event(string text) => capture?.Event(text);

        /// <summary>Writes the last rows. It is called for you when the game quits.</summary>
        public static void Stop()
        {
            Application.quitting -= Stop;
            SceneManager.activeSceneChanged -= MarkMap;
            using (capture) capture = null;
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.AfterSceneLoad)]
        static void ObeyCommandLine()
        {
            string given = Environment.GetCommandLineArgs().LastOrDefault(word => word.StartsWith(Switch));
            if (given != null && !Start(given.Substring(Switch.Length))) Application.Quit(2);
        }

        static Dictionary<string, SystemTimer> InstallTimers()
        {
            var timers = LoopHooks.Install(BeginUpdate, EndFrame);
            renderThread = gpu = null;
            if (FrameTimingManager.IsFeatureEnabled())
            {
                timers["render"] = renderThread = new SystemTimer();
                timers["gpu"] = gpu = new SystemTimer();
            }
            foreach (var own in Timers) timers[own.Key] = own.Value;
            return timers;
        }

        static void MarkMap(Scene before, Scene active) => Event("map=" + active.name);

        // A row has the more of the instances at the frame's start and at Update. One that is
        // destroyed has had its turn by then, and one that is made in Update has not.
        static void BeginUpdate()
        {
            if (capture == null) return;
            for (int i = 0; i < CountedPrefab.Counts.Length; i++) row[i] = Math.Max(row[i], CountedPrefab.Counts[i]);
        }

        static void EndFrame()
        {
            if (capture == null) return;
            if (gpu != null)
            {
                FrameTimingManager.CaptureFrameTimings();
                FrameTimingManager.GetLatestTimings(1, Timings);
                renderThread.Add(Timings[0].cpuRenderThreadFrameTime);
                gpu.Add(Timings[0].gpuFrameTime);
            }
            for (int i = 0; i < ownCounts.Length; i++) row[CountedPrefab.Counts.Length + i] = ownCounts[i]();
            try
            {
                bool goesOn = capture.Frame(row, paused: Time.timeScale == 0);
                CountedPrefab.Counts.CopyTo(row, 0);
                if (goesOn) return;
            }
            catch
            {
                // Unity logs the error. Later rows would not match the schedule, or the file.
                Stop();
                throw;
            }
            Stop();
            Finished?.Invoke();
        }

        static Dictionary<string, string> DescribeBuild()
        {
            var facts = new Dictionary<string, string>
            {
                ["platform"] = Application.platform.ToString(),
                ["config"] = Debug.isDebugBuild ? "debug" : "release",
                ["build"] = Environment.GetEnvironmentVariable("FRAMECOST_BUILD") ?? Application.version,
                ["engine"] = "Unity " + Application.unityVersion,
                ["cpu"] = SystemInfo.processorType,
                ["gpu"] = SystemInfo.graphicsDeviceName,
            };
            foreach (var own in Metadata) facts[own.Key] = own.Value;
            return facts;
        }

        static string Locate(string path) => Path.Combine(Application.persistentDataPath, path);

        static bool IsBadInput(Exception error) =>
            error is IOException || error is UnauthorizedAccessException
            || error is FormatException || error is ArgumentException;

        static bool Fail(string cause)
        {
            Debug.LogError("framecost: " + cause);
            return false;
        }
    }
}
