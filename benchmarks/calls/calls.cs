// The managed half of calls.c.
using System.Runtime.InteropServices;

public static unsafe class Calls
{
    [UnmanagedCallersOnly]
    static int AddForNative(int left, int right) => left + right;

    static int Add(int left, int right) => left + right;

    [DllImport("host")]
    static extern int host_add(int left, int right);

    [UnmanagedCallersOnly]
    static int LoopOverImport(int count, void* unused)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum = host_add(sum, 1);
        return sum;
    }

    [UnmanagedCallersOnly]
    static int LoopOverPointer(int count, delegate* unmanaged<int, int, int> add)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum = add(sum, 1);
        return sum;
    }

    static void Main()
    {
    }
}
