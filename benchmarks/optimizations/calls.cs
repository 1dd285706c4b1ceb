// Kernels for what the importer does: inlining, devirtualization, and folding what it knows of the process.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using static Data;

static class Calls
{
    interface IPriced { int Price(); }

    abstract class Item : IPriced
    {
        public abstract int Price();
    }

    class Book(int pages) : Item
    {
        public override int Price() => pages * 3;
    }

    class Pen : Item
    {
        public override int Price() => 2;
    }

    static class Settings
    {
        public static readonly int Buckets = int.Parse("37");
    }

    static class Bias<T>
    {
        public static int Value;

        static Bias() => Value = typeof(T).Name.Length;
    }

    static Item[] items = [.. Numbers.Select((pages, i) => i % 500 == 250 ? new Pen() : (Item)new Book(pages))];
    static Func<int, int> weigh = value => value * 5 + 1;

    static int Clamp(int value, int low, int high) => value < low ? low : value > high ? high : value;

    [Kernel("inline")]
    public static long SmallMethods()
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += Clamp(number, 0, 5000) + Math.Abs(number);
        return sum;
    }

    // Only the profile tells the rare branches from the usual one, and the predictable from the rest.
    [Kernel("profile")]
    public static long SkewedBranches()
    {
        long sum = 0;
        foreach (int number in Numbers)
        {
            if (number > 5000)
                sum += number.ToString().Length;
            else if (number < 0)
                sum -= Convert.ToString(number, 2).Length;
            else
                sum = sum * 3 + number;
        }
        return sum;
    }

    [Kernel("guards")]
    public static long VirtualCalls()
    {
        long sum = 0;
        foreach (Item item in items)
            sum += item.Price();
        return sum;
    }

    [Kernel("guards")]
    public static long InterfaceCalls()
    {
        long sum = 0;
        foreach (IPriced item in items)
            sum += item.Price();
        return sum;
    }

    [Kernel("delegates")]
    public static long DelegateCalls()
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += weigh(number);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Total(Item item, Func<int, int> map)
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += map(number) + item.Price();
        return sum;
    }

    [Kernel("unswitch")]
    public static long OneReceiver() => Total(items[0], weigh);

    [Kernel("statics")]
    public static long ReadOnlyDivisor()
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += number % Settings.Buckets;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Biased(int value) =>
        value + Bias<byte>.Value + Bias<short>.Value + Bias<int>.Value + Bias<long>.Value + Bias<char>.Value;

    [Kernel("initialized")]
    public static long StaticOfInitializedClass()
    {
        long sum = 0;
        foreach (int number in Numbers)
            sum += Biased(number);
        return sum;
    }
}
