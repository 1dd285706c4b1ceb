// Environment.Exit ends the process under a spinning thread, and runs no finally block.
// exit: 7
AppDomain.CurrentDomain.ProcessExit += (_, _) => Show(Environment.ExitCode);
new Thread(() => { while (true) { } }).Start();
try { GC.Collect(); Environment.Exit(7); }
finally { Console.WriteLine("finally"); }
