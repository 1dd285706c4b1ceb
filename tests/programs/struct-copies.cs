// Value semantics where source and destination overlap, and where a copy is observed late.
// stress: yes
var wide = new Wide(1, 2, 3, 4, Fresh("five"));
wide = Reverse(in wide);
Show(wide);
Show(FirstOf(wide, wide.A = 50));
try { wide = FailHalfway(ref wide); } catch (InvalidOperationException) { }
Show(wide);
var holder = new Holder { Value = wide };
holder.Value = Reverse(in holder.Value);
Show(holder.Value);
ICounter boxed = new Counter();
boxed.Next();
var unboxed = (Counter)boxed;
Show((boxed.Next(), unboxed.Next(), holder.Frozen.Next(), holder.Frozen.Next(), Twice(unboxed), unboxed.Next()));
Ring ring = default;
for (int index = 0; index < 5; index++)
    ring[index] = (index, Fresh("r" + index));
Ring copy = Opaque(ring);
ring[4] = default;
Churn();
Show((copy[0], copy[4], ring[4]));
Show((new Plain(0.0, "x").Equals(new Plain(-0.0, Fresh("x"))), new Plain(1, "x").Equals(new Plain(1, "y"))));
Show(new Plain(1, "x").GetHashCode() == new Plain(1, Fresh("x")).GetHashCode());
Show((Opaque<object>((int?)null), Opaque<object>((Wide?)wide).GetType(), (long?)Opaque<object>(null), (byte?)Opaque<object>((byte)3)));
Try(() => (int?)Opaque<object>(3L));
Try(() => (DayOfWeek)Opaque<object>(3));
Try(() => (uint)Opaque<object>(3));
Try(() => (Wide)Opaque<object>(null));

[MethodImpl(NoInlining)]
static Wide Reverse(in Wide source)
{
    Wide result = default;
    result.A = source.D; result.B = source.C; result.C = source.B; result.D = source.A; result.Name = source.Name;
    return result;
}

[MethodImpl(NoInlining)]
static Wide FailHalfway(ref Wide source)
{
    Wide result = default;
    result.A = -1;
    return source.A == -1 ? result : throw new InvalidOperationException();
}

static long FirstOf(Wide early, long late) => early.A * 100 + late;
static int Twice<T>(T counter) where T : ICounter => counter.Next() * 10 + counter.Next();

record struct Wide(long A, long B, long C, long D, string Name);
struct Plain(double number, string text) { public double Number = number; public string Text = text; }
interface ICounter { int Next(); }
struct Counter : ICounter { int count; public int Next() => ++count; }
class Holder { public Wide Value; public readonly Counter Frozen = new(); }
[InlineArray(5)] struct Ring { (int, string) element; }
