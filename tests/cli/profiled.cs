// Workloads for the profiler's tests. The first argument picks one, and the second is how long it runs, in ms.
using System;
using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Program
{
    static ulong state = 1;
    static object kept;

    [DllImport("libc")] static extern int poll(void* files, nuint count, int milliseconds);
    [DllImport("libc")] static extern int usleep(int microseconds);
    [DllImport("libc")] static extern void qsort(int* items, nuint count, nuint size, void* compare);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Inlined(ulong x) => (x ^ (x >> 29)) * 0x9E3779B97F4A7C15 % (x | 3) + x + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Compute()
    {
        for (int i = 0; i < 20_000; i++) state = Inlined(state);
    }

    [UnmanagedCallersOnly]
    static int Compare(int* left, int* right)
    {
        Compute();
        return *left - *right;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SortNatively()
    {
        int* items = stackalloc int[] { 2, 1 };
        qsort(items, 2, sizeof(int), (delegate* unmanaged<int*, int*, int>)&Compare);
    }

    static bool Filter()
    {
        Compute();
        return state != 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail() => throw new FormatException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Catch()
    {
        try { Fail(); }
        catch (FormatException) when (Filter()) { }
    }

    static void Sleep()
    {
        for (int i = 0; i < 100; i++) state = Inlined(state);
        if (usleep(1) != 0 || poll(null, 0, 0) != 0) Console.WriteLine("a system call failed");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Allocate()
    {
        kept = new long[72];
        kept = new byte[184];
    }

    static Action Named(string name)
    {
        var method = new DynamicMethod(name, null, null, typeof(Program));
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Call, ((Action)Compute).Method);
        il.Emit(OpCodes.Ldsfld, typeof(string).GetField("Empty"));
        il.Emit(OpCodes.Call, ((Action<object>)GC.KeepAlive).Method);
        il.Emit(OpCodes.Call, ((Action)Allocate).Method);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Action>();
    }

    static void Main(string[] arguments)
    {
        Action work = arguments[0] switch
        {
            "compute" or "fail" => Compute,
            "callback" => SortNatively,
            "filter" => Catch,
            "sleep" => Sleep,
            "wait" => () => Thread.Sleep(20),
            "allocate" => Allocate,
            "collect" => GC.Collect,
            var name => Named(name),
        };
        work();
        Console.WriteLine("started");
        // Work is measured in processor time, so that a busy machine gives it as many samples as an idle one.
        var watch = Stopwatch.StartNew();
        Func<TimeSpan> clock = arguments[0] is "sleep" or "wait" ? () => watch.Elapsed : () => Environment.CpuUsage.TotalTime;
        for (TimeSpan end = clock() + TimeSpan.FromMilliseconds(int.Parse(arguments[1])); clock() < end;) work();
        if (arguments[0] == "fail") Fail();
    }
}
