// Arguments and variables arrive intact, and the process outlives Main while a foreground thread runs.
// args: --stats '' 'two words' café
// env: GREETING=a=b
// exit: 42
Show(string.Join("|", args));
Show(Environment.GetCommandLineArgs()[0].EndsWith("exit-status.dll"));
Show(Environment.GetEnvironmentVariable("GREETING"));
AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exiting");
new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
new Thread(() => { Thread.Sleep(100); Console.WriteLine("foreground"); }).Start();
return 42;
