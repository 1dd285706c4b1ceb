// A loop that streams vectors polls only on some trips. Collections must still stop it, whatever its step, and may
// move the array that it reads.
using System.Runtime.Intrinsics;
using System.Threading;

Run("up by 16", data => Stream(data, 0, default(By16)));
Run("up by 48 from 1", data => Stream(data, 1, default(By48)));
Run("down by 7", data => Stream(data, long.MinValue + 100, default(DownBy7)));

// The loop ends only once this thread has collected.
static void Run(string name, Func<byte[], byte> stream)
{
    byte[] data = new byte[32];
    Array.Fill(data, (byte)42);
    byte found = 0;
    Flags.IsDone = false;
    using var started = new ManualResetEventSlim();
    var thread = new Thread(() =>
    {
        started.Set();
        found = stream(data);
    });
    thread.Start();
    started.Wait();
    for (int round = 0; round < 20; round++)
    {
        Thread.Sleep(1);
        GC.Collect();
    }
    Flags.IsDone = true;
    thread.Join();
    Console.WriteLine($"{name}: {found}");
}

[MethodImpl(NoInlining | AggressiveOptimization)]
static byte Stream<TStep>(byte[] data, long count, TStep step) where TStep : IStep
{
    ref byte first = ref data[0];
    Vector128<byte> common = Vector128<byte>.AllBitsSet;
    do
    {
        common &= Vector128.LoadUnsafe(ref first, (nuint)(count & 15));
        count += step.Size;
    }
    while (!Flags.IsDone);
    return common[0];
}

static class Flags
{
    public static volatile bool IsDone;
}

interface IStep
{
    long Size { get; }
}

struct By16 : IStep
{
    public long Size => 16;
}

struct By48 : IStep
{
    public long Size => 48;
}

struct DownBy7 : IStep
{
    public long Size => -7;
}
