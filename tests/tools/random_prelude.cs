// What every generated program shares: its types, its checksum and its driver. See random_programs.py.
#pragma warning disable
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Pair { public int A; public short B; }
struct Mixed { public long A; public double D; public Node N; public byte B; }
struct Wide { public Pair P; public Mixed M; public ulong U; public sbyte S; public float F; }

[StructLayout(LayoutKind.Explicit)]
struct Overlay
{
    [FieldOffset(0)] public long Whole;
    [FieldOffset(0)] public uint Low;
    [FieldOffset(4)] public int High;
    [FieldOffset(2)] public ushort Middle;
}

interface IStep { long Step(int by); }

class Node : IStep
{
    public int A;
    public ushort B;
    public Pair P;
    public Wide W;
    public Node Next;
    public virtual long Step(int by) => A += by;
}

sealed class Leaf : Node
{
    public override long Step(int by) => B ^= (ushort)by;
}

struct Counter(long count) : IStep
{
    public long Step(int by) => count = count * 3 + by;
}

static class Shared<T>
{
    public static T[] Items;
}

static class Run
{
    static long hash;

    // Keeps the C# compiler from folding, and rejecting, constant expressions.
    public static T Id<T>(T value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Hide<T>(T value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ref T HideRef<T>(ref T place) => ref place;

    public static void See(long value) => hash = hash * 1000003 + value;
    public static void See(ulong value) => See((long)value);
    public static void See(double value) => See(double.IsNaN(value) ? 1 : BitConverter.DoubleToInt64Bits(value));
    public static void See(Pair value) => See((long)value.A * 65599 + value.B);
    public static void See(Overlay value) => See(value.Whole);
    public static void See(Node value) => See(value == null ? -1L : value.A + 7L * value.B + value.P.A + value.W.S);

    public static void See(Mixed value)
    {
        See(value.A + value.B);
        See(value.D);
        See(value.N);
    }

    public static void See(Wide value)
    {
        See(value.P);
        See(value.M);
        See(value.U + (ulong)value.S);
        See(value.F);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Caught(Exception exception) => See((long)exception.GetType().Name.Length);

    static void Reset()
    {
        hash = 0;
        Shared<int>.Items = new int[9];
        Shared<byte>.Items = new byte[9];
        Shared<long>.Items = new long[9];
        Shared<double>.Items = new double[9];
        Shared<Pair>.Items = new Pair[9];
        Shared<Mixed>.Items = new Mixed[9];
    }

    // Prints a line for each case from the given one on, so that a crash names its case.
    public static void All(string[] arguments, Action[] cases)
    {
        for (int number = int.Parse(arguments[0]); number < cases.Length; number++)
        {
            Reset();
            cases[number]();
            cases[number]();
            Console.WriteLine(hash);
        }
    }
}
