// The thread pool, timers and state machines.
using System.Linq;
using System.Threading.Channels;
using System.Threading.Tasks;

var context = new AsyncLocal<string> { Value = "flows" };
Show(await Task.Run(async () => { await Task.Delay(2); return (context.Value, Thread.CurrentThread.IsThreadPoolThread); }));
Show((await Task.WhenAll(Enumerable.Range(0, 200).Select(number => Square(number).AsTask()))).Sum());
long total = 0;
Parallel.For(0, 10_000, index => Interlocked.Add(ref total, index));
Show(total);
var channel = Channel.CreateBounded<string>(2);
_ = Task.Run(async () =>
{
    for (int index = 0; index < 10; index++) { await channel.Writer.WriteAsync("m" + index); Churn(); }
    channel.Writer.Complete(new FormatException("closed"));
});
try { await foreach (string message in channel.Reader.ReadAllAsync()) Console.Write(message + " "); }
catch (FormatException error) { await Task.Yield(); Show(error.Message); }
Try(() => Task.Delay(Timeout.Infinite, new CancellationTokenSource(5).Token).GetAwaiter().GetResult());
Try(() => Task.Run(() => 1 / Opaque(0)).GetAwaiter().GetResult());

static async ValueTask<long> Square(long number)
{
    if (number % 2 == 0)
        await Task.Yield();
    return number * number;
}
