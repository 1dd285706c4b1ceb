// Blittable calls into the C library, and calls back from it.
unsafe
{
    fixed (byte* text = "-123xyz\0"u8)
    {
        byte* rest;
        Show((C.strtol(text, &rest, 10), rest - text));
    }
    Show((C.div(-17, 5), C.ldiv(long.MaxValue, 1000), C.ldexp(1.5, 4), C.fmaf(2, 3, 0.5f), C.conj(new(1, 2)), C.conjf(new(3, 4))));
    Show((C.close(-1), Marshal.GetLastPInvokeError()));
    Try(() => C.Missing());
    Try(() => C.Nowhere());
    var absolute = (delegate* unmanaged<long, long>)NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "labs");
    Hot(() => absolute(-1L << 40));
    int[] numbers = [5, -3, 9, 0, 7, 2];
    string held = Fresh("held");
    fixed (int* first = numbers)
        C.qsort(first, 6, sizeof(int), &Callbacks.Compare);
    Show((string.Join(",", numbers), held));
    nint thread, result;
    Show((C.pthread_create(&thread, 0, &Callbacks.Start, 20), C.pthread_join(thread, &result), result));
    delegate* unmanaged<sbyte, Complex<double>, long, long, long, long, Complex<long>, float, Complex<double>> mixed = &Callbacks.Mixed;
    Show(mixed(-1, new(2, 3), 4, 5, 6, 7, new(8, 9), 0.5f));
}

record struct Complex<T>(T Real, T Imaginary);

static unsafe class C
{
    [DllImport("libc")] public static extern long strtol(byte* text, byte** rest, int radix);
    [DllImport("libc")] public static extern Complex<int> div(int dividend, int divisor);
    [DllImport("libc")] public static extern Complex<long> ldiv(long dividend, long divisor);
    [DllImport("libc", SetLastError = true)] public static extern int close(int descriptor);
    [DllImport("libc")] public static extern void qsort(void* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("libc")] public static extern int pthread_create(nint* thread, nint attributes, delegate* unmanaged<nint, nint> start, nint argument);
    [DllImport("libc")] public static extern int pthread_join(nint thread, nint* result);
    [DllImport("libm.so.6"), SuppressGCTransition] public static extern double ldexp(double value, int exponent);
    [DllImport("libm.so.6")] public static extern float fmaf(float a, float b, float c);
    [DllImport("libm.so.6")] public static extern Complex<double> conj(Complex<double> value);
    [DllImport("libm.so.6")] public static extern Complex<float> conjf(Complex<float> value);
    [DllImport("libc", EntryPoint = "no_such_function")] public static extern void Missing();
    [DllImport("no-such-library")] public static extern void Nowhere();
}

static unsafe class Callbacks
{
    [UnmanagedCallersOnly]
    public static int Compare(int* left, int* right)
    {
        Churn();
        try { throw new FormatException(); }
        catch (FormatException) { return *left - *right; }
    }

    [UnmanagedCallersOnly]
    public static nint Start(nint argument) { GC.Collect(); return argument + (Thread.CurrentThread.IsBackground ? 1 : 2); }

    [UnmanagedCallersOnly]
    public static Complex<double> Mixed(sbyte a, Complex<double> b, long c, long d, long e, long f, Complex<long> g, float h) =>
        new(a + b.Real * c + d * e, b.Imaginary * f + g.Real * g.Imaginary + h);
}
