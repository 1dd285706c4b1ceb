// Interior pointers follow their objects, and pinned objects stay.
// stress: yes
unsafe
{
    var cell = new Cell();
    ref long field = ref cell.Inner.Item2;
    ref string slot = ref (new string[3])[2];
    Span<int> tail = new int[100].AsSpan(97);
    int[] whole = [1, 2, 3, 4];
    ref int end = ref Unsafe.Add(ref whole[0], 4);
    var view = new View(ref new Cell().Inner.Item2, Fresh("borrowed").AsSpan(2));
    Churn();
    (field, slot, tail[2], view.Number) = (11, Fresh("young"), 12, 13);
    GC.Collect();
    slot = Fresh(slot + "er");
    Churn();
    Show((cell.Inner.Item2, slot, tail[2], Unsafe.Add(ref end, -1), Pass(view).Number, Pass(view).Text.ToString()));
    byte[] bytes = new byte[64];
    fixed (byte* start = &bytes[8])
    fixed (char* letters = Fresh("pinned"))
    {
        Churn();
        GC.Collect(2, GCCollectionMode.Forced, true, true);
        *start = 99;
        Show((bytes[8], start == Unsafe.AsPointer(ref bytes[8]), new string(letters)));
    }
    Show(Stack(5));
    Try(() => whole.AsSpan(Opaque(3), Opaque(2)).Length);
    Try(() => whole.AsSpan(1)[Opaque(3)]);
    ReadOnlySpan<long> constants = [1L << 40, -2, 3];
    Show(constants[0] + constants[1] + MemoryMarshal.AsBytes(constants).Length);
}

[MethodImpl(NoInlining)]
static T Pass<T>(T value) where T : allows ref struct { Churn(); return value; }

static long Stack(int depth)
{
    Span<long> mine = stackalloc long[depth * 700 + 1];
    long sum = mine[^1];
    mine.Fill(depth);
    try { sum += depth == 0 ? throw new FormatException() : Stack(depth - 1); }
    catch (FormatException) { sum += Ten(1, 2, 3, 4, 5, 6, 7, 8, 9, 10); }
    return sum + Ten(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) + mine[0] + mine[^1];
}

[MethodImpl(NoInlining)]
static long Ten(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) => a + b + c + d + e + f + g + h + i * j;

class Cell { public (string, long) Inner; }
ref struct View(ref long number, ReadOnlySpan<char> text) { public ref long Number = ref number; public ReadOnlySpan<char> Text = text; }
