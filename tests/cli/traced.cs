// The workloads of tracing_test.py. Each mode that waits prints "ready" first, and ends with its input.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

[EventSource(Name = "Shop")]
sealed class Shop : EventSource
{
    public static readonly Shop Log = new();

    public volatile string Argument = "";

    [Event(1, Level = EventLevel.Informational)]
    public void Sold(string item, int count) => WriteEvent(1, item, count);

    [Event(2, Level = EventLevel.Verbose)]
    public void Browsed() => WriteEvent(2);

    protected override void OnEventCommand(EventCommandEventArgs command)
    {
        if (command.Arguments.TryGetValue("Greeting", out string greeting))
            Argument = greeting;
    }
}

sealed class Parcel
{
    public Parcel Next;
}

sealed class Mortal
{
    ~Mortal() => GC.KeepAlive(this);
}

static class Traced
{
    static volatile bool isDone;
    static Parcel parcels;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Sell(int count)
    {
        Shop.Log.Sold("pear", count);
        Shop.Log.Browsed();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail()
    {
        try
        {
            throw new FormatException("bad pear");
        }
        catch (FormatException)
        {
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Litter() => GC.KeepAlive(new Parcel[100_000]);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon() => GC.KeepAlive(new Mortal());

    [MethodImpl(MethodImplOptions.Synchronized)]
    static void Locked()
    {
        Abandon();
        GC.Collect();
    }

    static void Contend()
    {
        var gate = new object();
        var rival = new Thread(() => { lock (gate) { } });
        long before = Monitor.LockContentionCount;
        lock (gate)
        {
            rival.Start();
            while (Monitor.LockContentionCount == before || rival.ThreadState != ThreadState.WaitSleepJoin)
                Thread.Sleep(1);
        }
        rival.Join();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Mix(ulong value) => (value ^ value >> 7) * 0x9E3779B97F4A7C15 / (value | 1);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static ulong Spin(ulong value)
    {
        for (ulong turn = 0; turn < 100_000; turn++)
            value += Mix(value + turn);
        return value;
    }

    static void Work()
    {
        for (int round = 0; !isDone; round++)
        {
            Spin((ulong)round);
            Sell(round);
            if (round % 16 == 0)
                GC.Collect(0);
        }
    }

    static void Serve()
    {
        for (int count = 0; count < 1000; count++)
            parcels = new Parcel { Next = parcels };
        var worker = new Thread(Work);
        worker.Start();
        Console.WriteLine("ready");
        while (Console.ReadLine() is string line)
            Console.WriteLine(line == "flood" ? Flood() : $"{Shop.Log.IsEnabled()} {Shop.Log.Argument}");
        isDone = true;
        worker.Join();
    }

    static string Flood()
    {
        string item = new('x', 1000);
        for (int count = 0; count < 10_000; count++)
            Shop.Log.Sold(item, count);
        return "flooded";
    }

    static void Main(string[] arguments)
    {
        if (arguments[0] == "serve")
        {
            Serve();
            return;
        }
        Sell(3);
        Fail();
        Contend();
        Assembly.Load("System.Web.HttpUtility");
        Locked();
        GC.WaitForPendingFinalizers();
        Litter();
        if (arguments[0] == "crash")
            throw new KeyNotFoundException();
    }
}
