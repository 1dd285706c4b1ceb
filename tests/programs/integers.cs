// Every integer operator over edge values, with variable and with constant operands.
using System.Numerics;

Table<sbyte>(); Table<byte>(); Table<short>(); Table<ushort>();
Table<int>(); Table<uint>(); Table<long>(); Table<ulong>(); Table<nint>();
Constants<int>(); Constants<uint>(); Constants<long>(); Constants<ulong>();
Try(() => Opaque(int.MinValue) / -1);
Try(() => Opaque(long.MinValue) % Opaque(-1L));
Try(() => 0 / Opaque(0));
Try(() => checked(-Opaque(long.MinValue)));
Try(() => checked(Opaque(0x8000_0000u) * 2));
Try(() => checked(Opaque(0ul) - 1));
Show(Opaque(1L) << Opaque(97));
Show((ulong)Opaque(-1) >> 33);
Show((ulong)(uint)Opaque(-1) + 0x8000_0000);
Show(Opaque(-1L) & 0xFFFF_FFFF);
Show(Math.BigMul(Opaque(long.MinValue), Opaque(-3L)));
Show(UInt128.MaxValue / Opaque((UInt128)1_000_000_007));
Show(Opaque(79228162514264337593543950335m) / 7);

static T[] Edges<T>() where T : IBinaryInteger<T> => Array.ConvertAll(
    [0, 1, -1, 2, 7, -8, 127, -128, 32767, -32768, 46341, int.MaxValue, int.MinValue, 1L << 32, long.MaxValue, long.MinValue],
    T.CreateTruncating<long>);

static void Table<T>() where T : IBinaryInteger<T>
{
    Func<T, T, T>[] operators =
    [
        (a, b) => a + b, (a, b) => a - b, (a, b) => a * b, (a, b) => a / b, (a, b) => a % b,
        (a, b) => checked(a + b), (a, b) => checked(a - b), (a, b) => checked(a * b), (a, b) => (a & b) ^ (~a | -b),
        (a, b) => a << int.CreateTruncating(b), (a, b) => a >> int.CreateTruncating(b),
        (a, b) => a >>> int.CreateTruncating(b), (a, b) => T.RotateLeft(a, int.CreateTruncating(b)),
        (a, b) => a < b ? a : b, (a, b) => T.PopCount(a) + T.LeadingZeroCount(b) * T.TrailingZeroCount(a),
    ];
    for (int index = 0; index < operators.Length; index++)
    {
        Digest digest = default;
        int faults = 0;
        foreach (T a in Edges<T>())
            foreach (T b in Edges<T>())
                try { digest.Add(long.CreateTruncating(operators[index](a, b))); }
                catch (ArithmeticException error) { faults += error is OverflowException ? 1 : 1000; }
        Console.WriteLine($"{typeof(T).Name} operator {index}: {digest} {faults}");
    }
}

static void Constants<T>() where T : IBinaryInteger<T>
{
    Digest digest = default;
    foreach (T a in Edges<T>())
    {
        By(a, 1); By(a, 2); By(a, 3); By(a, 7); By(a, 9); By(a, 10); By(a, 641); By(a, 4096);
        By(a, -2); By(a, -7); By(a, int.MaxValue); By(a, int.MinValue); By(a, 0x1_0000_0003); By(a, long.MaxValue - 4);
    }
    Console.WriteLine($"{typeof(T).Name} constants: {digest}");

    [MethodImpl(AggressiveInlining)]
    void By(T a, long constant)
    {
        T b = T.CreateTruncating(constant);
        digest.Add(long.CreateTruncating(a / b));
        digest.Add(long.CreateTruncating(a % b));
        digest.Add(long.CreateTruncating(a * b + (b - a)));
    }
}
