// What the kernels work on.
using System;
using System.Linq;

static class Data
{
    public const int Length = 2000;

    // Not read-only, so that the compiler knows neither their lengths nor their values.
    public static int Count = Length;
    public static int[] Numbers = Random(1), Others = Random(2), Output = new int[Length];

    static int[] Random(int seed)
    {
        var random = new Random(seed);
        return [.. Enumerable.Range(0, Length).Select(_ => random.Next(1000))];
    }
}
