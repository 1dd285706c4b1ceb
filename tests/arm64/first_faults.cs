// First-faulting and non-faulting loads that run into a page that cannot be read, with collections, calls and signals
// between each load and GetFfr. Prints what is wrong, and how many loads it checked.
// With the argument `models`, it also checks the methods of Sve that the stock runtime gets wrong.
#pragma warning disable SYSLIB5003
using System;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics.Arm;
using System.Threading;

static unsafe class FirstFaults
{
    const int ReadWrite = 3, PrivateAnonymous = 0x22, GetVectorLength = 51;

    static byte* end;
    static int checks;

    [DllImport("libc")]
    static extern byte* mmap(byte* address, nint size, int protection, int flags, int file, long offset);

    [DllImport("libc")]
    static extern int mprotect(byte* address, nint size, int protection);

    [DllImport("libc")]
    static extern int prctl(int option);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Read(int[] array) => array.Length;

    static void Disturb()
    {
        GC.KeepAlive(new byte[100]);
        GC.Collect(0);
        Thread.Yield();
        if (checks % 8 != 0)
            return;
        try
        {
            Read(null);
        }
        catch (NullReferenceException)
        {
        }
    }

    // A processor may give up early, but the emulator does so only at the page that it cannot read.
    static void Check<T>(string name, Vector<T> lanes, Vector<T> loaded, int count, Func<int, T> expected)
        where T : IBinaryInteger<T>
    {
        checks++;
        for (int i = 0; i < Vector<T>.Count; i++)
        {
            if (loaded[i] != (i < count ? T.One : T.Zero) || (i < count && lanes[i] != expected(i)))
                Console.WriteLine($"{name} of {count}, lane {i}: {lanes} {loaded}");
        }
    }

    static void Bytes(int count)
    {
        Vector<byte> all = Sve.CreateTrueMaskByte();
        Sve.SetFfr(all);
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(all, end - count);
        Disturb();
        Check("bytes", lanes, Sve.GetFfrByte(), count, i => end[i - count]);
    }

    static void Widened(int count)
    {
        Vector<int> all = Sve.CreateTrueMaskInt32();
        Sve.SetFfr(all);
        Disturb();
        Vector<int> lanes = Sve.LoadVectorInt16SignExtendFirstFaulting(all, (short*)end - count);
        Disturb();
        Check("widened", lanes, Sve.GetFfrInt32(), count, i => ((short*)end)[i - count]);
    }

    static void NonFaulting(int count)
    {
        Vector<ushort> all = Sve.CreateTrueMaskUInt16();
        Sve.SetFfr(all);
        Vector<ushort> lanes = Sve.LoadVectorNonFaulting(all, (ushort*)end - count);
        Disturb();
        Check("non-faulting", lanes, Sve.GetFfrUInt16(), count, i => ((ushort*)end)[i - count]);
    }

    // The second load succeeds, and must not set the bits that the first has cleared.
    static void Gathered(int count)
    {
        Vector<int> all = Sve.CreateTrueMaskInt32();
        Sve.SetFfr(all);
        Vector<int> indices = (Vector<int>.Indices - new Vector<int>(count)) * 3;
        Vector<int> lanes = Sve.GatherVectorFirstFaulting(all, (int*)end, indices);
        Disturb();
        Sve.LoadVectorFirstFaulting(all, (int*)end - 100);
        Check("gathered", lanes, Sve.GetFfrInt32(), count, i => ((int*)end)[3 * (i - count)]);
    }

    // The methods for which the stock runtime is no model, against scalar arithmetic.
    static void Models()
    {
        foreach (MethodInfo method in typeof(Sve).GetMethods())
        {
            if (method.GetParameters() is not [{ ParameterType: var first }, { ParameterType: var second }])
                continue;
            if (method.Name.StartsWith("Compare", StringComparison.Ordinal) && first != second)
                WideComparison(method, first, second);
            if (method.Name.EndsWith("ByActiveElementCount", StringComparison.Ordinal) && method.ReturnType == typeof(ulong))
                UnsignedStep(method, first, second);
        }
    }

    static int LaneSize(Type vector) => RuntimeHelpers.SizeOf(vector.GenericTypeArguments[0].TypeHandle);

    static object Box<T>(Vector<T> vector, Type type) =>
        RuntimeHelpers.Box(ref Unsafe.As<Vector<T>, byte>(ref vector), type.TypeHandle);

    // Lane i holds i - 1, and is compared with 0 in the lower half and with its half's first lane in the upper.
    static void WideComparison(MethodInfo method, Type narrow, Type wide)
    {
        int size = LaneSize(narrow), count = 16 / size;
        byte[] left = new byte[16];
        for (int i = 0; i < count; i++)
            BitConverter.GetBytes(i - 1).AsSpan(0, size).CopyTo(left.AsSpan(i * size));
        long[] right = [0, count / 2 - 1];
        object mask = method.Invoke(null, [Box(new Vector<byte>(left), narrow), Box(new Vector<long>(right), wide)]);
        for (int i = 0; i < count; i++)
        {
            int order = i == 0 && wide == typeof(Vector<ulong>) ? 1 : Math.Sign(i - 1 - right[2 * i / count]);
            bool holds = method.Name.Contains("NotEqual") ? order != 0
                : method.Name.Contains(order == 0 ? "Equal" : order < 0 ? "Less" : "Greater");
            if (Unsafe.Add(ref Unsafe.As<StrongBox<byte>>(mask).Value, i * size) != (holds ? 1 : 0))
                Console.WriteLine($"{method}, lane {i}: {mask}");
        }
    }

    static void UnsignedStep(MethodInfo method, Type counter, Type mask)
    {
        ulong most = counter == typeof(uint) ? uint.MaxValue : ulong.MaxValue;
        Int128 step = (method.Name.Contains("Increment") ? 16 : -16) / LaneSize(mask);
        foreach (ulong start in new[] { 1UL, most / 2, most - 1 })
        {
            object found = method.Invoke(null, [Convert.ChangeType(start, counter), Box(Vector<byte>.One, mask)]);
            if ((ulong)found != Int128.Clamp(start + step, 0, most))
                Console.WriteLine($"{method} of {start}: {found}");
        }
    }

    static void Main(string[] arguments)
    {
        if (arguments is ["models"])
            Models();
        int page = Environment.SystemPageSize;
        end = mmap(null, 2 * page, ReadWrite, PrivateAnonymous, -1, 0) + page;
        for (int i = 1; i <= 512; i++)
            end[-i] = (byte)(37 * i);
        mprotect(end, page, 0);
        for (int count = 1; count <= Vector<byte>.Count + 1; count++)
            Bytes(count);
        for (int count = 0; count <= Vector<ushort>.Count; count++)
            NonFaulting(count);
        for (int count = 1; count <= Vector<int>.Count; count++)
        {
            Widened(count);
            Gathered(count);
        }
        Console.WriteLine($"{checks} loads, in registers of {8 * (prctl(GetVectorLength) & 0xFFFF)} bits");
    }
}
