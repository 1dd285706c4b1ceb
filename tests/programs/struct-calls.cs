// Structs of every shape through each kind of call, with the registers free and with them used up.
// stress: yes
Trip(new Empty());
Trip(new Three<byte>(1, 2, 255));
Trip(new Three<short>(-1, 2, -3));
Trip(new Three<float>(1.5f, -2.5f, 3.5f));
Trip(new Pair<float, int>(0.25f, -4));
Trip(new Pair<sbyte, double>(-5, 1e100));
Trip(new Pair<string, bool>(Fresh("one"), true));
Trip(new Pair<Three<byte>, Pair<short, byte>>(new(1, 2, 3), new(4, 5)));
Trip(new Pair<Pair<double, string>, Pair<float, long>>(new(1, Fresh("four")), new(3, long.MinValue)));
Trip(new Pair<Three<string>, Pair<int, string>>(new(Fresh("a"), null, Fresh("c")), new(4, Fresh("five"))));
Trip(new Three<Three<double>>(new(1, 2, 3), new(4, 5, 6), new(7, 8, 9)));
Trip(new Packed(1, long.MaxValue, -2));
Trip(new Union { Whole = 0x4000_0000_3F80_0000 });
Trip<Pair<string, long>?>(new(Fresh("some"), 9));

static unsafe void Trip<T>(T value)
{
    Func<T, T> closed = new Relay().Virtual;
    delegate*<T, T> pointer = &Opaque<T>;
    T result = ((delegate*<T, T>)Opaque((nint)pointer))(closed(Opaque<IRelay>(default(ValueRelay)).Pass(value)));
    result = Crowded(1, 2, 3, 4, 5, 6, 7, result, 1, 2, 3, 4, 5, 6, 7, value, -8, 8.5f);
    T[] cells = [default, result, default];
    (cells[0], cells[1]) = (cells[1], cells[0]);
    Console.WriteLine($"{Unsafe.SizeOf<T>()} bytes: {(T)Opaque<object>(cells[0])} {cells[1]} {value}");
}

[MethodImpl(NoInlining)]
static T Crowded<T>(int a, long b, int c, long d, int e, long f, int g, T first,
    double h, float i, double j, float k, double l, float m, double n, T second, sbyte o, float p)
{
    Churn();
    if (a + b + c + d + e + f + g + o != 20 || h + i + j + k + l + m + n + p != 36.5 || $"{first}" != $"{second}")
        throw new Exception("an argument arrived changed");
    Clear(ref second);
    return first;
}

[MethodImpl(NoInlining)]
static void Clear<T>(ref T value) => value = default;

interface IRelay { T Pass<T>(T value); }
struct ValueRelay : IRelay { public T Pass<T>(T value) { Churn(); return value; } }
class Relay { public virtual T Virtual<T>(T value) => Opaque(value); }
record struct Empty;
record struct Pair<A, B>(A First, B Second) { public override string ToString() => $"({First} {Second})"; }
record struct Three<T>(T X, T Y, T Z) { public override string ToString() => $"[{X} {Y} {Z}]"; }
[StructLayout(LayoutKind.Sequential, Pack = 1)]
record struct Packed(byte Tag, long Value, short Tail);

[StructLayout(LayoutKind.Explicit)]
struct Union
{
    [FieldOffset(0)] public long Whole;
    [FieldOffset(0)] public float Low;
    [FieldOffset(4)] public float High;
    public override string ToString() => $"{Low}/{High}";
}
