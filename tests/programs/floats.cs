// IEEE arithmetic: unordered comparisons, signed zeros, and identities that an optimizer must not assume.
using System.Numerics;

Table<float>();
Table<double>();
Hot(() => Opaque(-0.0) + 0.0);
Hot(() => 0.0 - Opaque(0.0));
Hot(() => Opaque(double.PositiveInfinity) * 0);
Hot(() => Opaque(1e16) + 1 + 1 - 1e16);
Hot(() => Opaque(49.0) / 49 == 1 && Opaque(5f) / 3 == 1.6666666f);
Hot(() => Math.FusedMultiplyAdd(Opaque(0.1), 10, -1));
Hot(() => (Math.Round(Opaque(2.5)), Math.Floor(Opaque(-0.5)), Math.Ceiling(Opaque(-0.5)), MathF.Truncate(Opaque(-7.9f))));
Hot(() => Pressure(Opaque(1.5)));

static void Table<T>() where T : IFloatingPointIeee754<T>
{
    T[] edges = [T.NegativeInfinity, -T.Pi, T.NegativeZero, T.Zero, T.Epsilon, T.E, T.PositiveInfinity, T.NaN];
    foreach (T a in edges)
    {
        Digest digest = default;
        string orders = "";
        foreach (T b in edges)
        {
            foreach (T result in (T[])[a + b, a - b, a * b, a / b, a % b, -a, T.Abs(a), T.Sqrt(a), T.Min(a, b), T.Max(a, b)])
                digest.Add(double.CreateTruncating(result));
            int order = (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (!(a > b) ? 8 : 0) | (!(a >= b) ? 16 : 0);
            orders += $" {order:x2}{(a != b ? '!' : '=')}";
        }
        Console.WriteLine($"{typeof(T).Name} {a}: {digest}{orders}");
    }
}

// More values are live across the call than there are registers.
static double Pressure(double x)
{
    double a = x + 1, b = a * x, c = b - a, d = c * b, e = d + a, f = e / b, g = f + c, h = g * a, i = h - d;
    float j = (float)i, k = j * 2, l = k + j, m = l - 3, n = m * k, o = n / 7, p = o + l, q = p - j;
    for (int turn = 0; turn < 3; turn++)
        (a, b, c, j, k) = (b, c, Opaque(a), k, j);
    return a - b + c * d - e + f * g - h + i + (j - k + l * m - n + o * p - q);
}
