// Volatile and interlocked accesses that cross a multiple of 16 bytes, which every arm64 processor refuses.
// Each is the only thing in its `try` that can throw, and the handler must see the locals as they were at that point.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

unsafe class Misaligned
{
    interface IAccess { static abstract void On(byte* place); }

    struct Read : IAccess { public static void On(byte* place) => Volatile.Read(ref *(long*)place); }
    struct Write : IAccess { public static void On(byte* place) => Volatile.Write(ref *(short*)place, 1); }
    struct Field : IAccess { public static void On(byte* place) => ((Holder*)place)->Value = 1; }
    struct Add : IAccess { public static void On(byte* place) => Interlocked.Increment(ref *(int*)place); }
    struct Swap : IAccess { public static void On(byte* place) => Interlocked.Exchange(ref *(long*)place, 1); }
    struct Compare : IAccess { public static void On(byte* place) => Interlocked.CompareExchange(ref *(int*)place, 1, 0); }

    struct Holder { public volatile int Value; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Attempt<T>(byte* place) where T : struct, IAccess
    {
        int step = *place + 1; // so the address is known not to be null
        try
        {
            step++;
            T.On(place);
            step++;
        }
        catch (DataMisalignedException error)
        {
            return $"refused at step {step}: {error.Message}";
        }
        return $"done at step {step}";
    }

    static void Show<T>() where T : struct, IAccess
    {
        byte* memory = (byte*)NativeMemory.AlignedAlloc(32, 16);
        NativeMemory.Clear(memory, 32);
        Console.WriteLine($"{typeof(T).Name}: {Attempt<T>(memory)}; {Attempt<T>(memory + 15)}");
    }

    static void Main()
    {
        Show<Read>();
        Show<Write>();
        Show<Field>();
        Show<Add>();
        Show<Swap>();
        Show<Compare>();
    }
}
