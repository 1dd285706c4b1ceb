// Vectors keep all their bits in fields, arguments and results, and across calls, collections, handlers and loops.
// stress: yes
using System.Buffers;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;
using System.Threading.Tasks;

Vector512<int> wide = Vector512.CreateSequence(Opaque(1), 3);
Vector256<int> middle = wide.GetUpper();
Vector128<int> narrow = middle.GetUpper();
Show(Vectors.Spread(1, narrow, middle, wide, 2.5, middle, narrow, wide, middle, narrow, wide, middle, Fresh("last")));
Show(Vectors.Swap(new(middle, Fresh("name"), narrow, 7)));
Show(new Func<Vector512<int>, Vector512<int>, Vector512<int>>(Vector512.Add)(wide, wide));
Show(typeof(Vectors).GetMethod("Swap").Invoke(null, [new Mixed(middle, "boxed", narrow, 9)]));
Show(Vectors.Crowded(wide, 40));
Show(Vectors.LongLoop(middle, 200_000));
Show(Vectors.Caught(wide));
Show(Vectors.Lanes(Opaque((byte)200), Opaque((short)-3), Opaque(5L), Opaque(1.5f), Opaque(2.5)));
Show(Vectors.Shuffles(middle));
Show(Vectors.Masks(wide.AsByte(), wide.AsByte() ^ Vector512.Create(0x0300L).AsByte()));
Show(Vectors.Masks(wide.AsInt16(), Vector512.Create((short)10)));
Show(Vectors.Masks(Vector512.ConvertToSingle(wide), Vector512.Create(16f)));
Show(Vectors.Masks(wide.AsUInt64(), wide.AsUInt64()));
Show(Vectors.Library(Fresh(string.Concat(Enumerable.Repeat("The quick brown fox, ", 13)) + "é#")));
Show((Vectors.Fixed + middle, Vector<int>.Count * 4 == Unsafe.SizeOf<Vector<byte>>(), Vector.Sum(Vector<int>.One) == Vector<int>.Count));
Show(Vectors.Geometry(new(Opaque(1f), 2, 3), new(4, Opaque(5f)), Quaternion.Identity));
Show(MemoryMarshal.Cast<int, Vector3>([0x7F800001, -1, 3]).ToArray().Select(Vectors.Bits).Single());
Show(Vectors.InObjects(middle, new(1, 2, Opaque(3f))));
Show(Vectors.Awaited(wide).Result);
Show((Vectors.Conjugate(new Vector2(Opaque(1f), 2)), Vectors.Conjugate(new Vector4(1, 2, 3, Opaque(4f))), Vectors.Conjugate(new Vector3(1, 2, 3))));
Try(() => Vector256.LoadUnsafe(ref Unsafe.NullRef<int>(), Opaque(2u)));
Try(() => Vector256.LoadUnsafe(ref Unsafe.NullRef<int>()).GetElement(7));
Try(() => middle.GetElement(8));
Try(() => middle.WithElement(Opaque(-1), 0));
Try(() => Vector128<char>.Zero);
Try(() => Vector128.Create(DayOfWeek.Monday));
Try(() => narrow / Vector128<int>.Zero);

record struct Mixed(Vector256<int> Wide, string Name, Vector128<int> Narrow, byte Tag);

class Holder
{
    public byte Tag;
    public Vector256<int> Wide;
    public Vector3 Point;
}

[StructLayout(LayoutKind.Explicit)]
struct Overlay
{
    [FieldOffset(0)] public Vector256<int> Wide;
    [FieldOffset(12)] public long Across;
}

static class Vectors
{
    [DllImport("libm.so.6", EntryPoint = "conjf")]
    public static extern Vector2 Conjugate(Vector2 value);

    // To C these are two doubles, and the sign of the second is that of its upper float.
    [DllImport("libm.so.6", EntryPoint = "conj")]
    static extern Vector4 ConjugatePair(Vector4 value);

    [DllImport("libm.so.6", EntryPoint = "conj")]
    static extern Vector3 ConjugatePair(Vector3 value);

