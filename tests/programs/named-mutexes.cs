// Named mutexes, within a process and between two.
using System;
using System.Diagnostics;
using System.Threading;

static class Program
{
    static void Main(string[] args)
    {
        if (args is [string name])
        {
            Mutex mutex = Mutex.OpenExisting(name);
            Console.WriteLine(mutex.WaitOne(0));
            Console.WriteLine(mutex.WaitOne());
            Console.ReadLine();
            GC.KeepAlive(mutex);
            return;
        }
        name = "claret-test-" + Guid.NewGuid();
        Print("absent", Mutex.TryOpenExisting(name, out _));
        using (Mutex first = new(true, name, out bool created), second = new(true, @"Local\" + name, out bool createdAgain))
        {
            Print("created once", created, createdAgain, Mutex.TryOpenExisting(@"Global\" + name, out _));
            Print("recursive", second.WaitOne(0), Thrown(first.ReleaseMutex));
            Print("with others", Thrown(() => WaitHandle.WaitAny([first, new AutoResetEvent(false)], 0)));
            ShareWithChild(first, name);
            Thread thread = new(() => second.WaitOne());
            thread.Start();
            thread.Join();
            Print("abandoned by a thread", Thrown(() => first.WaitOne()), Thrown(first.ReleaseMutex), Thrown(first.ReleaseMutex));
        }
        Print("gone", Mutex.TryOpenExisting(name, out _));
        Print("bad names", Thrown(() => new Mutex(false, "a/b")), Thrown(() => new Mutex(false, new string('x', 300))), Thrown(() => new Semaphore(0, 1, name)));
        Print("duplicates", Thrown(() => { ManualResetEvent e = new(true); WaitHandle.WaitAll([e, e]); }));
    }

    static void ShareWithChild(Mutex mutex, string name)
    {
        // An emulated process needs a launcher to start another.
        string runtime = Environment.GetEnvironmentVariable("CLARET_TEST_RUNTIME") ?? Environment.ProcessPath;
        using Process child = Process.Start(new ProcessStartInfo(runtime, [typeof(Program).Assembly.Location, name]) { RedirectStandardInput = true, RedirectStandardOutput = true });
        Print("child, while we own it", child.StandardOutput.ReadLine());
        mutex.ReleaseMutex();
        Print("child, once released", child.StandardOutput.ReadLine(), mutex.WaitOne(5));
        child.Kill();
        Print("abandoned by a process", Thrown(() => mutex.WaitOne()), Thrown(mutex.ReleaseMutex));
    }

    static string Thrown(Action action)
    {
        try { action(); return "nothing thrown"; }
        catch (Exception e) { return e.GetType().Name; }
    }

    static void Print(string label, params object[] values) => Console.WriteLine($"{label}: {string.Join(" | ", values)}");
}
