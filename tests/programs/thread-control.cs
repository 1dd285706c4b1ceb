// Waits that a SynchronizationContext asks to see, ControlledExecution, and the frames of Synchronized methods.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

#pragma warning disable SYSLIB0046
class Watching : SynchronizationContext
{
    public int Waits;
    public Action BeforeWait;
    public Watching() => SetWaitNotificationRequired();

    public override int Wait(nint[] handles, bool all, int timeout)
    {
        Waits++;
        BeforeWait?.Invoke();
        return WaitHelper(handles, all, timeout);
    }
}

static class Program
{
    static volatile int progress;

    static void Main()
    {
        ThroughContext();
        Abort("a loop", started => { started(); while (true) progress++; });
        Abort("a wait", started => { started(); while (true) Thread.Sleep(1); });
        Abort("a catch", started =>
        {
            try { started(); while (true) Thread.Sleep(1); }
            catch (ThreadAbortException) { Console.WriteLine("  caught"); throw; }
            finally { Console.WriteLine("  finally"); }
        });
        Thread.Sleep(1);
        try { Locked(); }
        catch (Exception e) { Console.WriteLine(string.Join(", ", new StackTrace(e, true).GetFrames().Take(1).Select(f => f.GetMethod().Name + ":" + f.GetFileLineNumber()))); }
    }

    static void ThroughContext()
    {
        object gate = new();
        Thread pulser = new(() => { lock (gate) Monitor.Pulse(gate); });
        ManualResetEventSlim finish = new();
        Thread worker = new(finish.Wait);
        worker.Start();
        Watching context = new();
        SynchronizationContext.SetSynchronizationContext(context);
        bool joinedEarly = worker.Join(1);
        context.BeforeWait = () => ThreadPool.UnsafeQueueUserWorkItem(_ => finish.Set(), null);
        worker.Join();
        int joins = context.Waits;
        context.BeforeWait = null;
        bool pulsedEarly, pulsed;
        lock (gate)
        {
            pulsedEarly = Monitor.Wait(gate, 1);
            pulser.Start();
            pulsed = Monitor.Wait(gate);
        }
        SynchronizationContext.SetSynchronizationContext(null);
        Console.WriteLine($"join: {joinedEarly} {joins >= 2}; monitor: {pulsedEarly} {pulsed} {context.Waits >= joins + 2}");
    }

    static void Abort(string label, Action<Action> body)
    {
        using CancellationTokenSource source = new();
        try { ControlledExecution.Run(() => body(() => source.CancelAfter(30)), source.Token); }
        catch (OperationCanceledException) { Console.WriteLine("aborted in " + label); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Step() => progress = progress < 0 ? throw new OverflowException() : 0;

    [MethodImpl(MethodImplOptions.Synchronized | MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Locked()
    {
        Step();
        throw new TimeoutException();
    }
}
