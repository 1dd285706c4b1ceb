// The class library's vectorized loops over 1 MB, and two kernels of our own.
using System;
using System.Buffers;
using System.Buffers.Text;
using System.Linq;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;

static class Library
{
    const int Size = 1 << 20;

    static Random random = new(1);
    static byte[] letters = [.. Enumerable.Range(1, Size - 1).Select(_ => (byte)random.Next('a', 'z' + 1)), (byte)'#'];
    static byte[] copy = letters.ToArray();
    static string text = Encoding.ASCII.GetString(letters, Size / 2, Size / 2);
    static byte[] accented = Encoding.UTF8.GetBytes(text.Replace("qa", "é") + text);
    static byte[] encoded = Encoding.ASCII.GetBytes(Convert.ToBase64String(letters));
    static byte[] bytes = new byte[encoded.Length];
    static char[] characters = new char[2 * Size];
    static float[] reals = Enumerable.Range(0, Size / 4).Select(_ => random.NextSingle()).ToArray();
    static int[] numbers = Enumerable.Range(0, Size / 4).Select(_ => random.Next()).ToArray();
    static SearchValues<byte> byteMarks = SearchValues.Create("#$%&<>[]{}"u8);
    static SearchValues<char> characterMarks = SearchValues.Create("#$%&<>[]{}");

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
            Vector512<int> isAbove = Vector512.GreaterThan(mixed, Vector512.Create(limit));
            sum += Vector512.ConditionalSelect(isAbove, mixed, Vector512<int>.One);
        }
        return Vector512.Sum(sum);
    }

    [Kernel]
    public static long IndexOfByte() => letters.AsSpan().IndexOf((byte)'#');

    [Kernel]
    public static long IndexOfChar() => text.IndexOf('#');

    [Kernel]
    public static long IndexOfString() => text.IndexOf("needle#", StringComparison.Ordinal);

    [Kernel]
    public static long SearchValuesByte() => letters.AsSpan().IndexOfAny(byteMarks);

    [Kernel]
    public static long SearchValuesChar() => text.AsSpan().IndexOfAny(characterMarks);

    [Kernel]
    public static long Utf8ToUtf16Ascii() => Encoding.UTF8.GetChars(letters, characters);

    [Kernel]
    public static long Utf8ToUtf16Mixed() => Encoding.UTF8.GetChars(accented, characters);

    [Kernel]
    public static long Base64Encode() =>
        Base64.EncodeToUtf8(letters, bytes, out _, out int written) == 0 ? written : -1;

    [Kernel]
    public static long Base64Decode() =>
        Base64.DecodeFromUtf8(encoded, bytes, out _, out int written) == 0 ? written : -1;

    [Kernel]
    public static long SequenceEqual() => letters.AsSpan().SequenceEqual(copy) ? 1 : 0;

    [Kernel]
    public static long Vector256Dot() => (long)Dot(reals.AsSpan(0, reals.Length / 2), reals.AsSpan(reals.Length / 2));

    [Kernel]
    public static long Vector512Mix() => MixAndSum(numbers, 1000);
}
