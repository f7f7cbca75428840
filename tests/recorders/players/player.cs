// Plays a script with the Unity package's plain C#, in a locale with decimal commas.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;
using FrameCost;

static class Player
{
    static int Main(string[] arguments)
    {
        CultureInfo.CurrentCulture = new CultureInfo("de-DE");
        string[] kinds = { };
        int[] counts = { };
        var timers = new Dictionary<string, SystemTimer>();
        var metadata = new Dictionary<string, string>();
        Action<string, int> setCount = (kind, count) => counts[Array.IndexOf(kinds, kind)] = count;
        ScheduleRunner schedule = null;
        CaptureWriter capture = null;
        bool paused = false;
        try
        {
            foreach (string line in File.ReadAllText(arguments.Last()).Split('\x1e'))
            {
                string[] words = line.Split('\t').Skip(1).ToArray();
                switch (line.Split('\t')[0])
                {
                    case "kinds": kinds = words; counts = new int[words.Length]; break;
                    case "timers": timers = words.ToDictionary(w => w, w => new SystemTimer()); break;
                    case "meta": metadata[words[0]] = words[1]; break;
                    case "schedule": schedule = new ScheduleRunner(words[0], kinds, setCount); break;
                    case "start": capture = new CaptureWriter(words[0], kinds, timers, metadata, schedule); break;
                    case "count": setCount(words[0], int.Parse(words[1])); break;
                    case "begin": timers[words[0]].Begin(); break;
                    case "end": timers[words[0]].End(); break;
                    case "event": capture.Event(words[0]); break;
                    case "sleep": Thread.Sleep(int.Parse(words[0])); break;
                    case "frame": capture.Frame(counts, paused); break;
                    case "pause": paused = words[0] == "1"; break;
                    case "add": timers[words[0]].Add(double.Parse(words[1], CultureInfo.InvariantCulture)); break;
                    case "exit": return 0;
                    case "kill": Process.GetCurrentProcess().Kill(); break;
                }
            }
        }
        catch (Exception error) when (error is IOException || error is FormatException || error is ArgumentException)
        {
            Console.Error.WriteLine(error.Message);
            return 2;
        }
        capture.Dispose();
        return 0;
    }
}
