// Division, minima and maxima at the edges of their ranges: each width of vector against scalars.
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

int[] integers = [0, 1, -1, 2, 3, -7, 46341, 1 << 24 | 1, int.MaxValue, -int.MaxValue, int.MinValue];
Check("int /", integers, (x, y) => x / y, (x, y) => x / y, (x, y) => x / y, (x, y) => x / y);
Show(Vector256.Create(7, -7, 8, -8, 0, 100, int.MinValue, int.MaxValue) / Opaque(4));
Try(() => Vector128.Create(1, 2, 3, 4) / Opaque(0));
CheckChoices<float>([BitConverter.Int32BitsToSingle(0x7F800001)]);
CheckChoices<double>([BitConverter.Int64BitsToDouble(0x7FF0000000000001)]);

// A signalling NaN is tried only where a NaN wins, since processors disagree on whether it can lose.
static void CheckChoices<T>(T[] signalling) where T : IFloatingPointIeee754<T>
{
    T[] reals = [T.Zero, T.NegativeZero, T.One, T.NegativeOne, T.Epsilon, T.PositiveInfinity, T.NaN];
    string name = typeof(T).Name;
    Check<T>($"{name} Min", [.. reals, .. signalling], T.Min, Vector128.Min, Vector256.Min, Vector512.Min);
    Check<T>($"{name} Max", [.. reals, .. signalling], T.Max, Vector128.Max, Vector256.Max, Vector512.Max);
    Check($"{name} MinNumber", reals, T.MinNumber, Vector128.MinNumber, Vector256.MinNumber, Vector512.MinNumber);
    Check($"{name} MaxNumber", reals, T.MaxNumber, Vector128.MaxNumber, Vector256.MaxNumber, Vector512.MaxNumber);
    Console.WriteLine(string.Join(' ', reals.SelectMany(x => reals.Select(y => $"{T.Min(x, y)}:{T.Max(x, y)}"))));
}

// The pair is in the last lane, and ones are in the others.
static void Check<T>(string name, T[] values, Func<T, T, T> scalar,
    Func<Vector128<T>, Vector128<T>, Vector128<T>> narrow, Func<Vector256<T>, Vector256<T>, Vector256<T>> middle,
    Func<Vector512<T>, Vector512<T>, Vector512<T>> wide) where T : INumber<T>
{
    int agreeing = 0;
    foreach ((T x, T y) in values.SelectMany(x => values.Select(y => (x, y))))
    {
        string[] outcomes = [Outcome(() => scalar(x, y)), Last(narrow, x, y), Last(middle, x, y), Last(wide, x, y)];
        if (outcomes.Distinct().Count() == 1)
            agreeing++;
        else
            Console.WriteLine($"{name} of {x} and {y}: {string.Join(", ", outcomes)}");
    }
    Console.WriteLine($"{name}: {agreeing} agree");
}

static string Last<TVector, T>(Func<TVector, TVector, TVector> operation, T x, T y) where T : INumber<T>
{
    int last = Unsafe.SizeOf<TVector>() / Unsafe.SizeOf<T>() - 1;
    return Outcome(() =>
    {
        TVector result = operation(Ending(x), Ending(y));
        return Unsafe.Add(ref Unsafe.As<TVector, T>(ref result), last);
    });

    TVector Ending(T lane)
    {
        T[] lanes = [.. Enumerable.Repeat(T.One, last), lane];
        return Unsafe.As<T, TVector>(ref lanes[0]);
    }
}

static string Outcome<T>(Func<T> compute)
{
    try
    {
        return compute().ToString();
    }
    catch (ArithmeticException exception)
    {
        return exception.GetType().Name;
    }
}
