// Kernels for vectorization, and for loops that load vectors.
using System;
using System.Linq;
using static Data;

static class Vectors
{
    static float[] samples = [.. Numbers.Select(number => (float)number)], mixed = new float[Length];
    static byte[] pixels = [.. Numbers.Select(number => (byte)number)], masked = new byte[Length];
    static long[] inSecondCache = new long[16 * 1024];

    static void Blend(Span<float> output, ReadOnlySpan<float> input, float gain)
    {
        for (int i = 0; i < input.Length; i++)
            output[i] = input[i] * gain + 0.5f;
    }

    [Kernel("vectorize")]
    public static long ScaledFloats()
    {
        Blend(mixed, samples, Count);
        return (long)mixed[7];
    }

    [Kernel("vectorize")]
    public static long DotProduct()
    {
        int[] left = Numbers, right = Others;
        int sum = 0;
        for (int i = 0; i < left.Length; i++)
            sum += left[i] * right[i];
        return sum;
    }

    [Kernel("vectorize")]
    public static long SumAndLargest()
    {
        long sum = 0;
        int largest = 0;
        foreach (int number in Numbers)
        {
            sum += number;
            largest = Math.Max(largest, number);
        }
        return sum + largest;
    }

    [Kernel("repeat,pace")]
    public static long LongSearch() => inSecondCache.AsSpan().IndexOf(-1);

    [Kernel("vectorize")]
    public static long MaskedBytes()
    {
        byte[] input = pixels, output = masked;
        for (int i = 0; i < input.Length; i++)
            output[i] = (byte)(input[i] >> 1 ^ 0x55);
        return output[7];
    }
}
