// Operands that optimized code folds into vector instructions: broadcasts, repeated constants, and masks that pass
// through locals. Each X86 path has a portable twin, so the output is the same on every processor.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

int[] integers = [3, -7, 11];
double[] reals = [0.5, -2, 8];
Vector512<int> indices = Vector512<int>.Indices;
Console.WriteLine(Vector512.Sum(Operands.Integers(indices, integers) * indices));
Console.WriteLine(Vector512.Sum(Operands.Reals(Vector512<double>.Indices, reals) * Vector512<double>.Indices));
Console.WriteLine(Vector256.Sum(Operands.Narrower(indices.GetUpper(), ref integers[1]) * indices.GetLower()));
Console.WriteLine(Vector512.Sum(Operands.Masks(indices, Vector512.Create(5)) * indices));
try
{
    Operands.Narrower(default, ref Unsafe.NullRef<int>());
}
catch (NullReferenceException)
{
    Console.WriteLine("a folded broadcast still checks for null");
}

static class Operands
{
    const MethodImplOptions Optimized = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    [MethodImpl(Optimized)]
    public static Vector512<int> Integers(Vector512<int> value, int[] array) =>
        (Vector512.Create(array[2]) * (value - Vector512.Create(array[1]))) ^ Vector512.Create(0x1234);

    [MethodImpl(Optimized)]
    public static Vector512<double> Reals(Vector512<double> value, double[] array) =>
        Vector512.FusedMultiplyAdd(value, Vector512.Create(array[2]), value) / Vector512.Create(array[1]) +
        Vector512.Create(0.25);

    [MethodImpl(Optimized)]
    public static Vector256<int> Narrower(Vector256<int> value, ref int lane) => value + Vector256.Create(lane);

    [MethodImpl(Optimized)]
    public static Vector512<int> Masks(Vector512<int> value, Vector512<int> limit)
    {
        if (!Avx512F.IsSupported)
            return Vector512.Max(value, limit) + Vector512.Create(0xFFC0);
        Vector512<int> isGreater = Avx512F.CompareGreaterThan(value, limit);
        return Avx512F.BlendVariable(limit, value, isGreater) + Vector512.Create(Avx512F.MoveMask(isGreater));
    }
}
