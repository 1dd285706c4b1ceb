// Cancelling ControlledExecution.Run stops loops and waits, but lets handlers finish.
// stock: it crashes on this program
using System.Runtime;

#pragma warning disable SYSLIB0046

var log = new List<string>();

Cancel("loop", started =>
{
    try
    {
        for (long trip = 0; ; trip = Opaque(trip) + 1)
        {
            if (trip == 3_000_000)
                started();
        }
    }
    finally { log.Add("finally"); }
});
Cancel("sleep", started =>
{
    try { started(); Thread.Sleep(Timeout.Infinite); }
    catch (ThreadAbortException) { log.Add("caught"); }
    Thread.Sleep(Timeout.Infinite);
});
Cancel("monitor", started =>
{
    lock (log) { started(); Monitor.Wait(log); }
});
Cancel("inside finally", started =>
{
    try { Opaque(0); }
    finally
    {
        started();
        Thread.Sleep(200);
        log.Add("finished");
    }
    new ManualResetEvent(false).WaitOne();
});
Try(() => Thread.Sleep(1));

void Cancel(string title, Action<Action> body)
{
    using var source = new CancellationTokenSource();
    using var started = new SemaphoreSlim(0);
    var canceller = new Thread(() => { started.Wait(); Thread.Sleep(20); source.Cancel(); });
    canceller.Start();
    string outcome = Outcome(() => { ControlledExecution.Run(() => body(() => started.Release()), source.Token); return 0; });
    canceller.Join();
    Show((outcome, string.Join(" ", log), Monitor.IsEntered(log)), title);
    log.Clear();
}
