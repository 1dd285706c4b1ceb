// Kernels for escape analysis and for what the optimizer knows about memory.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static Data;

static class Objects
{
    sealed class Cursor
    {
        public int Position, Line, Column, Last;
        public Cursor Next, Previous;
    }

    static IEnumerable<int> sequence = new List<int>(Numbers);
    static Cursor cursor = new() { Next = new() { Next = new() { Line = 3, Column = 4 } } };

    static int Describe(object value) => value is int number ? number : value is long ? 1 : 2;

    [Kernel("escape")]
    public static long Boxes()
    {
        long sum = 0;
        foreach (int number in Numbers)
        {
            object boxed = number;
            sum += Describe(boxed);
            if (number > 5000)
                Console.WriteLine(boxed);
        }
        return sum;
    }

    [Kernel("separate,escape")]
    public static long Enumerators()
    {
        long sum = 0;
        foreach (int number in sequence)
            sum += number;
        return sum;
    }

    static int Repeat(int times, Action action)
    {
        for (int i = 0; i < times; i++)
            action();
        return times;
    }

    [Kernel("escape")]
    public static long Closures()
    {
        long sum = 0;
        foreach (int number in Numbers)
        {
            int total = number;
            sum += Repeat(number & 1, () => total += 7) + total;
        }
        return sum;
    }

    [Kernel("escape")]
    public static long SmallArrays()
    {
        long sum = 0;
        foreach (int number in Numbers)
        {
            int[] corners = [number, number + 1, number * 2, 9];
            sum += corners[number & 3];
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Area(Cursor at) =>
        at.Next.Next.Line * at.Next.Next.Column + at.Next.Next.Line * at.Next.Next.Line + at.Next.Next.Column;

    [Kernel("loads")]
    public static long RepeatedLoads()
    {
        long sum = 0;
        for (int i = 0; i < Count; i++)
            sum += Area(cursor);
        return sum;
    }

    sealed class Scaler
    {
        public int[] Samples = new int[Length];
        public int Used = Length, Offset = 5;

        public void Shift()
        {
            for (int i = 0; i < Used; i++)
                Samples[i] = i + Offset;
        }
    }

    static Scaler scaler = new();

    [Kernel("hoist,peel")]
    public static long FieldsBesideElements()
    {
        scaler.Shift();
        return scaler.Samples[7];
    }

    static void Advance(Cursor at, int character)
    {
        at.Position++;
        at.Column++;
        at.Last = character;
    }

    [Kernel("stores")]
    public static long OverwrittenStores()
    {
        Cursor at = cursor;
        at.Position = at.Column = 0;
        foreach (int number in Numbers)
        {
            Advance(at, number & 0xFF);
            Advance(at, number >> 8);
            Advance(at, number >> 16);
            Advance(at, number >> 24);
        }
        return at.Position;
    }

    [Kernel("barriers")]
    public static long FreshObjects()
    {
        Cursor first = cursor, last = null;
        for (int i = 0; i < Count; i++)
            last = new Cursor { Next = first, Previous = last };
        return last.Line;
    }
}
