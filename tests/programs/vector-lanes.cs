// Every width of vector gives what Vector64 gives for each eight bytes of it. On x86-64 that is not accelerated.
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

Type[] elements =
[
    typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int), typeof(uint), typeof(long), typeof(ulong),
    typeof(float), typeof(double)
];
Family software = new(typeof(Vector64), typeof(Vector64<>));
Family[] families =
[
    new(typeof(Vector128), typeof(Vector128<>)), new(typeof(Vector256), typeof(Vector256<>)),
    new(typeof(Vector512), typeof(Vector512<>))
];
var random = new Random(5);

const string Lanewise = "Abs Negate OnesComplement Floor Ceiling Truncate Round ConvertToSingle ConvertToDouble " +
                        "ConvertToInt32 ConvertToUInt32 ConvertToInt64 ConvertToUInt64";
const string Pairwise = "Add Subtract Multiply AddSaturate SubtractSaturate AndNot Xor Min Max Equals LessThan " +
                        "LessThanOrEqual GreaterThan GreaterThanOrEqual";
foreach (string name in Lanewise.Split())
    Check(name, 1, (element, inputs) => ByChunks(name, element, inputs));
foreach (string name in Pairwise.Split())
    Check(name, 2, (element, inputs) => ByChunks(name, element, inputs));
Check("ConditionalSelect", 3, (element, inputs) => ByChunks("ConditionalSelect", element, inputs));
foreach (string name in "ShiftLeft ShiftRightArithmetic ShiftRightLogical".Split())
    Check(name, 1, (element, inputs) => ByChunks(name, element, inputs, 67), 67);
foreach (string name in "EqualsAll LessThanOrEqualAll GreaterThanAll".Split())
    Check(name, 2, (element, inputs) => [ByChunks(name, element, inputs).Min()]);
foreach (string name in "EqualsAny LessThanAny".Split())
    Check(name, 2, (element, inputs) => [ByChunks(name, element, inputs).Max()]);
foreach (string name in "Narrow NarrowWithSaturation".Split())
{
    Check(name, 2, (element, inputs) => inputs.SelectMany(input => input.Chunk(16))
        .SelectMany(pair => ByChunks(name, element, [pair[..8], pair[8..]])).ToArray());
}
Check("WidenLower", 1, (element, inputs) => Widen(element, inputs[0][..(inputs[0].Length / 2)]));
Check("WidenUpper", 1, (element, inputs) => Widen(element, inputs[0][(inputs[0].Length / 2)..]));
Check("Shuffle", 2, (element, inputs) =>
{
    byte[][] lanes = inputs[0].Chunk(SizeOf(element)).ToArray();
    return inputs[1].Chunk(SizeOf(element)).Select(bytes => new BigInteger(bytes, isUnsigned: true))
        .SelectMany(index => index < lanes.Length ? lanes[(int)index] : new byte[SizeOf(element)]).ToArray();
});
Check("ExtractMostSignificantBits", 1, (element, inputs) =>
{
    ulong bits = inputs[0].Chunk(SizeOf(element)).Reverse().Aggregate(0ul, (sum, lane) => sum * 2 + lane[^1] / 128u);
    return BitConverter.GetBytes(bits)[..(inputs[0].Length == 64 ? 8 : 4)];
});
Check("Sum", 1, Sum);

byte[] Sum(Type element, byte[][] inputs)
{
    byte[][] sums = inputs[0].Chunk(SizeOf(element)).Select(lane => (byte[])[.. lane, .. new byte[8 - lane.Length]]).ToArray();
    while (sums.Length > 1)
        sums = sums.Chunk(2).Select(pair => ByChunks("Add", element, pair)).ToArray();
    return sums[0][..SizeOf(element)];
}

byte[] Widen(Type element, byte[] half) => half.Chunk(8)
    .SelectMany(chunk => ByChunks("WidenLower", element, [chunk]).Concat(ByChunks("WidenUpper", element, [chunk])))
    .ToArray();

byte[] ByChunks(string name, Type element, byte[][] inputs, params object[] extra)
{
    MethodInfo method = software.Find(name, element, inputs.Length, extra.Length);
    return Enumerable.Range(0, inputs[0].Length / 8)
        .SelectMany(at => Invoke(method, inputs.Select(input => input[(at * 8)..][..8]).ToArray(), extra)).ToArray();
}

