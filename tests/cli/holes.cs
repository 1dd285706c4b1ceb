// Each public method of Holes has one GC hole, or with `sound` its fix. A comment marks the line to blame, and gives
// the type that the report must name. As a test runner does, Main calls them by reflection on a pool thread.
#pragma warning disable CS8500
using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

static class Runner
{
    // Runs the case that the argument names, with its hole; without an argument, every case fixed.
    static async Task<int> Main(string[] arguments)
    {
        foreach (var method in typeof(Holes).GetMethods())
        {
            bool sound = arguments.Length == 0;
            if (!method.IsStatic || !(sound || arguments[0] == method.Name))
                continue;
            if (!await Task.Run(() => (bool)method.Invoke(null, [sound])))
                return 1;
            Console.WriteLine(method.Name);
        }
        return 0;
    }
}

delegate int Listener(int value);

sealed class Node
{
    public Node Next;
    public long Value;
}

sealed class Counter
{
    public readonly nint Handle = Native.counter_open();

    ~Counter() => Native.counter_close(Handle);
}

struct RawCounter
{
    nint address;

    public static RawCounter Open() => new() { address = Native.counter_open() };

    public nint Address => address;

    public nint Take() => Interlocked.Exchange(ref address, 0);
}

sealed class WrappedCounter
{
    public RawCounter Raw = RawCounter.Open();

    ~WrappedCounter() => Native.counter_close(Raw.Take());
}

// One of several owners of a reference-counted resource.
sealed class Share(nint counter)
{
    public readonly nint Handle = counter;

    ~Share() => Native.counter_next(Handle);
}

static unsafe class Native
{
    [DllImport("holes")] public static extern void keep_buffer(byte[] buffer);
    [DllImport("holes")] public static extern void fill_kept_buffer(int size);
    [DllImport("holes")] public static extern void fill_buffer(nint buffer, int size);
    [DllImport("holes")] public static extern void subscribe(Listener listener);
    [DllImport("holes")] public static extern int publish(int value);
    [DllImport("holes")] public static extern nint counter_open();
    [DllImport("holes")] public static extern void counter_close(nint counter);
    [DllImport("holes")] public static extern int counter_next(nint counter);
    [DllImport("libc")] public static extern nint read(int descriptor, out byte buffer, nint size);
}

static unsafe class Holes
{
    public static bool PointerAfterFixed(bool sound)
    {
        var bytes = new byte[16];
        byte* kept;
        fixed (byte* start = bytes) // PointerAfterFixed: System.Byte[]
        {
            kept = start;
            if (sound)
                kept[3] = 7;
        }
        if (!sound)
            kept[3] = 7;
        return bytes[3] == 7;
    }

    // A pointer that becomes a byref while the pin lasts is tracked again.
    public static bool PointerToByrefTooLate(bool sound)
    {
        var values = new long[4];
        ref long element = ref Unsafe.NullRef<long>();
        if (sound)
        {
            fixed (long* start = values)
                element = ref start[1];
            GC.Collect();
            element = 7;
            return values[1] == 7;
        }
        long* kept;
        fixed (long* start = values) // PointerToByrefTooLate: System.Int64[]
            kept = start;
        new Span<long>(kept, 4).Fill(7);
        return values[1] == 7;
    }

    public static bool PointerBesideAPin(bool sound)
    {
        var first = new int[4];
        var second = new int[4];
        GCHandle neighbour = GCHandle.Alloc(first, GCHandleType.Pinned);
        GCHandle pin = GCHandle.Alloc(second, GCHandleType.Pinned);
        int* kept = (int*)pin.AddrOfPinnedObject(); // PointerBesideAPin: System.Int32[]
        if (!sound)
            pin.Free();
        *kept = 7;
        neighbour.Free();
        return second[0] == 7;
    }

    public static bool PointerInTheFramework(bool sound)
    {
        char[] text = GC.AllocateArray<char>(4, pinned: sound);
        text[0] = 'a';
        nint address = Marshal.UnsafeAddrOfPinnedArrayElement(text, 0); // PointerInTheFramework: System.Char[]
        string copy = Marshal.PtrToStringUni(address);
        GC.KeepAlive(text);
        return copy == "a";
    }

    public static bool PointerPassedToNative(bool sound)
    {
        byte[] bytes = GC.AllocateArray<byte>(65536, pinned: sound);
        Native.fill_buffer((nint)Unsafe.AsPointer(ref bytes[0]), 9); // PointerPassedToNative: System.Byte[]
        return bytes[8] == 7;
    }

