// The system learns the name that one thread gives another.
using System.IO;

using var started = new ManualResetEventSlim();
using var renamed = new ManualResetEventSlim();
var worker = new Thread(() =>
{
    started.Set();
    renamed.Wait();
    Show(File.ReadAllText("/proc/thread-self/comm").Trim());
});
worker.Start();
started.Wait();
worker.Name = "a name that is too long";
renamed.Set();
worker.Join();
worker.Name = "too late";
Show(worker.Name);
