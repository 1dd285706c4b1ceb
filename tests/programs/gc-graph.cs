// Old objects are pointed at young ones by every kind of store, and a model without references checks the result.
const int Size = 20_000;
var random = new Random(7);
var (plain, wrapped, holders, model) = (new Node[Size], new Wrapper[Size], new Node[Size], new int[3, Size]);
for (int index = 0; index < Size; index++)
    holders[index] = new Node(0);
GC.Collect();
for (int id = 1; id <= 400_000; id++)
{
    int at = random.Next(Size - 8);
    var node = new Node(id);
    switch (random.Next(7))
    {
        case 0: plain[at] = node; model[0, at] = id; break;
        case 1: Interlocked.Exchange(ref plain[at], node); model[0, at] = id; break;
        case 2: wrapped[at] = Opaque(new Wrapper(id, 0, 0, 0, node)); model[1, at] = id; break;
        case 3: holders[at].Next = node; model[2, at] = id; break;
        case 4: Array.Copy(new[] { node, node }, 0, plain, at, 2); model[0, at] = model[0, at + 1] = id; break;
        case 5: wrapped.AsSpan(at, 2).Fill(new(id, 0, 0, 0, node)); model[1, at] = model[1, at + 1] = id; break;
        case 6: holders[at] = holders[at].Copy(); break;
    }
    if (id % 20_000 == 0)
        GC.Collect(id % 100_000 == 0 ? 2 : 0);
}
int wrong = 0;
for (int index = 0; index < Size; index++)
    if (Id(plain[index]) != model[0, index] || Id(wrapped[index].Node) != model[1, index] || Id(holders[index].Next) != model[2, index])
        wrong++;
Show(wrong);
Node list = null;
for (int id = 0; id < 500_000; id++)
    list = new Node(id) { Next = list };
GC.Collect();
long sum = 0;
for (; list != null; list = list.Next)
    sum += Id(list);
Show(sum);

static int Id(Node node) => node == null ? 0 : node.Payload[^1];

record struct Wrapper(long A, long B, long C, long D, Node Node);

class Node(int id)
{
    public Node Next;
    public int[] Payload = id % 3 == 0 ? [id] : [0, 0, 0, id];
    public Node Copy() => (Node)MemberwiseClone();
}