    // Only x86-64 passes these as two doubles. tests/arm64 has the rules of the other target.
    static bool PacksFloats => RuntimeInformation.ProcessArchitecture == Architecture.X64;
    public static Vector4 Conjugate(Vector4 value) => PacksFloats ? ConjugatePair(value) : value with { W = -value.W };
    public static Vector3 Conjugate(Vector3 value) => PacksFloats ? ConjugatePair(value) : value;

    // None of these objects escapes, so the optimizer may take them apart.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string InObjects(Vector256<int> vector, Vector3 point)
    {
        var holder = new Holder { Tag = 1, Point = point };
        holder.Wide += vector;
        holder.Point.Y = holder.Wide[3];
        Func<Vector256<int>> twice = () => holder.Wide + vector;
        object boxed = twice();
        Vector256<int>? maybe = boxed as Vector256<int>?;
        Vector256<int>[] pair = [maybe.Value, default];
        Overlay overlay = new() { Wide = pair[0] + pair[1] };
        overlay.Across += 1L << 32;
        return $"{overlay.Wide} {holder.Point} {holder.Tag} {boxed.Equals(vector * 2)}";
    }

    public static async Task<Vector512<int>> Awaited(Vector512<int> vector)
    {
        Vector512<int> square = vector * vector;
        await Task.Yield();
        return square - vector;
    }

