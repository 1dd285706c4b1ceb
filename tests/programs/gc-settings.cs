// What a program can ask of the collector: notifications, regions without collections, limits and latency modes.
// env: DOTNET_gcConcurrent=0
using System.Runtime;

static class Program
{
    const int Megabyte = 1 << 20;

    static object sink;

    static void Allocate(int bytes)
    {
        for (int done = 0; done < bytes; done += 1024)
            sink = new byte[1000];
    }

    static void Attempt(string label, Action action)
    {
        try
        {
            action();
            Console.WriteLine($"{label}: done");
        }
        catch (Exception exception)
        {
            Console.WriteLine($"{label}: {exception.Message}");
        }
    }

    static void Notifications()
    {
        Console.WriteLine($"unregistered: {GC.WaitForFullGCApproach(0)} {GC.WaitForFullGCComplete(0)}");
        GC.RegisterForFullGCNotification(50, 50);
        Console.WriteLine($"at first: {GC.WaitForFullGCApproach(1)} {GC.WaitForFullGCComplete(1)}");
        var kept = new List<byte[]>();
        while (GC.WaitForFullGCApproach(0) == GCNotificationStatus.Timeout)
        {
            for (int count = 0; count < 100; count++)
                kept.Add(new byte[1000]);
        }
        GC.Collect();
        Console.WriteLine($"after a collection: {GC.WaitForFullGCApproach(0)} {GC.WaitForFullGCComplete(0)}");
        GC.CancelFullGCNotification();
        Console.WriteLine($"cancelled: {GC.WaitForFullGCApproach()}");
    }

    static void Regions()
    {
        using var called = new SemaphoreSlim(0);
        Attempt("callback outside a region", () => GC.RegisterNoGCRegionCallback(Megabyte, () => { }));
        GC.TryStartNoGCRegion(16 * Megabyte);
        Attempt("callback beyond the region", () => GC.RegisterNoGCRegionCallback(999 * Megabyte, () => { }));
        GC.RegisterNoGCRegionCallback(4 * Megabyte, () => called.Release());
        Attempt("second callback", () => GC.RegisterNoGCRegionCallback(Megabyte, () => { }));
        Allocate(Megabyte);
        Console.WriteLine($"called early: {called.Wait(20)}");
        Allocate(8 * Megabyte);
        Console.WriteLine($"called: {called.Wait(60_000)}");
        Console.WriteLine($"mode: {GCSettings.LatencyMode}");
        Attempt("end", GC.EndNoGCRegion);

        GC.TryStartNoGCRegion(16 * Megabyte);
        GC.RegisterNoGCRegionCallback(4 * Megabyte, () => called.Release());
        GC.EndNoGCRegion();
        Allocate(8 * Megabyte);
        GC.WaitForPendingFinalizers();
        Console.WriteLine($"called after the end: {called.Wait(0)}");
    }

    static void Latency()
    {
        Console.WriteLine($"mode: {GCSettings.LatencyMode}");
        GC.Collect();
        GCSettings.LatencyMode = GCLatencyMode.LowLatency;
        int fullCollections = GC.CollectionCount(2);
        var kept = new List<byte[]>();
        for (int count = 0; count < 150_000; count++)
            kept.Add(new byte[1000]);
        Console.WriteLine($"{GCSettings.LatencyMode}: {GC.CollectionCount(2) - fullCollections} full collections");
        GCSettings.LatencyMode = GCLatencyMode.Batch;
    }

    static void SetLimit(int megabytes)
    {
        AppContext.SetData("GCHeapHardLimit", (ulong)megabytes * Megabyte);
        Attempt($"limit of {megabytes} MB", GC.RefreshMemoryLimit);
        Console.WriteLine($"available: {GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / Megabyte} MB");
    }

    static void Limits()
    {
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        SetLimit(100);
        Attempt("large array", () => sink = new byte[150 * Megabyte]);
        SetLimit(400);
        Attempt("large array", () => sink = new byte[150 * Megabyte]);
        SetLimit(20);
    }

    static void Main()
    {
        Notifications();
        Regions();
        Latency();
        Limits();
    }
}
