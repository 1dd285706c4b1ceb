// First-faulting and non-faulting loads that run into a page that cannot be read, with collections, calls and signals
// between each load and GetFfr. Prints what is wrong, and how many loads it checked. It runs under --gc-stress=all,
// where every safepoint collects, so it leaves the class library alone while all is well.
// With the argument `replaced`, it has instead a loop that is long enough for on-stack replacement.
#pragma warning disable SYSLIB5003
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics.Arm;

static unsafe class FirstFaults
{
    const int ReadWrite = 3, PrivateAnonymous = 0x22, GetVectorLength = 51, Lanes = 16;

    static byte* end;
    static int checks;
    static object kept;

    [DllImport("libc.so.6")]
    static extern byte* mmap(byte* address, nint size, int protection, int flags, int file, long offset);

    [DllImport("libc.so.6")]
    static extern int mprotect(byte* address, nint size, int protection);

    [DllImport("libc.so.6")]
    static extern int getpagesize();

    [DllImport("libc.so.6")]
    static extern int prctl(int option);

    [DllImport("libc.so.6")]
    static extern int printf(byte* format, int first, int second);

    delegate Vector<byte> Loader(Vector<byte> mask, byte* address);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Read(int[] array) => array.Length;

    // A collection, a system call, and a callee that clears most of the processor's register.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Disturb()
    {
        kept = new byte[100];
        GC.Collect(0);
        prctl(GetVectorLength);
        Sve.SetFfr(Sve.CreateFalseMaskByte());
        Sve.LoadVectorNonFaulting(Sve.CreateTrueMaskByte(), end - 1);
    }

    // A processor may give up early, but the emulator does so only at the page that it cannot read.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Check<T>(string name, Vector<T> lanes, Vector<T> loaded, int count, Vector<T> expected)
        where T : unmanaged
    {
        checks++;
        bool isRight = true;
        for (int i = 0, size = sizeof(T); i < Lanes; i++)
        {
            bool isLoaded = i < count * size;
            isRight &= ((byte*)&loaded)[i] == (isLoaded && i % size == 0 ? 1 : 0);
            isRight &= !isLoaded || ((byte*)&lanes)[i] == ((byte*)&expected)[i];
        }
        if (!isRight)
            Console.WriteLine($"{name} of {count}: {lanes} {loaded}");
    }

    // The last `count` bytes, or every third word of the last 3 * count.
    static Vector<T> Tail<T>(int count, int stride = 1) where T : unmanaged
    {
        Vector<T> tail = default;
        for (int i = 0; i < count && i < Lanes / sizeof(T); i++)
            ((T*)&tail)[i] = ((T*)end)[stride * (i - count)];
        return tail;
    }

    static void Bytes(int count)
    {
        Vector<byte> all = Sve.CreateTrueMaskByte();
        Sve.SetFfr(all);
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(all, end - count);
        Disturb();
        Check("bytes", lanes, Sve.GetFfrByte(), count, Tail<byte>(count));
    }

    static void Widened(int count)
    {
        Vector<int> all = Sve.CreateTrueMaskInt32(), expected = default;
        for (int i = 0; i < count; i++)
            ((int*)&expected)[i] = ((short*)end)[i - count];
        Sve.SetFfr(all);
        Disturb();
        Vector<int> lanes = Sve.LoadVectorInt16SignExtendFirstFaulting(all, (short*)end - count);
        kept = new object();
        Check("widened", lanes, Sve.GetFfrInt32(), count, expected);
    }

    static void NonFaulting(int count)
    {
        Vector<ushort> all = Sve.CreateTrueMaskUInt16();
        Sve.SetFfr(all);
        Vector<ushort> lanes = Sve.LoadVectorNonFaulting(all, (ushort*)end - count);
        Disturb();
        Check("non-faulting", lanes, Sve.GetFfrUInt16(), count, Tail<ushort>(count));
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
        Check("gathered", lanes, Sve.GetFfrInt32(), count, Tail<int>(count, 3));
    }

    // What SetFfr has cleared stays so, though the load gets further.
    static void Limited(int count)
    {
        Sve.SetFfr(Sve.CreateWhileLessThanMask8Bit(0, count));
        Disturb();
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(Sve.CreateTrueMaskByte(), end - 12);
        Check("limited", lanes, Sve.GetFfrByte(), count, Tail<byte>(12));
    }

    // Each call starts with every lane, whatever its caller has and whatever an earlier trip left.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Inlined(int count)
    {
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(Sve.CreateTrueMaskByte(), end - count);
        Check("inlined", lanes, Sve.GetFfrByte(), count, Tail<byte>(count));
    }

