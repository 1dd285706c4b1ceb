// Conversions between all primitive types, wrapping, saturating and checked.
foreach (double d in (double[])[-0.9, -1, 255.9, 256, -32768.9, 2147483647.9, 2147483648, -2147483649, 4294967295.5,
             9223372036854775808, -9223372036854775808, 1.8446744073709550e19, 1.8446744073709552e19, double.NaN, -1e300])
{
    float f = (float)d;
    Console.WriteLine($"{d}: {(int)d} {(uint)d} {(long)d} {(ulong)d} | {(int)f} {(uint)f} {(long)f} {(ulong)f}");
    Checked(() => checked((sbyte)d), () => checked((byte)d), () => checked((short)d), () => checked((char)d) + 0,
        () => checked((int)d), () => checked((uint)d), () => checked((long)d), () => checked((ulong)d), () => checked((int)f));
}
foreach (long l in (long[])[-1, 128, -129, 65535, 16777217, 1L << 31, -1L << 31, 1L << 32, (1L << 53) + 1, long.MinValue + 1025])
{
    (ulong u, int i, uint w) = ((ulong)l, (int)l, (uint)l);
    Console.WriteLine($"{l}: {(sbyte)l} {(byte)l} {(short)l} {(ushort)l} {(ulong)i} {(long)w} {(float)l} {(double)l} {(double)u} {(float)w}");
    Checked(() => checked((sbyte)l), () => checked((ushort)l), () => checked((int)l), () => checked((uint)l), () => checked((ulong)l));
    Checked(() => checked((sbyte)u), () => checked((int)u), () => checked((uint)u), () => checked((long)u), () => checked((nint)u));
    Checked(() => checked((byte)i), () => checked((uint)i), () => checked((ulong)i), () => checked((int)w), () => checked((short)w));
}
Show((int)(sbyte)(ushort)Opaque(0x1_80F0));
Show((long)(ushort)(sbyte)Opaque(0xF0));
Show((double)(float)Opaque(0.1));
Show((Half)Opaque(65519f));
Show(Unsafe.BitCast<float, int>(Opaque(-0f)));

static void Checked(params Func<object>[] conversions) =>
    Console.WriteLine("  " + string.Join(' ', Array.ConvertAll(conversions, Outcome)).Replace("OverflowException", "-"));
