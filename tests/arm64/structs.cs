// Structs in calls to and from C, by AAPCS64. structs.c has the other side. It prints the calls that went wrong.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

[assembly: DisableRuntimeMarshalling]

record struct Floats(float X, float Y, float Z);
unsafe struct Doubles { public fixed double Items[4]; }
[InlineArray(5)] struct TooMany { float item; }
[StructLayout(LayoutKind.Sequential, Size = 12)] struct Mixed { public float Real; public int Whole; public byte Last; }
record struct Large(long First, long Second, long Third);
record struct Vectors(Vector128<float> First, Vector128<float> Second);
record struct ShortVectors(Vector64<int> First, Vector64<int> Second, Vector64<int> Third);

static unsafe class Structs
{
    static nint library;
    static string received;
    static int calls;

    static void Main(string[] args)
    {
        library = NativeLibrary.Load(args[0]);
        Link("Floats", (delegate* unmanaged<int, Floats, float, Floats>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Floats, long, double, Floats>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, Floats, float, Floats>)Find("Floats_alone"))(i, value, f),
            (Doubles four, Floats three, Floats value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Floats, long, double, Floats>)
                    Find("Floats_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        Link("Doubles", (delegate* unmanaged<int, Doubles, float, Doubles>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Doubles, long, double, Doubles>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, Doubles, float, Doubles>)Find("Doubles_alone"))(i, value, f),
            (Doubles four, Floats three, Doubles value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Doubles, long, double, Doubles>)
                    Find("Doubles_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        Link("TooMany", (delegate* unmanaged<int, TooMany, float, TooMany>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, TooMany, long, double, TooMany>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, TooMany, float, TooMany>)Find("TooMany_alone"))(i, value, f),
            (Doubles four, Floats three, TooMany value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, TooMany, long, double, TooMany>)
                    Find("TooMany_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        Link("Mixed", (delegate* unmanaged<int, Mixed, float, Mixed>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Mixed, long, double, Mixed>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, Mixed, float, Mixed>)Find("Mixed_alone"))(i, value, f),
            (Doubles four, Floats three, Mixed value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Mixed, long, double, Mixed>)
                    Find("Mixed_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        Link("Large", (delegate* unmanaged<int, Large, float, Large>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Large, long, double, Large>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, Large, float, Large>)Find("Large_alone"))(i, value, f),
            (Doubles four, Floats three, Large value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Large, long, double, Large>)
                    Find("Large_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        Link("Vectors", (delegate* unmanaged<int, Vectors, float, Vectors>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Vectors, long, double, Vectors>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, Vectors, float, Vectors>)Find("Vectors_alone"))(i, value, f),
            (Doubles four, Floats three, Vectors value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, Vectors, long, double, Vectors>)
                    Find("Vectors_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        Link("ShortVectors", (delegate* unmanaged<int, ShortVectors, float, ShortVectors>)&Alone,
            (delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, ShortVectors, long, double, ShortVectors>)&Crowded);
        Check((i, value, f) => ((delegate* unmanaged<int, ShortVectors, float, ShortVectors>)Find("ShortVectors_alone"))(i, value, f),
            (Doubles four, Floats three, ShortVectors value) =>
                ((delegate* unmanaged<long, long, long, long, long, long, long, Doubles, Floats, ShortVectors, long, double, ShortVectors>)
                    Find("ShortVectors_crowded"))(1, 2, 3, 4, 5, 6, 7, four, three, value, 8, 9));
        var many = new TooMany();
        many[4] = 4;
        var weigh = (delegate* unmanaged<Floats, Mixed, Large, TooMany, Vectors, ShortVectors, double>)Find("weigh");
        Console.WriteLine(weigh(new(0, 0, 1), new() { Last = 2 }, new(0, 0, 3), many,
            new(default, Vector128.Create(0f, 0, 0, 5)), new(default, default, Vector64.Create(0, 6))));
        Console.WriteLine($"{calls} calls");
    }

    static nint Find(string name) => NativeLibrary.GetExport(library, name);

    static void Link(string type, void* alone, void* crowded)
    {
        *(void**)Find(type + "_next") = alone;
        *(void**)Find(type + "_next_crowded") = crowded;
    }

    // Mixed ends in padding, which C need not keep.
    static string Bytes<T>(T value) where T : unmanaged =>
        Convert.ToHexString(new ReadOnlySpan<byte>(&value, typeof(T) == typeof(Mixed) ? 9 : sizeof(T)));

    static T Counting<T>(int start) where T : unmanaged =>
        MemoryMarshal.Read<T>(Enumerable.Range(start, sizeof(T)).Select(number => (byte)number).ToArray());

    static void Check<T>(Func<int, T, float, T> alone, Func<Doubles, Floats, T, T> crowded) where T : unmanaged
    {
        T value = Counting<T>(1);
        Doubles four = Counting<Doubles>(40);
        Floats three = Counting<Floats>(80);
        Expect(alone(1, value, 2), $"2 {Bytes(value)} 3");
        Expect(crowded(four, three, value), $"7654321 {Bytes(four)} {Bytes(three)} {Bytes(value)} 9 10");
    }

    static void Expect<T>(T result, string arguments) where T : unmanaged
    {
        calls++;
        if (received != arguments || Bytes(result) != Bytes(Counting<T>(20)))
            Console.WriteLine($"{typeof(T)}: got {received}, not {arguments}, and returned {Bytes(result)}");
    }

    static T Note<T>(string before, T value, string after) where T : unmanaged
    {
        received = $"{before} {Bytes(value)} {after}";
        return Counting<T>(20);
    }

    [UnmanagedCallersOnly] static Floats Alone(int i, Floats value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static Floats Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        Floats value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");

    [UnmanagedCallersOnly] static Doubles Alone(int i, Doubles value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static Doubles Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        Doubles value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");

    [UnmanagedCallersOnly] static TooMany Alone(int i, TooMany value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static TooMany Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        TooMany value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");

    [UnmanagedCallersOnly] static Mixed Alone(int i, Mixed value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static Mixed Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        Mixed value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");

    [UnmanagedCallersOnly] static Large Alone(int i, Large value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static Large Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        Large value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");

    [UnmanagedCallersOnly] static Vectors Alone(int i, Vectors value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static Vectors Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        Vectors value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");

    [UnmanagedCallersOnly] static ShortVectors Alone(int i, ShortVectors value, float f) => Note($"{i}", value, $"{f}");
    [UnmanagedCallersOnly]
    static ShortVectors Crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three,
        ShortVectors value, long whole, double real) =>
        Note($"{a}{b}{c}{d}{e}{f}{g} {Bytes(four)} {Bytes(three)}", value, $"{whole} {real}");
}