    public static readonly Vector256<int> Fixed = Vector256.CreateSequence(100, 100);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Spread(int first, Vector128<int> a, Vector256<int> b, Vector512<int> c, double real, Vector256<int> d,
                                Vector128<int> e, Vector512<int> f, Vector256<int> g, Vector128<int> h, Vector512<int> i,
                                Vector256<int> j, string last)
    {
        Churn();
        return $"{first} {a + e * h} {b + d * g - j} {c + f * i} {real} {last}";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Mixed Swap(Mixed mixed) =>
        new(Vector256.Create(mixed.Narrow, mixed.Wide.GetLower()), mixed.Name, mixed.Wide.GetUpper(), mixed.Tag);

    // More vectors than there are registers, which change places in a loop that allocates.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Vector512<int> Crowded(Vector512<int> seed, int trips)
    {
        Vector512<int> a = seed, b = a * 3, c = b * 3, d = c * 3, e = d * 3, f = e * 3, g = f * 3, h = g * 3, i = h * 3;
        Vector256<int> j = a.GetLower(), k = j * 5, l = k * 5, m = l * 5, n = m * 5, o = n * 5, p = o * 5, q = p * 5;
        for (int trip = 0; trip < trips; trip++)
        {
            Vector512<int> isLess = Vector512.LessThan(a, e);
            Vector512<int> isMore = Vector512.GreaterThan(b, f);
            int[] fresh = Opaque(new int[trip + 1]);
            (a, b, c, d, e, f, g, h, i) = (b, c ^ a, d, e + i, f, g, h, i, Vector512.ConditionalSelect(isLess & ~isMore, a, c * 7));
            (j, k, l, m, n, o, p, q) = (k, j, m, n + a.GetUpper(), o, p, q, l + Vector256.Create(fresh.Length));
        }
        return a + b + c + d + e + f + g + h + i + Vector512.Create(j + k + l + m, n + o + p + q);
    }

    public static Vector256<int> LongLoop(Vector256<int> step, int trips)
    {
        Vector256<int> sum = Vector256<int>.Zero;
        for (int trip = 0; trip < trips; trip++)
            sum = (sum >>> 1) + step;
        return sum;
    }

    public static Vector512<int> Caught(Vector512<int> vector)
    {
        try
        {
            vector += vector;
            Opaque<object>(null).ToString();
            vector = default;
        }
        catch (NullReferenceException) when (vector[15] != 0)
        {
            vector = -vector;
        }
        return vector;
    }

    public static string Lanes(byte small, short half, long large, float single, double real)
    {
        Vector256<byte> bytes = Vector256.Create(small).WithElement(17, (byte)1).WithElement(2, (byte)(small + 1));
        Vector512<short> halves = Vector512.Create(half).WithElement(29, (short)(half * 2));
        Vector256<long> longs = Vector256.Create(1, large, 3, large + 1);
        Vector256<float> singles = Vector256.Create(single, single, single, -single, 0, single, 1, 2).WithElement(4, single * 2);
        Vector512<double> reals = Vector512.CreateScalar(real).WithElement(5, real + 1);
        return $"{bytes[17]} {bytes[2]} {bytes.AsSByte()[31]} {halves[29]} {halves[0]} {longs} {longs[3]} {singles} " +
               $"{singles[3]} {singles[5]} {reals} {reals[5]} {Vector128.CreateScalar(half)} {Vector512.Create(longs.GetUpper())}";
    }

    public static string Shuffles(Vector256<int> vector)
    {
        Vector256<int> reversed = Vector256.Create(7, 6, 5, 4, 3, 2, 1, 0);
        return $"{Vector256.Shuffle(vector, reversed)} {Vector256.Shuffle(vector, Vector256.Create(1, 0, 3, 3, 5, 4, 7, 7))} " +
               $"{Vector256.Shuffle(vector, Vector256.Create(1, -1, 0, 8, 4, 4, 6, 5))} " +
               $"{Vector256.Shuffle(vector.AsInt64(), Vector256.Create(3, 0, 1, 2)).AsInt32()} " +
               $"{Vector256.Shuffle(vector.AsByte(), Vector256<byte>.Indices + Vector256.Create((byte)12)).AsInt32()} " +
               $"{Vector128.Shuffle(vector.GetLower(), Vector128.Create(2, 2, 0, 1))}";
    }

    // With AVX-512 these stay in mask registers.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Masks<T>(Vector512<T> left, Vector512<T> right)
    {
        Vector512<T> less = Vector512.LessThan(left, right), equal = Vector512.Equals(left, right);
        Vector512<int> isOdd = Vector512.Equals(left.AsInt32() & Vector512<int>.One, Vector512<int>.One);
        ulong bits = (less | equal).ExtractMostSignificantBits() + 3 * (~less ^ equal).ExtractMostSignificantBits() +
                     5 * Vector512.AndNot(~equal, less).AsByte().ExtractMostSignificantBits() +
                     7 * (less & isOdd.As<int, T>()).ExtractMostSignificantBits();
        Vector512<T> chosen = Vector512.ConditionalSelect(isOdd.As<int, T>(), left, Vector512.ConditionalSelect(~less, right, left + left));
        Vector512<int> turned = Vector512.Shuffle(chosen.AsInt32(), Vector512.CreateSequence(16, -1)) +
                                Vector512.Shuffle(chosen.AsInt32(), Vector512<int>.Indices ^ Vector512<int>.One) +
                                Vector512.Shuffle(chosen.AsInt64(), Vector512<long>.Indices ^ Vector512.Create(3L)).AsInt32();
        return $"{bits:x} {less.AsByte() == Vector512<byte>.Zero} {(left & right).AsInt64() != Vector512<long>.Zero} " +
               $"{equal.AsInt32() == Vector512<int>.AllBitsSet} {Vector512.LessThanAll(left, right)} {turned}";
    }

    public static string Library(string text)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(text);
        char[] reversed = text.ToCharArray();
        Array.Reverse(reversed);
        return $"{text.IndexOf('#')} {text.LastIndexOf("quick", StringComparison.Ordinal)} {bytes.AsSpan().Count((byte)'o')} " +
               $"{text.AsSpan().IndexOfAny(SearchValues.Create("#$%&<"))} {Encoding.UTF8.GetString(bytes) == text} " +
               $"{Convert.FromBase64String(Convert.ToBase64String(bytes)).AsSpan().SequenceEqual(bytes)} " +
               $"{Convert.ToHexString(bytes)[200..240]} {text.Replace('o', '0')[250..270]} {new string(reversed)[90..110]}";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Geometry(Vector3 point, Vector2 flat, Quaternion turn)
    {
        point.Y += flat.X;
        flat.Y = point.Z;
        turn.W *= 2;
        Plane plane = new(Vector3.Cross(point, new(flat, 1)), turn.W);
        Vector4 moved = Vector4.Transform(point, Matrix4x4.CreateTranslation(point) * Matrix4x4.CreateScale(2));
        return $"{point} {flat * flat} {plane} {Plane.DotCoordinate(plane, point)} {moved} {turn * turn}";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Vector128<int> Bits(Vector3 vector) => vector.AsVector128().AsInt32();
}