    static void AroundInlined()
    {
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(Sve.CreateTrueMaskByte(), end - 5);
        for (int count = 2; count < Lanes; count += 6)
            Inlined(count);
        Check("around inlined", lanes, Sve.GetFfrByte(), 5, Tail<byte>(5));
    }

    static void Recursive(int count)
    {
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(Sve.CreateTrueMaskByte(), end - count);
        if (count > 1)
            Recursive(count - 1);
        Check("recursive", lanes, Sve.GetFfrByte(), count, Tail<byte>(count));
    }

    // The intrinsic is then a callee like any other.
    static void ThroughDelegates(Action<Vector<byte>> set, Loader load, Func<Vector<byte>> get)
    {
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(Sve.CreateTrueMaskByte(), end - 7);
        set(Sve.CreateFalseMaskByte());
        Vector<byte> loaded = load(Sve.CreateTrueMaskByte(), end - 3);
        Check("by a delegate", loaded, Sve.CreateWhileLessThanMask8Bit(0, 3), 3, Tail<byte>(3));
        Check("of a delegate", default, get(), Lanes, default);
        Check("around delegates", lanes, Sve.GetFfrByte(), 7, Tail<byte>(7));
    }

    // The null reference is a signal. The filter's load is seen by all that runs after it.
    static void InHandlers()
    {
        Vector<byte> all = Sve.CreateTrueMaskByte();
        Sve.SetFfr(all);
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(all, end - 11);
        try
        {
            try
            {
                Sve.LoadVectorFirstFaulting(all, end - 9);
                Read(null);
            }
            finally
            {
                Check("in finally", lanes, Sve.GetFfrByte(), 6, Tail<byte>(11));
            }
        }
        catch (NullReferenceException) when (Sve.GetActiveElementCount(all, Sve.GetFfrByte()) == 9 &&
            Sve.LoadVectorFirstFaulting(all, end - 6) != default)
        {
            Check("in catch", lanes, Sve.GetFfrByte(), 6, Tail<byte>(11));
            Sve.LoadVectorFirstFaulting(all, end - 4);
        }
        Check("after catch", lanes, Sve.GetFfrByte(), 4, Tail<byte>(11));
    }

    // A null-terminated search, as these loads are meant for. The register is a loop's value here.
    static void Search(int length)
    {
        Vector<byte> all = Sve.CreateTrueMaskByte();
        byte last = end[-1];
        end[-1] = 0;
        byte* start = end - 1 - length, at = start;
        for (Vector<byte> zeros = default; !Sve.TestAnyTrue(all, zeros); kept = new object())
        {
            Sve.SetFfr(all);
            Vector<byte> lanes = Sve.LoadVectorFirstFaulting(all, at), loaded = Sve.GetFfrByte();
            zeros = Sve.ConditionalSelect(loaded, Sve.CompareEqual(lanes, Vector<byte>.Zero), Vector<byte>.Zero);
            at += Sve.GetActiveElementCount(all, Sve.CreateBreakBeforeMask(loaded, zeros));
        }
        end[-1] = last;
        checks++;
        if (at - start != length)
            Console.WriteLine($"search of {length}: {at - start}");
    }

    static void Replaced()
    {
        Vector<byte> all = Sve.CreateTrueMaskByte();
        Sve.SetFfr(all);
        Vector<byte> lanes = Sve.LoadVectorFirstFaulting(all, end - 10);
        for (int trip = 0; trip < 300_000; trip++)
        {
            if (trip % 100_000 == 99_999)
                Check("replaced", lanes, Sve.GetFfrByte(), 10, Tail<byte>(10));
            Sve.LoadVectorFirstFaulting(all, end - 12);
        }
    }

    static void Loads()
    {
        for (int count = 1; count <= Lanes + 1; count++)
            Bytes(count);
        for (int count = 0; count <= Vector<ushort>.Count; count++)
            NonFaulting(count);
        for (int count = 1; count <= Vector<int>.Count; count++)
        {
            Widened(count);
            Gathered(count);
            Limited(3 * count - 1);
            Search(13 * count);
        }
        AroundInlined();
        Recursive(3);
        ThroughDelegates(Sve.SetFfr, Sve.LoadVectorFirstFaulting, Sve.GetFfrByte);
        InHandlers();
    }

    static void Main(string[] arguments)
    {
        int page = getpagesize();
        end = mmap(null, 2 * page, ReadWrite, PrivateAnonymous, -1, 0) + page;
        for (int i = 1; i <= 512; i++)
            end[-i] = (byte)(37 * i);
        mprotect(end, page, 0);
        if (arguments is ["replaced"])
            Replaced();
        else
            Loads();
        fixed (byte* format = "%d loads, in registers of %d bits\n"u8)
            printf(format, checks, 8 * (prctl(GetVectorLength) & 0xFFFF));
    }
}
