// Full collections that the program does not ask for run beside it. Threads rewire a large graph meanwhile, and weak
// references, finalizers, weak tables and collectible types work as they do with GC.Collect.
// stock: it chooses for itself which collections are concurrent
using System.Diagnostics.Tracing;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime;
using System.Threading.Tasks;

sealed class Node(int value)
{
    public readonly int Value = value;
    public Node Next;
    public readonly byte[] Payload = [(byte)value, 1, 2, 3];
}

sealed class Finalizable(Node chain)
{
    public static volatile int Sum;

    ~Finalizable() => Sum = Program.Sum(chain);
}

sealed class CycleListener : EventListener
{
    const uint Background = 1;

    object started;

    public readonly ManualResetEventSlim HasHeardOne = new();

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Informational, (EventKeywords)0x1);
    }

    protected override void OnEventWritten(EventWrittenEventArgs written)
    {
        if (written.EventName == "GCStart_V2" && written.Payload[3] is Background)
            started = written.Payload[0];
        else if (written.EventName == "GCEnd_V1" && written.Payload[0].Equals(started) && written.Payload[1] is 2u)
            HasHeardOne.Set();
    }
}

static class Program
{
    const int Chains = 2000, Length = 50, ChainSum = Length * (Length - 1) / 2;

    static readonly ConditionalWeakTable<object, Node> table = [];
    static volatile bool isDone;

    static Node NewChain()
    {
        Node head = null;
        for (int value = 0; value < Length; value++)
            head = new Node(value) { Next = head };
        return head;
    }

    public static int Sum(Node chain) => chain == null ? 0 : (chain.Value + chain.Payload[0]) / 2 + Sum(chain.Next);

    // Swapping tails hides them behind the marker, and replacing chains makes the old space grow.
    static bool Rewire(int seed)
    {
        var random = new Random(seed);
        Node[] chains = [.. Enumerable.Range(0, Chains).Select(_ => NewChain())];
        while (!isDone)
        {
            Node left = chains[random.Next(Chains)], right = chains[random.Next(Chains)];
            (left.Next, right.Next) = (right.Next, left.Next);
            chains[random.Next(Chains)] = NewChain();
        }
        return chains.All(chain => Sum(chain) == ChainSum);
    }

    [MethodImpl(NoInlining)]
    static object NewCollectibleInstance()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Passing"), AssemblyBuilderAccess.RunAndCollect);
        Type type = assembly.DefineDynamicModule("Passing").DefineType("Thing", TypeAttributes.Public).CreateType();
        return Activator.CreateInstance(type);
    }

    [MethodImpl(NoInlining)]
    static WeakReference[] MakeOldGarbage(object key)
    {
        object deadKey = new();
        Node deadValue = NewChain();
        table.Add(key, NewChain());
        table.Add(deadKey, deadValue);
        object[] garbage = [deadKey, deadValue, new Finalizable(NewChain()), NewCollectibleInstance().GetType()];
        GC.Collect();
        GC.Collect();
        return [.. garbage.Select(item => new WeakReference(item))];
    }

    static void AwaitCycles(int count)
    {
        for (int last = GC.CollectionCount(2) + count; GC.CollectionCount(2) < last;)
            Thread.Sleep(1);
    }

    static void Main()
    {
        object key = NewCollectibleInstance();
        WeakReference[] garbage = MakeOldGarbage(key);
        using var listener = new CycleListener();
        long lastBlocking = GC.GetGCMemoryInfo(GCKind.FullBlocking).Index;
        Task<bool>[] threads = [.. Enumerable.Range(1, 3).Select(seed =>
            Task.Factory.StartNew(() => Rewire(seed), TaskCreationOptions.LongRunning))];
        for (int round = 0; round < 4; round++)
        {
            AwaitCycles(1);
            GC.WaitForPendingFinalizers();
        }
        Show(GC.GetGCMemoryInfo(GCKind.FullBlocking).Index == lastBlocking);
        GCMemoryInfo info = GC.GetGCMemoryInfo(GCKind.Background);
        Show((info.Concurrent, info.Compacted, info.Generation, info.PauseDurations[1] > TimeSpan.Zero));
        Show(string.Join(' ', garbage.Select(weak => weak.IsAlive)));
        Show(Finalizable.Sum == ChainSum);
        Show(table.TryGetValue(key, out Node value) && Sum(value) == ChainSum);
        Show(key.GetType().Name);

        GCSettings.LatencyMode = GCLatencyMode.Batch;
        AwaitCycles(2);
        Show(GC.GetGCMemoryInfo(GCKind.FullBlocking).Index > lastBlocking);
        isDone = true;
        Show(listener.HasHeardOne.Wait(TimeSpan.FromMinutes(1)));
        Show(threads.All(thread => thread.Result));
    }
}
