// Running out of stack can be foreseen, but not caught.
// exit: 134
// stderr: Stack overflow
// stderr: at Deep.Descend(Int64)
var small = new Thread(() => Try(() => Careful()), 256 * 1024);
small.Start();
small.Join();
try { Deep.Descend(0); }
catch { Console.WriteLine("caught"); }
finally { Console.WriteLine("finally"); }

static int Careful()
{
    RuntimeHelpers.EnsureSufficientExecutionStack();
    return Opaque(Careful()) + 1;
}

static class Deep
{
    public static long Descend(long depth) => Opaque(Descend(depth + 1)) + depth;
}
