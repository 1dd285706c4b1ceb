// A collection at every level of a deep recursion, in which each frame keeps a reference and a byref.
// stress: yes
using System;
using System.Runtime.CompilerServices;

static class DeepRecursion
{
    sealed class Cell(long value)
    {
        public long Value = value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int left, ref long above)
    {
        if (left == 0)
            return above;
        var mine = new Cell(left);
        GC.Collect(0);
        long below = Descend(left - 1, ref mine.Value);
        above++;
        return below * 31 + mine.Value;
    }

    static void Main(string[] args)
    {
        int depth = args.Length > 0 ? int.Parse(args[0]) : 1000;
        Console.WriteLine(Descend(depth, ref new Cell(1).Value));
    }
}
