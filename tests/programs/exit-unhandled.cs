// An exception that leaves a second thread ends the process, after filters and the event have seen it.
// exit: 134
// stderr: Unhandled exception. System.InvalidOperationException: outer
// stderr: ---> System.FormatException: inner
AppDomain.CurrentDomain.UnhandledException += (_, report) => Show(report.IsTerminating);
var thread = new Thread(() =>
{
    try { throw new InvalidOperationException("outer", new FormatException("inner")); }
    catch when (Declines()) { }
});
thread.Start();
thread.Join();
Console.WriteLine("survived");

static bool Declines() { Console.WriteLine("filter"); return false; }
