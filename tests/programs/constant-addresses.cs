// Arithmetic on addresses that the compiler knows: statics, constant data, type handles and function pointers. It may
// not fold them as numbers, since saved code has other addresses in each process.
using System;
using System.Runtime.CompilerServices;

static unsafe class Program
{
    [InlineArray(8)]
    struct Eight { int first; }

    static Eight table;
    static long one = 1, two = 2;
    [ThreadStatic] static int perThread;
    static ReadOnlySpan<byte> Letters => "abcdefgh"u8;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nuint Hidden(nuint value) => value;

    static int Seven() => 7;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool Agrees(nuint known)
    {
        nuint hidden = Hidden(known);
        return known >> 3 == hidden >> 3 && known * 31 == hidden * 31 && (known & 0xFFFF) == (hidden & 0xFFFF)
            && known % 1021 == hidden % 1021 && known / 7 == hidden / 7 && ~known == ~hidden && 5 - known == 5 - hidden
            && (byte)known == (byte)hidden && (double)known == hidden && known + known == 2 * hidden
            && checked(known + 0x2000_0000) == hidden + 0x2000_0000 && known - 4096 == hidden - 4096 && known > 4095;
    }

    static int Below(int index) => Unsafe.Add(ref table[0], (nint)index - 65);

    static int Beyond(int index) => Unsafe.Add(ref Unsafe.AsRef(in Letters[0]), (nint)index - 1000);

    static bool Round()
    {
        fixed (byte* data = Letters)
        {
            nint distance = (nint)Unsafe.AsPointer(ref two) - (nint)Unsafe.AsPointer(ref one);
            return Agrees((nuint)Unsafe.AsPointer(ref one)) && Agrees((nuint)data)
                && Agrees((nuint)typeof(Eight).TypeHandle.Value) && Agrees((nuint)(delegate*<int>)&Seven)
                && Agrees((nuint)Unsafe.AsPointer(ref perThread)) && Math.Abs(distance) == 8
                && Unsafe.IsAddressLessThan(ref one, ref two) == distance > 0 && !Unsafe.AreSame(ref one, ref two)
                && Below(68) == 33 && Beyond(1002) == 'c';
        }
    }

    static void Main()
    {
        table[3] = 33;
        perThread = 1;
        int right = 0;
        for (int i = 0; i < 50_000; i++)
            right += Round() ? 1 : 0;
        Console.WriteLine(right);
    }
}
