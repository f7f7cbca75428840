using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace FrameCost
{
    /// <summary>Steps through a file from `framecost plan`, one frame at a time.</summary>
    public sealed class ScheduleRunner
    {
        readonly Action<string, int> setCount;
        readonly string[] columns;
        // Each holds settle, frames and the counts.
        readonly List<int[]> visits = new List<int[]>();
        long framesLeft;

        public int Visit { get; private set; } = -1;
        public bool IsSettled => framesLeft < visits[Visit][1];

        /// <param name="setCount">Is given each kind and its count as a visit begins.</param>
        /// <exception cref="FormatException">The file is no schedule for these kinds.</exception>
        public ScheduleRunner(string path, IEnumerable<string> kinds, Action<string, int> setCount)
        {
            if (setCount == null) throw new ArgumentException("A schedule needs setCount.");
            this.setCount = setCount;
            var rows = File.ReadAllLines(path)
                .Select((text, index) => new { text, line = index + 1 })
                .Where(row => row.text.Trim(' ', '\t', ',', ';') != "")
                .ToList();
            // Spreadsheets in much of Europe save with semicolons.
            var start = Regex.Match(
                rows.Count < 2 ? "" : rows[0].text, @"(?i)^[ ""]*settle[ ""]*([,;])[ ""]*frames\b");
            if (!start.Success)
                throw new FormatException(
                    $"{path} is not a schedule. Write one with 'framecost plan -o DIR'.");
            string separator = start.Groups[1].Value;

            columns = Split(rows[0].text, separator);
            for (int i = 2; i < columns.Length; i++)
            {
                string name = columns[i];
                columns[i] = kinds.FirstOrDefault(kind => CaptureWriter.Names.Equals(kind, name));
                if (columns[i] == null)
                    throw new FormatException(
                        $"{path} sets '{name}', which is not among the recorder's kinds.");
            }
            foreach (var row in rows.Skip(1))
            {
                int[] numbers = Array.ConvertAll(Split(row.text, separator), ParseCount);
                if (numbers.Length != columns.Length || numbers.Min() < 0)
                    throw new FormatException(
                        $"{path}, line {row.line}: should be {columns.Length} whole numbers.");
                visits.Add(numbers);
            }
        }

        /// <summary>Moves on to the coming frame. Returns false after the last visit.</summary>
        public bool Advance()
        {
            while (framesLeft == 0)
            {
                if (Visit + 1 == visits.Count) return false;
                int[] visit = visits[++Visit];
                framesLeft = (long)visit[0] + visit[1];
                for (int i = 2; i < columns.Length; i++) setCount(columns[i], visit[i]);
            }
            framesLeft--;
            return true;
        }

        // A separator ends a cell only if an even number of quotes follows it.
        static string[] Split(string line, string separator) =>
            Regex.Split(line, separator + "(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)")
                .Select(cell => Regex.Replace(cell.Trim(), "^\"|\"$", "").Replace("\"\"", "\""))
                .ToArray();

        static int ParseCount(string cell)
        {
            int count;
            var culture = CultureInfo.InvariantCulture;
            return int.TryParse(cell, NumberStyles.None, culture, out count) ? count : -1;
        }
    }
}
