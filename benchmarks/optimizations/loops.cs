// Kernels for the loop optimizations and the back end.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Data;

static class Loops
{
    // Too long for a branch predictor to learn.
    static int[] noise = [.. new Random(3).GetItems(Numbers, 50 * Length)];
    static int stride = 3;
    static Range rows = 0..Length;

    [Kernel("ranges,clone")]
    public static long ProvenIndexes()
    {
        ReadOnlySpan<int> numbers = Numbers;
        long sum = 0;
        for (int i = numbers.Length - 1; i >= 2; i--)
            sum += numbers[i] ^ numbers[i - 1] ^ numbers[i - 2];
        return sum;
    }

    [Kernel("invert")]
    public static long TestAtTheTop()
    {
        int[] numbers = Numbers;
        int i = 0;
        while (i < numbers.Length && numbers[i] >= 0)
            i++;
        return i;
    }

    [Kernel("hoist,peel")]
    public static long Invariants()
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += number * (Count / stride) + rows.End.Value;
        return sum;
    }

    [Kernel("clone")]
    public static long UnrelatedLengths()
    {
        int[] left = Numbers, right = Others, output = Output;
        for (int i = 1, count = Count - 1; i < count; i++)
            output[i] = left[i - 1] + left[i + 1] - right[i];
        return output[9];
    }

    [Kernel("flatten")]
    public static long FewTrips()
    {
        long sum = 0;
        foreach (int number in Numbers)
            for (int part = 0; part < 4; part++)
                sum += number >> part * 3 & 7;
        return sum;
    }

    [Kernel("unroll")]
    public static long TinyBody()
    {
        int[] numbers = Numbers;
        long sum = 0;
        for (int i = 0; i < numbers.Length; i += 2)
            sum += numbers[i];
        return sum;
    }

    [Kernel("reduce")]
    public static long ProductsOfTheCounter()
    {
        long sum = 0;
        for (long i = 0, count = Count, across = stride, down = count + 1; i < count; i++)
            sum += i * across ^ i * down ^ i * count;
        return sum;
    }

    [Kernel("divide")]
    public static long ConstantDivisors()
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += number / 7 + number % 10;
        return sum;
    }

    [Kernel("displace")]
    public static long Neighbours()
    {
        int[] numbers = Numbers;
        long sum = 0;
        for (int i = 0; i < numbers.Length - 3; i += 4)
            sum += numbers[i] ^ numbers[i + 1] ^ numbers[i + 2] ^ numbers[i + 3];
        return sum;
    }

    [Kernel("select")]
    public static long UnpredictableChoice()
    {
        long sum = 0;
        foreach (int number in noise)
            if (number < 500)
                sum += number;
        return sum;
    }

    [Kernel("order")]
    public static long RarePaths()
    {
        long sum = 0;
        foreach (int number in Numbers)
        {
            if (number == -1)
                sum /= number + 3;
            if (number == -2)
                sum %= number + 5;
            if (number == -3)
                sum /= number + 7;
            sum += number;
        }
        return sum;
    }

    [Kernel("operands")]
    public static long AddressingModes()
    {
        ref int counts = ref MemoryMarshal.GetArrayDataReference(Output);
        foreach (int number in Numbers)
            Unsafe.Add(ref counts, (uint)number) ^= number;
        return Count;
    }

    // Each variable is updated in the register that it has at the top of the loop, so a trip moves nothing.
    [Kernel("coalesce")]
    public static long CarriedInPlace()
    {
        long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
        for (long i = 0; i < Count; i++)
        {
            (h, g, f, e) = (h + a, g ^ b, f + c, e ^ d);
            (d, c, b, a) = (d + i, c ^ i, b - i, a + i);
            if ((i & 1023) == 0)
                (a, c, e, g) = (a + h, c + f, e + d, g + b);
        }
        return a + b + c + d + e + f + g + h;
    }
}
