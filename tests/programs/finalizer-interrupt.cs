// Waiting for finalizers is a wait like any other: it shows in the thread's state, and can be interrupted.
class Blocker(ManualResetEventSlim gate)
{
    ~Blocker() => gate.Wait();
}

static class Program
{
    static readonly ManualResetEventSlim Gate = new();

    [MethodImpl(NoInlining)]
    static void Drop() => _ = new Blocker(Gate);

    static void Main()
    {
        Drop();
        GC.Collect();
        var waiter = new Thread(() => Try(() => GC.WaitForPendingFinalizers()));
        waiter.Start();
        while (waiter.ThreadState == ThreadState.Running)
            Thread.Sleep(1);
        waiter.Interrupt();
        waiter.Join();
        Gate.Set();
        Try(() => GC.WaitForPendingFinalizers());
    }
}