    public static bool PointerKeptByNative(bool sound)
    {
        var bytes = new byte[40000];
        GCHandle handle = GCHandle.Alloc(bytes, sound ? GCHandleType.Pinned : GCHandleType.Normal);
        Native.keep_buffer(bytes); // PointerKeptByNative: System.Byte[]
        Native.fill_kept_buffer(9);
        handle.Free();
        return bytes[8] == 7;
    }

    public static bool PointerKeptBesideAPin(bool sound)
    {
        var first = new byte[16];
        var second = new byte[16];
        GCHandle neighbour = GCHandle.Alloc(first, GCHandleType.Pinned);
        fixed (byte* start = second)
        {
            Native.keep_buffer(second); // PointerKeptBesideAPin: System.Byte[]
            if (sound)
                Native.fill_kept_buffer(9);
        }
        if (!sound)
            Native.fill_kept_buffer(9);
        neighbour.Free();
        return second[8] == 7;
    }

    public static bool ByrefPastTheEnd(bool sound)
    {
        long[] values = [1, 2, 3];
        ref long end = ref Unsafe.Add(ref values[0], sound ? 3 : 4); // ByrefPastTheEnd: System.Int64[]
        return Unsafe.Subtract(ref end, sound ? 1 : 2) == 3;
    }

    public static bool StoreAsInteger(bool sound)
    {
        var head = new Node();
        var next = new Node { Value = 7 };
        if (sound)
            head.Next = next;
        else
            Unsafe.As<Node, nint>(ref head.Next) = Unsafe.As<Node, nint>(ref next); // StoreAsInteger: Node
        bool isLinked = head.Next.Value == 7;
        Unsafe.As<Node, nint>(ref head.Next) = 0;
        return isLinked && head.Next == null;
    }

    public static bool CopyAsBytes(bool sound)
    {
        string[] from = ["a", "b"];
        var to = new string[2];
        fixed (string* source = from, target = to)
        {
            if (sound)
                from.CopyTo(to, 0);
            else
                Buffer.MemoryCopy(source, target, 16, 16); // CopyAsBytes: System.String[]
        }
        return to[1] == "b";
    }

    public static bool HiddenInAnInteger(bool sound)
    {
        var node = new Node { Value = 7 };
        nint hidden = sound ? (nint)GCHandle.Alloc(node) : *(nint*)&node; // HiddenInAnInteger: Node
        GC.KeepAlive(node.ToString());
        return (sound ? (Node)((GCHandle)hidden).Target : *(Node*)&hidden).Value == 7;
    }

    public static bool HiddenInNativeMemory(bool sound)
    {
        var holder = new Node { Next = new Node { Value = 7 } };
        nint* cell = (nint*)NativeMemory.Alloc(8);
        if (sound)
            *cell = (nint)GCHandle.Alloc(holder.Next);
        else
            *cell = Unsafe.As<Node, nint>(ref holder.Next); // HiddenInNativeMemory: Node
        GC.KeepAlive(holder.ToString());
        return (sound ? (Node)((GCHandle)(*cell)).Target : Unsafe.Read<Node>(cell)).Value == 7;
    }

    public static bool CollectedDelegate(bool sound)
    {
        Listener listener = value => sound ? value * 2 : 0;
        Native.subscribe(listener); // CollectedDelegate: Listener
        if (!sound)
            return Native.publish(4) == 0;
        int result = Native.publish(4);
        GC.KeepAlive(listener);
        return result == 8;
    }

    public static bool FinalizedOwner(bool sound)
    {
        var counter = new Counter();
        if (!sound)
            return Native.counter_next(counter.Handle) == 1; // FinalizedOwner: Counter
        int result = Native.counter_next(counter.Handle);
        GC.KeepAlive(counter);
        return result == 1;
    }

    public static bool FinalizedWrapper(bool sound)
    {
        var counter = new WrappedCounter();
        if (!sound)
            return Native.counter_next(counter.Raw.Address) == 1; // FinalizedWrapper: WrappedCounter
        int result = Native.counter_next(counter.Raw.Address);
        GC.KeepAlive(counter);
        return result == 1;
    }

    public static bool FinalizedShare(bool sound)
    {
        var share = new Share(Native.counter_open());
        if (!sound)
            return Native.counter_next(share.Handle) > 0; // FinalizedShare: Share
        _ = new Share(share.Handle);
        int result = Native.counter_next(share.Handle);
        GC.KeepAlive(share);
        return result > 0;
    }

    public static bool FinalizedSafeHandle(bool sound)
    {
        var file = File.OpenHandle("/dev/zero");
        int descriptor = (int)file.DangerousGetHandle(); // FinalizedSafeHandle: SafeFileHandle
        if (!sound)
            return Native.read(descriptor, out _, 1) == 1;
        using (file)
            return Native.read(descriptor, out _, 1) == 1;
    }
}
