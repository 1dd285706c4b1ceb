// Null references and division faults from every kind of access, and the state that they leave.
// stress: yes
Node none = Opaque<Node>(null);
Try(() => none.Near);
Try(() => none.Far);
Try(() => none.Far = 1);
Try(() => none.Next = none);
Try(() => none.Value = default);
Try(() => { ref long far = ref none.Far; return 0; });
Try(() => none.Constant());
Try(() => none.GetType());
Try(() => Opaque<int[]>(null)[100_000_000]);
Try(() => Opaque<int[,]>(null)[0, 0]);
Try(() => Opaque<string>(null).Length);
Try(() => Opaque<Action>(null)());
Try(() => Opaque<IDisposable>(null).Dispose());
Try(() => Unsafe.NullRef<(string, string, Guid)>());
Try(() => Unsafe.NullRef<(string, string, Guid)>() = ("a", "b", default));
Try(() => Unsafe.NullRef<object>() = "a");
Try(() => Interlocked.Increment(ref Unsafe.NullRef<int>()));
Try(() => Interlocked.Exchange(ref Unsafe.NullRef<object>(), "a"));
Try(() => { lock (none) { } });
Try(() => { throw Opaque<Exception>(null); });
Try(() => { _ = Opaque(1L) % Opaque(0L); });
Show(Progress(new Node { Next = new Node() }, 1));
Show(Progress(new Node(), 1));
Show(Progress(new Node(), 0));
new Thread(() => Try(() => none.Near)).Start();

static string Progress(Node node, int divisor)
{
    int step = 0;
    try { step = 1; node.Near = 10 / divisor; step = 2; node.Next.Near = 3; step = 3; }
    catch (SystemException) { Churn(); step = -step; }
    return step + " " + node.Near;
}

[InlineArray(20_000)] struct Padding { long element; }

[StructLayout(LayoutKind.Explicit)]
class Node
{
    [FieldOffset(0)] public Node Next;
    [FieldOffset(8)] public int Near;
    [FieldOffset(16)] public Guid Value;
    [FieldOffset(32)] public Padding Padding;
    [FieldOffset(160_032)] public long Far;
    public int Constant() => 1;
}
