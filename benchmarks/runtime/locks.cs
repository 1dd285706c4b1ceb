// Locks that no other thread wants, and identity hashes, which share the object's header with them.
using System.Runtime.CompilerServices;
using System.Threading;
using static Shapes;

static class Locks
{
    static readonly object plain = new(), hashed = new();

    static Locks() => hashed.GetHashCode();

    [Kernel(Operations = Count)]
    public static long Monitor()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
        {
            lock (plain)
                sum++;
        }
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long MonitorOfHashedObject()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
        {
            lock (hashed)
                sum++;
        }
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long IdentityHash()
    {
        long sum = 0;
        foreach (object item in MixedObjects)
            sum += RuntimeHelpers.GetHashCode(item) == 0 ? 0 : 1;
        return sum;
    }

#if !MONO
    static readonly Lock gate = new();

    [Kernel(Operations = Count)]
    public static long LockClass()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
        {
            lock (gate)
                sum++;
        }
        return sum;
    }
#endif
}