void Check(string name, int count, Func<Type, byte[][], byte[]> model, params object[] extra)
{
    int overloads = 0;
    foreach (Family family in families)
    {
        foreach (Type element in elements)
        {
            if (family.Find(name, element, count, extra.Length) is not { } method)
                continue;
            overloads++;
            for (int round = 0; round < 4; round++)
            {
                int size = SizeOf(method.GetParameters()[0].ParameterType);
                byte[][] inputs = Enumerable.Range(0, count).Select(_ => Sample(element, size, round)).ToArray();
                if (round == 3)
                    inputs[^1] = inputs[0];
                if (!AreSame(method.ReturnType, Invoke(method, inputs, extra), model(element, inputs)))
                    Console.WriteLine($"wrong: {method} of {string.Join(", ", inputs.Select(Convert.ToHexString))}");
            }
        }
    }
    Console.WriteLine($"{name}: {overloads}");
}

// Random bits, then the edges of each range, then numbers that are small enough to be indices.
byte[] Sample(Type element, int size, int round)
{
    int width = SizeOf(element);
    double[] reals = [0.0, -0.0, 0.5, -2.5, 1e10, -1e10, 3e9, 1e19, 1e30, double.NaN, double.NegativeInfinity];
    ulong sign = 1ul << (8 * width - 1);
    ulong[] edges = [0, 1, sign, sign - 1, ulong.MaxValue, 1ul << 4 * width, (1ul << 4 * width) - 1, sign + 1];
    return Enumerable.Range(0, size / width).SelectMany(_ => round switch
    {
        1 when element == typeof(float) => BitConverter.GetBytes((float)reals[random.Next(reals.Length)]),
        1 when element == typeof(double) => BitConverter.GetBytes(reals[random.Next(reals.Length)]),
        1 => BitConverter.GetBytes(edges[random.Next(edges.Length)])[..width],
        2 => BitConverter.GetBytes(random.NextInt64(size / width + 2))[..width],
        _ => BitConverter.GetBytes(random.NextInt64(long.MinValue, long.MaxValue))[..width],
    }).ToArray();
}

// Which NaN comes out of arithmetic depends on the order of its operands.
static bool AreSame(Type type, byte[] left, byte[] right)
{
    Type element = type.IsGenericType ? type.GenericTypeArguments[0] : type;
    if (left.Length != right.Length || left.SequenceEqual(right))
        return left.Length == right.Length;
    return left.Chunk(SizeOf(element)).Zip(right.Chunk(SizeOf(element)))
        .All(pair => pair.First.SequenceEqual(pair.Second) || (IsNaN(pair.First) && IsNaN(pair.Second)));

    bool IsNaN(byte[] lane) => RuntimeHelpers.Box(ref lane[0], element.TypeHandle) is float.NaN or double.NaN;
}

static byte[] Invoke(MethodInfo method, byte[][] inputs, object[] extra)
{
    var boxed = inputs.Zip(method.GetParameters(), (bytes, to) => RuntimeHelpers.Box(ref bytes[0], to.ParameterType.TypeHandle));
    object result = method.Invoke(null, [.. boxed, .. extra]);
    return MemoryMarshal.CreateSpan(ref Unsafe.As<StrongBox<byte>>(result).Value, SizeOf(method.ReturnType)).ToArray();
}

static int SizeOf(Type type) => RuntimeHelpers.SizeOf(type.TypeHandle);

class Family(Type methods, Type vector)
{
    readonly ILookup<string, MethodInfo> named = methods.GetMethods().ToLookup(method => method.Name);

    public MethodInfo Find(string name, Type element, int vectors, int integers)
    {
        return named[name].Select(method => method.IsGenericMethod ? method.MakeGenericMethod(element) : method)
            .FirstOrDefault(method => Fits(method.GetParameters().Select(parameter => parameter.ParameterType).ToArray()));

        bool Fits(Type[] types) => types.Length == vectors + integers && types[0] == vector.MakeGenericType(element) &&
                                   types[..vectors].All(type => type.IsGenericType);
    }
}
