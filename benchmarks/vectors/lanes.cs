// Kernels that need many vector registers, or operations that are no single instruction before AVX-512.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

static class Lanes
{
    const int Count = 4096;

    static Random random = new(1);
    static int[] numbers = Enumerable.Range(0, Count).Select(_ => random.Next()).ToArray(), results = new int[Count];
    static float[] reals = Enumerable.Range(0, Count).Select(_ => random.NextSingle()).ToArray();

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Stir(ref Vector256<int> sum, Vector256<int> addend, ref Vector256<int> mixed, int bits)
    {
        sum += addend;
        mixed ^= sum;
        mixed = mixed << bits | mixed >>> (32 - bits);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Stir(ref Vector256<int> a, ref Vector256<int> b, ref Vector256<int> c, ref Vector256<int> d)
    {
        Stir(ref a, b, ref d, 16);
        Stir(ref c, d, ref b, 12);
        Stir(ref a, b, ref d, 8);
        Stir(ref c, d, ref b, 7);
    }

    static Vector256<int> Row(int index) => Vector256.Create(numbers, index * Vector256<int>.Count);

    // The rounds of ChaCha, on eight blocks at a time.
    [Kernel]
    public static long SixteenLiveVectors()
    {
        Vector256<int> a = Row(0), b = Row(1), c = Row(2), d = Row(3), e = Row(4), f = Row(5), g = Row(6), h = Row(7);
        Vector256<int> i = a + e, j = b + f, k = c + g, l = d + h, m = a - e, n = b - f, o = c - g, p = d - h;
        for (int round = 0; round < 100; round++)
        {
            Stir(ref a, ref e, ref i, ref m);
            Stir(ref b, ref f, ref j, ref n);
            Stir(ref c, ref g, ref k, ref o);
            Stir(ref d, ref h, ref l, ref p);
            Stir(ref a, ref f, ref k, ref p);
            Stir(ref b, ref g, ref l, ref m);
            Stir(ref c, ref h, ref i, ref n);
            Stir(ref d, ref e, ref j, ref o);
        }
        return Vector256.Sum(a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p);
    }

    [Kernel]
    public static long LargestFloat()
    {
        Vector256<float> largest = Vector256<float>.Zero;
        for (int i = 0; i < Count; i += Vector256<float>.Count)
            largest = Vector256.Max(largest, Vector256.Create(reals, i));
        return (long)(largest[0] * 1000);
    }

    [Kernel]
    public static long IntegerQuotients()
    {
        for (int i = 0; i < Count; i += Vector256<int>.Count)
            (Vector256.Create(numbers, i) / Vector256.Create(i + 7)).CopyTo(results, i);
        return results[^1];
    }

    [Kernel]
    public static long SaturatedSums()
    {
        for (int i = 0; i < Count; i += Vector256<int>.Count)
            Vector256.AddSaturate(Vector256.Create(numbers, i), Vector256.Create(i << 19)).CopyTo(results, i);
        return results[^1];
    }
}
