// The short cuts agree with the general paths: casts by table, the first dispatch probe, thin locks, identity hashes,
// nullable boxes, delegates to static methods, and strings marshalled on the stack.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

interface INumbered<T>
{
    int Number() => typeof(T).Name.Length;
}

class Many : INumbered<byte>, INumbered<short>, INumbered<double>, INumbered<string>, INumbered<decimal>, INumbered<Guid>;

class Fewer<T> : INumbered<T>, IComparable<T>
{
    public int CompareTo(T other) => 0;
}

// Two objects of this class give different answers, so none may be remembered.
sealed class Fickle(bool agrees) : IDynamicInterfaceCastable
{
    public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool throws) => agrees;

    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type) => default;
}

static class Program
{
    const MethodImplOptions Optimized = MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining;

    [MethodImpl(Optimized)]
    static bool Is<T>(object item) => item is T;

    [MethodImpl(Optimized)]
    static T Cast<T>(object item) => (T)item;

    [MethodImpl(Optimized)]
    static void Store(object[] array, object item) => array[0] = item;

    [MethodImpl(Optimized)]
    static int Number<T>(INumbered<T> item) => item.Number();

    [MethodImpl(Optimized)]
    static int Hash(object item) => RuntimeHelpers.GetHashCode(item);

    [MethodImpl(Optimized)]
    static void Exit(object gate) => Monitor.Exit(gate);

    [MethodImpl(Optimized)]
    static T Locked<T>(object gate, Func<T> body)
    {
        lock (gate)
            return body();
    }

    // Enough pairs of types for some to want the same place in the table.
    static object[] Samples()
    {
        var types = typeof(object).Assembly.GetExportedTypes()
            .Where(type => !type.IsByRefLike && !type.ContainsGenericParameters && type != typeof(void))
            .OrderBy(type => type.FullName, StringComparer.Ordinal).Take(150);
        return [.. types.Select(type => Array.CreateInstance(type, 1)), new Fewer<object>(), new Many(), "text", 1, null];
    }

    static bool Agrees<T>(object[] samples) =>
        samples.Concat(samples).All(item => Is<T>(item) == typeof(T).IsInstanceOfType(item));

    static void Casts()
    {
        object[] samples = Samples();
        Show(Agrees<IEnumerable<object>>(samples) && Agrees<IList<int>>(samples) && Agrees<IList>(samples));
        Show(Agrees<object[]>(samples) && Agrees<uint[]>(samples) && Agrees<Exception[]>(samples));
        Show(Agrees<IComparable<string>>(samples) && Agrees<INumbered<byte>>(samples) && Agrees<int?>(samples));
        for (int round = 0; round < 2; round++)
        {
            Try(() => Cast<IComparable<string>>(new Fewer<object>()));
            Try(() => Cast<IComparable<object>>(new Fewer<string>()));
            Try(() => Cast<IDisposable>(null));
            Try(() => Store(new IComparable<string>[1], new Fewer<object>()));
            Try(() => Store(new IComparable<object>[1], new Fewer<string>()));
            Show((Is<IDisposable>(new Fickle(true)), Is<IDisposable>(new Fickle(false))));
        }
    }

    // Optimized for the one class that each has met, beside null.
    static bool IsList(object item) => item is IList<int>;

    static bool IsDisposable(object item) => item is IDisposable;

    static void GuessedCasts()
    {
        object list = new List<int>(), fickle = new Fickle(false);
        Hot(() => (IsList(list), IsList(null), IsDisposable(fickle)));
        Show((IsList(new uint[1]), IsList("text"), IsDisposable(new Fickle(true))));
    }

    static void Dispatch()
    {
        var many = new Many();
        for (int round = 0; round < 2; round++)
        {
            Show((Number<byte>(many), Number<short>(many), Number<double>(many), Number<string>(many)));
            Show((Number<decimal>(many), Number<Guid>(many), Number(new Fewer<byte>())));
            Try(() => Number<byte>(null));
        }
    }

    static string OnAnotherThread<T>(Func<T> body)
    {
        string outcome = null;
        var thread = new Thread(() => outcome = Outcome(body));
        thread.Start();
        thread.Join();
        return outcome;
    }

    static void Locks()
    {
        object gate = new();
        Show(Locked(gate, () => Locked(gate, () => true) && Monitor.IsEntered(gate)));
        Show(Locked(gate, () => OnAnotherThread(() => Monitor.TryEnter(gate))));
        Show(Locked(gate, () => OnAnotherThread(() => { Exit(gate); return 0; })));
        Try(() => Exit(gate));
        Show(Locked(gate, () => Hash(gate)) == Hash(gate) && !Monitor.IsEntered(gate));

        object hashed = new();
        int hash = Hash(hashed);
        Show((hash == Hash(hashed), hash == Locked(hashed, () => Hash(hashed)), Hash(null)));

        object contended = new();
        int total = 0;
        Together(3, _ =>
        {
            for (int turn = 0; turn < 20000; turn++)
                Locked(contended, () => total++);
        });
        Show(total);
    }

    [MethodImpl(Optimized)]
    static object Box<T>(T value) => value;

    static void Nullables()
    {
        Show((Cast<byte?>((byte)200), Cast<long?>(null), Cast<(string, int)?>(("a", 1)), Cast<Guid?>(Guid.Empty)));
        Show(Cast<(string, long, long, long, string)?>(("a", 1L, 2L, 3L, "b")));
        Try(() => Cast<int?>(1L));
        Try(() => Cast<int?>(DayOfWeek.Monday));
        Show((Box<short?>(-5), Box<double?>(null), Box<(string, int)?>(("a", 1)), Box<DayOfWeek?>(0).GetType()));
        Show(Box<(string, long, long, long, string)?>(("a", 1, 2, 3, "b")));
    }

    static int Measure(this string text) => text?.Length ?? -1;

    [MethodImpl(Optimized)]
    static Func<string, int> Open() => new(Measure);

    [MethodImpl(Optimized)]
    static Func<int> Closed(string text) => text.Measure;

    static void Delegates()
    {
        Show((Open()("four"), Open().Target, Open().Method.Name, Open() == Open()));
        Show(Open().Equals(Open().Method.CreateDelegate<Func<string, int>>()));
        Show(((Open() + Open()) - Open())("three"));
        Show((Closed("ab")(), Closed(null)(), Closed("ab").Target, Closed("ab").Method.Name));
    }

    [DllImport("libc.so.6")]
    static extern nint strlen(string text);

    // Short arguments are built on the stack, and each of these characters takes the most bytes that one can.
    static void Strings()
    {
        foreach (int length in (int[])[0, 1, 256, 257, 100000])
            Show(strlen(new string('\u20AC', length)));
    }

    static void Main()
    {
        Casts();
        GuessedCasts();
        Dispatch();
        Locks();
        Nullables();
        Delegates();
        Strings();
    }
}
