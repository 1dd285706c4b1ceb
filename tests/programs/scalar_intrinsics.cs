// Math and BitOperations become single instructions where the processor has them, and must still give the same bits.
// target: x64
using System;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using static System.Numerics.BitOperations;

double[] reals =
    [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1e300, 4503599627370497, double.NegativeInfinity, double.NaN, -double.NaN];
ulong[] integers = [0, 1, 6, 0x80000000, 0xFFFFFFFF, 0x100000000, 0x8000000000000000, ulong.MaxValue];

foreach (double x in reals)
{
    float f = (float)x;
    Console.WriteLine($"{Math.Floor(x)} {Math.Ceiling(x)} {Math.Round(x)} {Math.Truncate(x)} {Math.Round(x, 1)}");
    Console.WriteLine($"{MathF.Floor(f)} {MathF.Ceiling(f)} {MathF.Round(f)} {MathF.Truncate(f)}");
    ulong hash = 0;
    foreach (double y in reals)
    {
        hash = Mix(Mix(hash, Math.Min(x, y)), Math.Max(x, y));
        hash = Mix(Mix(hash, Math.Min(f, (float)y)), MathF.Max(f, (float)y));
    }
    Console.WriteLine($"{hash:x} {double.MinNative(x, 1)} {float.MaxNative(f, 1)}");
}

// The product is 1 - 2^-60 or 1 - 2^-30, which rounding twice would lose.
double near = 1 + Math.ScaleB(reals[2], -29);
float nearer = 1 + MathF.ScaleB((float)reals[2], -14);
Console.WriteLine($"{Math.FusedMultiplyAdd(near, 2 - near, -1)} {MathF.FusedMultiplyAdd(nearer, 2 - nearer, -1)}");
Console.WriteLine(Math.Abs(MathF.ReciprocalEstimate((float)reals[5]) - 0.4) < 0.001);
Console.WriteLine(Math.Abs(Math.ReciprocalSqrtEstimate(reals[5] * 10) - 0.2) < 0.001);

foreach (ulong n in integers)
{
    uint m = (uint)n;
    Console.WriteLine($"{LeadingZeroCount(n)} {TrailingZeroCount(n)} {PopCount(n)} {Log2(n)}");
    Console.WriteLine($"{LeadingZeroCount(m)} {TrailingZeroCount(m)} {PopCount(m)} {Log2(m)}");
    Console.WriteLine($"{n << (int)m:x} {(long)n >> (int)m:x} {m >> (int)n:x}");
    Console.WriteLine($"{RotateLeft(n, 7):x} {RotateRight(m, 7):x}");
}
Console.WriteLine($"{PopCount(0xF0F0u)} {PopCount(uint.MaxValue)} {Log2(0u)}");

Func<Vector128<int>, byte, Vector128<int>> shuffle = Sse2.Shuffle;
Console.WriteLine(shuffle(Vector128.Create(1, 2, 3, 4), 0x1B));

Console.WriteLine(Sse2.ConvertToInt32(Sse2.Insert(Sse2.ConvertScalarToVector128Int32(5).AsInt16(), 7, 1).AsInt32()));
Console.WriteLine(ThroughLocals(3));

// The optimizer has to see that these instructions read and write locals and array elements.
static unsafe double ThroughLocals(int count)
{
    double total = 0;
    double[] array = new double[1];
    for (int i = 0; i < count; i++)
    {
        double read = i + 10, written = -1;
        Vector128<double> pair = Sse2.LoadHigh(Vector128<double>.Zero, &read);
        read = 1000;
        Sse2.StoreHigh(&written, pair);
        array[0] = -1;
        fixed (double* element = array)
            Sse2.StoreHigh(element, pair);
        total += written + array[0] + read;
    }
    return total;
}

static ulong Mix(ulong hash, double value) =>
    (hash ^ BitConverter.DoubleToUInt64Bits(value) ^ hash >> 31) * 0x9e3779b97f4a7c15 + 1;
