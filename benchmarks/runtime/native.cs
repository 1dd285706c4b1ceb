// Calls of the C library.
using System.Runtime.InteropServices;
using static Shapes;

static class Native
{
    [DllImport("libc.so.6")]
    static extern int abs(int number);

    [DllImport("libc.so.6", EntryPoint = "abs", SetLastError = true)]
    static extern int AbsKeepingError(int number);

    [DllImport("libc.so.6")]
    static extern int atoi(string text);

    [Kernel(Operations = Count)]
    public static long NativeCall()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += abs(-index);
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long NativeCallKeepingError()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += AbsKeepingError(-index);
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long NativeCallWithString()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += atoi("42");
        return sum;
    }
}
