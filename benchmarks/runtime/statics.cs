// Static and thread-static fields, each reached from a call of its own so that nothing leaves the loop.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static Shapes;

static class Statics
{
    static class Holder<T>
    {
        public static int Value = 1;
    }

    [ThreadStatic]
    static int ownNumber;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ReadStatic<T>() => Holder<T>.Value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FlipThreadStatic() => ownNumber ^= 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FindThread() => Thread.CurrentThread == null ? 0 : 1;

    [Kernel(Operations = Count)]
    public static long GenericStatic()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += ReadStatic<string>();
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long ThreadStatic()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += FlipThreadStatic();
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long CurrentThread()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += FindThread();
        return sum;
    }
}
