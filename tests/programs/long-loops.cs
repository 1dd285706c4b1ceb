// Methods that are called once and loop for long, so that they are replaced while they run.
const int Turns = 20_000_000;
Show(ManyKinds(3, 0.5f, Fresh("argument")));
Show(HeldAddresses());
Show(InsideTry());
Show(InsideHandlers());
Show(LargeResult((1, 2, 3, 4, Fresh("stack argument"))));
Show(Nested());
Show(WithStackBuffer());
Show(new Accumulator().Run());
Try(() => RunsOffTheEnd(new byte[Turns]));

static (long, double, byte, string) ManyKinds(long seed, float step, string text)
{
    (double real, byte small) = (0, 0);
    for (int turn = 0; turn < Turns; turn++)
    {
        (seed, real, small) = (seed * 31 + turn, real + step, (byte)(small + 7));
        if (turn % 4_000_000 == 0) { text = Fresh(text + "."); Churn(); }
    }
    return (seed, real, small, text);
}

static unsafe (long, int, string) HeldAddresses()
{
    (long counted, int pointed) = (0, 0);
    (string Text, int Count) pair = (Fresh("pair"), 0);
    ref long alias = ref counted;
    ref (string Text, int Count) whole = ref pair;
    int* pointer = &pointed;
    for (int turn = 0; turn < Turns; turn++)
    {
        alias += pointed;
        *pointer = (int)(counted & 7) + 1;
        if (turn % 4_000_000 == 0) { whole.Text = Fresh(pair.Text + ++whole.Count); Churn(); }
    }
    return (counted, pointed, pair.Text);
}

static string InsideTry()
{
    (int turn, string log) = (0, "");
    for (int round = 1; round <= 2; round++)
        try
        {
            try { while (true) if (++turn == round * Turns) throw new FormatException(); }
            finally { log += "finally " + turn + "; "; }
        }
        catch (FormatException) when (turn % Turns == 0) { log += "caught; "; }
    return log;
}

static long InsideHandlers()
{
    long sum = 0;
    try { throw new FormatException(); }
    catch (FormatException) { for (int turn = 0; turn < Turns; turn++) sum += turn; }
    finally { for (int turn = 0; turn < Turns; turn++) sum ^= sum >> 3 | 1; }
    return sum;
}

static (long, long, long, long, string) LargeResult((long A, long B, long C, long D, string Text) state)
{
    for (int turn = 0; turn < Turns; turn++)
        (state.A, state.B, state.C, state.D) = (state.B, state.C, state.D, state.A + turn);
    Churn();
    return state;
}

static long Nested()
{
    long sum = 0;
    for (int outer = 0; outer < 40; outer++)
    {
        sum = sum * 3 + outer;
        for (int inner = 0; inner < Turns / 40; inner++)
            sum += inner ^ outer;
    }
    return sum;
}

static unsafe long WithStackBuffer()
{
    Span<long> buffer = stackalloc long[8];
    long[] heap = new long[8];
    fixed (long* pinned = heap)
        for (int turn = 0; turn < Turns; turn++)
        {
            pinned[turn & 7] += buffer[turn & 7]++;
            if (turn % 4_000_000 == 0) Churn();
        }
    return buffer[3] + heap[5];
}

static int RunsOffTheEnd(byte[] bytes)
{
    int sum = 0;
    for (int index = 0; index <= bytes.Length; index++)
        sum += bytes[index];
    return sum;
}

struct Accumulator
{
    long total;
    public long Run() { for (int turn = 0; turn < 20_000_000; turn++) total += turn & 3; return total; }
}
