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

// Its enumerator is a new object on one path only, and `foreach` needs it in a handler.
sealed class Countdown(int left)
{
    static readonly Countdown Empty = new(0);

    public struct Source(int count)
    {
        public Steps GetEnumerator() => count == 0 ? Run.Hide(new Steps(Empty)) : new Steps(new Countdown(count));
    }

    public sealed class Steps(Countdown state) : IDisposable
    {
        public int Current { get; private set; }
        public bool MoveNext() => state.Left > 0 && (Current = state.Left--) > 0;
        public void Dispose() => Run.See(Current + state.Left);
    }

    int Left = left;

    public static Source From(int count) => new(count);
}

static class Shared<T>
{
    public static T[] Items;
}

// Long enough for every version of a loop to run. The last is shorter than the others.
static class Long<T> where T : System.Numerics.INumber<T>
{
    public static readonly T[][] Arrays = [new T[100], new T[100], new T[70]];

    public static void Fill()
    {
        long state = 1;
        foreach (T[] array in Arrays)
            for (int i = 0; i < array.Length; i++)
                array[i] = T.CreateTruncating((state = state * 6364136223846793005 + 1) >> (i % 3 * 28));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void See()
    {
        foreach (T[] array in Arrays)
            foreach (T item in array)
                Run.See(typeof(T) == typeof(long) ? long.CreateTruncating(item) : 0, double.CreateTruncating(item));
    }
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
    public static void See(long whole, double real) { See(whole); See(real); }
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

    public static void Fail(Node witness)
    {
        See(Hide(witness));
        throw new InvalidOperationException();
    }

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
