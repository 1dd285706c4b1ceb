// The plugin of embedder.c and foreign_host.c. As a program, it forgets an event handler in a copy of itself.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

public struct Pair { public int Whole; public double Fraction; }
public struct Large { public long First, Second, Third; }

public class Counter(int start)
{
    int value = start;
    public virtual int Next() => ++value;
    public int Value => value;
    public static Counter Doubling() => new Doubler();
    public static bool IsNull(Counter counter) => counter == null;
    public static nint ToHandle(Counter counter) => GCHandle.ToIntPtr(GCHandle.Alloc(counter));
    public static int FromHandle(nint handle) => ((Counter)GCHandle.FromIntPtr(handle).Target).value;

    class Doubler() : Counter(0)
    {
        public override int Next() => 2 * base.Next();
    }
}

namespace Tests
{
    public static class Values
    {
        public static class Inner { static int Answer() => 42; }

        static int Add(int left, int right) => left + right;
        static double Add(double left, float right) => left + right;
        static long Many(byte a, short b, int c, long d, bool e, char f, int g, long h) =>
            a + b + c + d + (e ? 1 : 0) + f + g + h;
        static Pair Swap(Pair pair) => new() { Whole = (int)pair.Fraction, Fraction = pair.Whole };
        static Large Spread(long value) => new() { First = value, Second = 2 * value, Third = 6 / value };
        static void Step(ref int value, out Pair pair) => pair = new() { Whole = value++ };
        static string Shout(string text) => text?.ToUpperInvariant();
        static int Length(string text) => text.Length;
        static string Property(string name) => AppContext.GetData(name) as string;
        static object Box(int value) => value;
        static void Fail(string message) => throw new FormatException(message, new TimeoutException("the cause"));
        static void Collect() => GC.Collect();
        static void SayGoodbye() => AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("goodbye");
        static T Generic<T>(T value) => value;
        static int TakesSpan(Span<int> values) => values.Length;

        [DllImport("host")]
        static extern int bounce(int depth);

        static int Descend(int depth) => depth == 0 ? throw new ArgumentException("the bottom") : bounce(depth - 1) + 1;
    }

    public class Leaks
    {
        static readonly SemaphoreSlim started = new(0);

        void OnUnhandled(object sender, UnhandledExceptionEventArgs arguments)
        {
        }

        public static void Subscribe() => AppDomain.CurrentDomain.UnhandledException += new Leaks().OnUnhandled;
        static void KeepType() => AppContext.SetData("kept", new List<(int, Type)> { (1, typeof(Leaks)) });
        static void KeepLocally() => Thread.SetData(Thread.GetNamedDataSlot("kept"), new Leaks());
        static void Refuse() => Context.Unloading += _ => throw new InvalidOperationException("not now");
        static AssemblyLoadContext Context => AssemblyLoadContext.GetLoadContext(typeof(Leaks).Assembly);

        static void Linger()
        {
            new Thread(Sleep) { IsBackground = true, Name = "sleeper" }.Start();
            started.Wait();
        }

        static void Sleep()
        {
            started.Release();
            Thread.Sleep(Timeout.Infinite);
        }
    }
}

public static class Program
{
    static int Main(string[] arguments)
    {
        if (arguments is ["fail"])
            return 7;
        LoadAndUnload(leaks: arguments[0] == "leak");
        for (int round = 0; round < int.Parse(arguments[1]); round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.Error.WriteLine("end of Main");
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadAndUnload(bool leaks)
    {
        var context = new AssemblyLoadContext("copy", isCollectible: true);
        var type = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType("Tests.Leaks");
        if (leaks)
            type.GetMethod("Subscribe").Invoke(null, null);
        context.Unload();
    }

    public static int Component(nint arguments, int size) => size + Marshal.ReadInt32(arguments);
}
