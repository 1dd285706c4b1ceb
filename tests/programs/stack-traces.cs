// A debug build keeps every frame and line.
// build: debug
using System.Diagnostics;
using System.Runtime.ExceptionServices;

try { Shop<int>.Order("tea"); }
catch (Exception error)
{
    Print(new StackTrace(error, true));
    Show(error.TargetSite);
    Show(error.StackTrace.Split('\n')[0].Split(" in ")[0]);
    try { ExceptionDispatchInfo.Throw(error); }
    catch (Exception again) { Show(again.StackTrace.Contains("Pay") && again.StackTrace.Contains("--- End of stack trace")); }
}
new Action(() => Print(new StackTrace(true)))();

static void Print(StackTrace trace)
{
    foreach (StackFrame frame in trace.GetFrames())
        Console.WriteLine($"{frame.GetMethod().Name} {System.IO.Path.GetFileName(frame.GetFileName())}:{frame.GetFileLineNumber()}");
}

static class Shop<T>
{
    public static void Order<U>(U item)
    {
        try { Pay(null, out _); }
        finally { Console.WriteLine("closing"); }
    }

    static void Pay(int[] coins, out T change)
    {
        change = default;
        coins[0]--;
    }
}
