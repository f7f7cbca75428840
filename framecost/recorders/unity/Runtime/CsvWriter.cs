using System;
using System.IO;
using System.Linq;
using System.Text;

namespace FrameCost
{
    /// <summary>Writes a new CSV file. Numbers make no garbage, and ignore the locale.</summary>
    public sealed class CsvWriter : IDisposable
    {
        const int LongestNumber = 24;

        readonly FileStream file;
        byte[] buffer = new byte[1 << 16];
        int size;

        /// <exception cref="IOException">The file exists, or cannot be made.</exception>
        public CsvWriter(string path)
        {
            if (File.Exists(path))
                throw new IOException($"{path} exists. Move it away, or choose another name.");
            Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path)));
            // With no buffer of the stream's own, only whole rows reach the file.
            file = new FileStream(path, FileMode.CreateNew, FileAccess.Write, FileShare.Read, 1);
        }

        public void AddComment(string text) => Add($"# {OnOneLine(text)}\n");

        public void AddText(string text)
        {
            bool needsQuotes = text.IndexOf(',') >= 0 || text.IndexOf('"') >= 0;
            if (text.Length > 0)
                Add(OnOneLine(needsQuotes ? '"' + text.Replace("\"", "\"\"") + '"' : text));
            Add(",");
        }

        /// <summary>Adds the cell value / 10^decimals.</summary>
        public void AddNumber(long value, int decimals = 0)
        {
            Reserve(LongestNumber);
            if (value < 0) buffer[size++] = (byte)'-';
            int first = size;
            long rest = Math.Abs(value);
            for (int place = 0; rest > 0 || place <= decimals; place++, rest /= 10)
            {
                if (place > 0 && place == decimals) buffer[size++] = (byte)'.';
                buffer[size++] = (byte)('0' + rest % 10);
            }
            Array.Reverse(buffer, first, size - first);
            buffer[size++] = (byte)',';
        }

        public void EndRow() => buffer[size - 1] = (byte)'\n';

        public void Flush()
        {
            int written = size;
            size = 0;
            file.Write(buffer, 0, written);
            file.Flush();
        }

        public void Dispose()
        {
            using (file) Flush();
        }

        void Add(string text)
        {
            Reserve(Encoding.UTF8.GetMaxByteCount(text.Length));
            size += Encoding.UTF8.GetBytes(text, 0, text.Length, buffer, size);
        }

        void Reserve(int bytes)
        {
            if (size + bytes > buffer.Length) Array.Resize(ref buffer, 2 * (size + bytes));
        }

        static string OnOneLine(string text) => string.Concat(text.Select(c => c < ' ' ? ' ' : c));
    }
}
