// Times the class library's vectorized loops over 1 MB, and two kernels of our own, once they are warm.
// Prints microseconds for each: the best of many runs. Arguments name the kernels to run; without any, all run.
using System;
using System.Buffers;
using System.Buffers.Text;
using System.Diagnostics;
using System.Linq;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;

static class Program
{
    const int Size = 1 << 20;
    static readonly TimeSpan WarmUp = TimeSpan.FromMilliseconds(600), Measured = TimeSpan.FromMilliseconds(300);

    static float Dot(ReadOnlySpan<float> left, ReadOnlySpan<float> right)
    {
        ref float first = ref MemoryMarshal.GetReference(left);
        ref float second = ref MemoryMarshal.GetReference(right);
        Vector256<float> even = Vector256<float>.Zero, odd = Vector256<float>.Zero;
        for (nuint i = 0; i + 16 <= (nuint)left.Length; i += 16)
        {
            even += Vector256.LoadUnsafe(ref first, i) * Vector256.LoadUnsafe(ref second, i);
            odd += Vector256.LoadUnsafe(ref first, i + 8) * Vector256.LoadUnsafe(ref second, i + 8);
        }
        return Vector256.Sum(even + odd);
    }

    // Mixes each number, and sums those that come out above a limit. Without AVX-512 this runs in halves.
    static int MixAndSum(ReadOnlySpan<int> numbers, int limit)
    {
        Vector512<int> sum = Vector512<int>.Zero;
        for (int i = 0; i < numbers.Length; i += Vector512<int>.Count)
        {
            Vector512<int> mixed = Vector512.Create(numbers[i..]) * Vector512.Create(0x2545F491);
            mixed ^= mixed >>> 15;
            sum += Vector512.ConditionalSelect(Vector512.GreaterThan(mixed, Vector512.Create(limit)), mixed, Vector512<int>.One);
        }
        return Vector512.Sum(sum);
    }

    static void Time(string name, Func<long> kernel)
    {
        long result = 0;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed < WarmUp;)
            result = kernel();
        TimeSpan best = TimeSpan.MaxValue;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed < Measured;)
        {
            long start = Stopwatch.GetTimestamp();
            kernel();
            TimeSpan taken = Stopwatch.GetElapsedTime(start);
            best = taken < best ? taken : best;
        }
        Console.WriteLine($"{name,-22}{best.TotalMicroseconds,9:F1} us   result {result}");
    }

    static void Main(string[] names)
    {
        var random = new Random(1);
        byte[] letters = Enumerable.Range(0, Size).Select(_ => (byte)random.Next('a', 'z' + 1)).ToArray();
        letters[^1] = (byte)'#';
        byte[] copy = letters.ToArray();
        string text = Encoding.ASCII.GetString(letters, Size / 2, Size / 2);
        byte[] accented = Encoding.UTF8.GetBytes(text.Replace("qa", "é") + text);
        byte[] encoded = Encoding.ASCII.GetBytes(Convert.ToBase64String(letters));
        var bytes = new byte[encoded.Length];
        var characters = new char[2 * Size];
        float[] reals = Enumerable.Range(0, Size / 4).Select(_ => random.NextSingle()).ToArray();
        int[] numbers = Enumerable.Range(0, Size / 4).Select(_ => random.Next()).ToArray();
        SearchValues<byte> byteMarks = SearchValues.Create("#$%&<>[]{}"u8);
        SearchValues<char> characterMarks = SearchValues.Create("#$%&<>[]{}");

        (string Name, Func<long> Run)[] kernels =
        [
            ("index-of-byte", () => letters.AsSpan().IndexOf((byte)'#')),
            ("index-of-char", () => text.IndexOf('#')),
            ("index-of-string", () => text.IndexOf("needle#", StringComparison.Ordinal)),
            ("search-values-byte", () => letters.AsSpan().IndexOfAny(byteMarks)),
            ("search-values-char", () => text.AsSpan().IndexOfAny(characterMarks)),
            ("utf8-to-utf16-ascii", () => Encoding.UTF8.GetChars(letters, characters)),
            ("utf8-to-utf16-mixed", () => Encoding.UTF8.GetChars(accented, characters)),
            ("base64-encode", () => Base64.EncodeToUtf8(letters, bytes, out _, out int written) == 0 ? written : -1),
            ("base64-decode", () => Base64.DecodeFromUtf8(encoded, bytes, out _, out int written) == 0 ? written : -1),
            ("sequence-equal", () => letters.AsSpan().SequenceEqual(copy) ? 1 : 0),
            ("vector256-dot", () => (long)Dot(reals.AsSpan(0, reals.Length / 2), reals.AsSpan(reals.Length / 2))),
            ("vector512-mix", () => MixAndSum(numbers, 1000)),
        ];
        foreach (var (name, run) in kernels.Where(kernel => names.Length == 0 || names.Contains(kernel.Name)))
            Time(name, run);
    }
}
