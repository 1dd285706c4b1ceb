// Results of comparisons that are carried through branches and loops. With AVX-512 they stay in mask registers.
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

int[] numbers = new int[256];
for (int index = 0; index < numbers.Length; index++)
    numbers[index] = index * 7919 % 101 - 50;
Console.WriteLine($"{Chosen(numbers, true)} {Chosen(numbers, false)} {Carried(numbers)} {AcrossCalls(numbers)}");
Console.WriteLine($"{OtherLanes(numbers, true)} {OtherLanes(numbers, false)} {Search(numbers, 50)} {Search(numbers, 51)}");

static Vector512<int> Blend(Vector512<int> mask, Vector512<int> set, Vector512<int> clear) =>
    Avx512F.IsSupported ? Avx512F.BlendVariable(clear, set, mask) : Vector512.ConditionalSelect(mask, set, clear);

[MethodImpl(NoInlining | AggressiveOptimization)]
static int Chosen(int[] numbers, bool positive)
{
    Vector512<int> some = Vector512.Create(numbers);
    Vector512<int> mask = positive ? Vector512.GreaterThan(some, Vector512<int>.Zero) : Vector512.LessThan(some, Vector512.Create(-9));
    return Vector512.Sum(Blend(mask, some, Vector512<int>.One));
}

[MethodImpl(NoInlining | AggressiveOptimization)]
static int Carried(int[] numbers)
{
    Vector512<int> earlier = Vector512<int>.AllBitsSet, sum = Vector512<int>.Zero;
    for (int start = 0; start < numbers.Length; start += 16)
    {
        Vector512<int> some = Vector512.Create(numbers, start);
        sum += Blend(earlier, some, Vector512<int>.One);
        earlier = Vector512.GreaterThan(some, Vector512<int>.Zero);
    }
    return Vector512.Sum(sum);
}

[MethodImpl(NoInlining | AggressiveOptimization)]
static int AcrossCalls(int[] numbers)
{
    Vector512<int> earlier = Vector512<int>.Zero;
    int sum = 0;
    for (int start = 0; start < numbers.Length; start += 16)
    {
        sum += Carried(numbers);
        Vector512<int> some = Vector512.Create(numbers, start);
        sum += Vector512.Sum(Blend(earlier, some, Vector512<int>.Zero));
        earlier = ~Vector512.LessThan(some, Vector512.Create(sum % 40));
    }
    return sum;
}

// A mask of wide lanes is not the mask of the narrow lanes that they hold.
[MethodImpl(NoInlining | AggressiveOptimization)]
static int OtherLanes(int[] numbers, bool isWide)
{
    Vector512<int> some = Vector512.Create(numbers);
    Vector512<int> mask = isWide
        ? Vector512.GreaterThan(some.AsInt64(), Vector512<long>.Zero).AsInt32()
        : Vector512.GreaterThan(some, Vector512<int>.Zero);
    return Vector512.Sum(Blend(mask, some, Vector512<int>.Zero));
}

[MethodImpl(NoInlining | AggressiveOptimization)]
static int Search(int[] numbers, int wanted)
{
    for (int start = 0; start < numbers.Length; start += 16)
    {
        Vector512<int> found = Vector512.Equals(Vector512.LoadUnsafe(ref numbers[0], (nuint)start), Vector512.Create(wanted));
        if (found != Vector512<int>.Zero)
            return start + (int)ulong.TrailingZeroCount(found.ExtractMostSignificantBits());
    }
    return -1;
}
