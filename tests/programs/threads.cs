// Monitors, waits and interruption, with collections going on.
var gate = new object();
var modern = new Lock();
(int guarded, int scoped, long atomic, int turn) = (0, 0, 0, 0);
Together(4, index =>
{
    for (int step = 0; step < 20_000; step++)
    {
        lock (gate) lock (gate) { guarded++; if (step == 5000) gate.GetHashCode(); }
        lock (modern) scoped++;
        Interlocked.Add(ref atomic, Fresh("abc").Length);
        if (step % 5000 == index)
            GC.Collect(0);
    }
});
Show((guarded, scoped, atomic));
string order = "";
Together(3, index =>
{
    for (int round = 0; round < 3; round++)
        lock (gate) lock (gate)
        {
            while (turn % 3 != index)
                Monitor.Wait(gate);
            (order, turn) = (order + index, turn + 1);
            Monitor.PulseAll(gate);
        }
});
Show(order);
Try(() => Monitor.Exit(gate));
Try(() => Monitor.Pulse(gate));
lock (gate) { Show(Monitor.Wait(gate, 1)); Together(1, _ => Show(Monitor.TryEnter(gate, 5))); }
var sleeper = new Thread(() => Try(() => Thread.Sleep(Timeout.Infinite)));
sleeper.Start();
sleeper.Interrupt();
sleeper.Join();
Show(sleeper.ThreadState);
Try(() => sleeper.Start());
WaitHandle[] handles = [new AutoResetEvent(false), new Semaphore(1, 1), new ManualResetEvent(true)];
Show((WaitHandle.WaitAll(handles, 1), WaitHandle.WaitAny(handles), WaitHandle.WaitAny(handles)));
var mutex = new Mutex();
Together(1, _ => mutex.WaitOne());
Try(() => mutex.WaitOne());
bool stop = false;
Together(2, index =>
{
    string held = Fresh("spinner");
    if (index == 0) { while (!Volatile.Read(ref stop)) { } Show(held); }
    else { Thread.Sleep(20); Churn(); GC.Collect(); Volatile.Write(ref stop, true); }
});
