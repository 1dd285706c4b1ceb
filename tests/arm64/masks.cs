// Masks that stay in predicate registers: through logic, loops, spills, calls and safepoints, and with the selections
// that are merged into an operation. Each is checked against scalar code. Prints what is wrong, and how much it
// checked. With the argument `flow`, it leaves out the selections, which need reflection.
#pragma warning disable SYSLIB5003
using System;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics.Arm;

static unsafe class Masks
{
    const int Size = 16;

    static ulong state = 1;
    static int checks;
    static object kept;

    static Vector<byte> Random(int limit)
    {
        Vector<byte> vector = default;
        for (int i = 0; i < Size; i++)
        {
            state = state * 6364136223846793005 + 1442695040888963407;
            ((byte*)&vector)[i] = (byte)((state >> 33) % (ulong)limit);
        }
        return vector;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Bits(Vector<byte> image)
    {
        int bits = 0;
        for (int i = 0; i < Size; i++)
            bits |= image[i] > 1 ? -1 : image[i] << i;
        return bits;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Above(Vector<byte> lanes, int limit)
    {
        int bits = 0;
        for (int i = 0; i < Size; i++)
            bits |= lanes[i] > limit ? 1 << i : 0;
        return bits;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static Vector<byte> Mask(Vector<byte> lanes, int limit) =>
        Sve.CompareGreaterThan(lanes, new Vector<byte>((byte)limit));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Check(string name, long found, long expected)
    {
        checks++;
        if (found != expected)
            Console.WriteLine($"{name}: {found:x} instead of {expected:x}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Logic(Vector<byte> first, Vector<byte> second)
    {
        int a = Above(first, 3), b = Above(second, 4), c = Above(first, 6);
        Vector<byte> x = Mask(first, 3), y = Mask(second, 4), z = Mask(first, 6);
        Check("and", Bits(Sve.And(x, y)), a & b);
        Check("or", Bits(x | y), a | b);
        Check("xor", Bits(Sve.Xor(x, y)), a ^ b);
        Check("and not", Bits(Sve.BitwiseClear(x, y)), a & ~b);
        Check("not", Bits(x ^ Sve.CreateTrueMaskByte()), a ^ 0xFFFF);
        Check("fifteen", Bits(y & Sve.CreateTrueMaskByte(SveMaskPattern.LargestMultipleOf3)), b & 0x7FFF);
        Check("select", Bits(Sve.ConditionalSelect(y, x, z)), b & a | ~b & c);
        Check("other lanes", Bits(x & (Vector<byte>)Sve.CreateTrueMaskInt16()), a & 0x5555);
        Check("no image", Bits(x & new Vector<byte>(3)), a);
        Check("as words", (long)Sve.GetActiveElementCount(Sve.CreateTrueMaskInt32(), (Vector<int>)z),
            BitOperations.PopCount((uint)((c | c >> 1 | c >> 2 | c >> 3) & 0x1111)));
        Check("any", Sve.TestAnyTrue(z, y) ? 5 : 7, (c & b) != 0 ? 5 : 7);
        Check("first", !Sve.TestFirstTrue(x, y) ? 5 : 7, (a & -a & b) == 0 ? 5 : 7);
        Check("last", Sve.TestLastTrue(x, y) ? 5 : 7, a != 0 && (b >> BitOperations.Log2((uint)a) & 1) != 0 ? 5 : 7);
    }

    // More masks than registers change places on each trip, with allocations, polls and now and then a call between.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Rotation(Vector<byte> lanes, int trips)
    {
        Vector<byte> a = Mask(lanes, 0), b = Mask(lanes, 1), c = Mask(lanes, 2), d = Mask(lanes, 3), e = Mask(lanes, 4);
        Vector<byte> f = Mask(lanes, 5), g = Mask(lanes, 6), h = Mask(lanes, 7), i = Mask(lanes, 8), j = default;
        ulong total = 0;
        for (int trip = 0; trip < trips; trip++)
        {
            total = 3 * total + Sve.GetActiveElementCount(a, c);
            kept = new int[trip];
            (a, b, c, d, e, f, g, h, i, j) = (b, c, d, e, f, g, h, i, j ^ e, a);
            if (trip % 5 == 4)
                Bits(lanes);
        }
        int[] model = new int[10];
        for (int k = 0; k < 9; k++)
            model[k] = Above(lanes, k);
        long expected = 0;
        for (int trip = 0; trip < trips; trip++)
        {
            expected = 3 * expected + BitOperations.PopCount((uint)(model[0] & model[2]));
            model = [.. model.AsSpan(1, 8), model[9] ^ model[4], model[0]];
        }
        Check("rotation", (long)total, expected);
        Check("rotated", Bits(a) ^ Bits(e) << 8 ^ Bits(j) << 15, model[0] ^ model[4] << 8 ^ model[9] << 15);
    }

    // Two masks that change places, which takes a third register.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Exchange(Vector<byte> lanes, int trips)
    {
        Vector<byte> a = Mask(lanes, 2), b = Mask(lanes, 5), all = Sve.CreateTrueMaskByte();
        int total = 0;
        for (int trip = 0; trip < trips; trip++)
        {
            kept = new byte[100_000];
            total += (int)Sve.GetActiveElementCount(all, a);
            (a, b) = (b, a);
        }
        return total;
    }

    // Its constructor is run by a preserving helper, and puts another mask in the first register.
    static class Late
    {
        public static readonly Vector<byte> Zeros;

        static Late() => Zeros = Sve.CompareGreaterThan(Random(1), Random(1));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vector<byte> AcrossHelper(Vector<byte> lanes) =>
        Sve.ConditionalSelect(Sve.CompareGreaterThan(lanes, Vector<byte>.Zero), Vector<byte>.One, Late.Zeros);

    // Where the registers are longer, the lanes beyond 128 bits must stay out of the loop's mask.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Double(int* numbers, int count)
    {
        Vector<int> all = Sve.CreateTrueMaskInt32(), mask = (Vector<int>)Sve.CreateWhileLessThanMask32Bit(0, count);
        for (int i = 0; Sve.TestFirstTrue(all, mask); mask = (Vector<int>)Sve.CreateWhileLessThanMask32Bit(i, count))
        {
            Vector<int> lanes = Sve.LoadVector(mask, numbers + i);
            Sve.StoreAndZip(mask, numbers + i, Sve.ConditionalSelect(mask, Sve.Add(lanes, lanes), lanes));
            i += (int)Sve.Count32BitElements();
        }
    }

    static void Flow(int round)
    {
        Vector<byte> lanes = Random(10);
        Logic(lanes, Random(10));
        Rotation(lanes, 4 * round + 1);
        Check("exchange", Exchange(lanes, 3),
            2 * BitOperations.PopCount((uint)Above(lanes, 2)) + BitOperations.PopCount((uint)Above(lanes, 5)));
        int* numbers = stackalloc int[20];
        for (int i = 0; i < 20; i++)
            numbers[i] = i;
        Double(numbers, 5 * round);
        int wrong = 0;
        for (int i = 0; i < 20; i++)
            wrong |= numbers[i] == (i < 5 * round ? 2 * i : i) ? 0 : 1 << i;
        Check("doubled", wrong, 0);
    }

    static readonly string[] Merged = """
        Abs AbsoluteDifference Add And BitwiseClear CompareGreaterThan CompareLessThanOrEqual Divide FusedMultiplyAdd
        FusedMultiplySubtract Max MaxNumber Min MinNumber Multiply MultiplyAdd MultiplyExtended Negate Not Or
        ShiftRightArithmetic Sqrt Subtract Xor
        """.Split([' ', '\n']);

    // What the lanes outside the mask become: the operation's first or second input, another vector, or zeros.
    static readonly int[] Others = [0, 1, 3, 4];

    const int MaskPlace = 5;

    delegate void Selector(Vector<byte>* inputs, Vector<byte>* outputs);

    // The last output is the operation by itself. Each is followed by a store that keeps it from sharing the operation
    // with the next, whose inputs are then loaded again.
    static Selector Compile(MethodInfo method)
    {
        Type type = method.ReturnType, pointer = typeof(Vector<byte>*);
        var selector = new DynamicMethod(method.Name, null, [pointer, pointer], typeof(Masks));
        ILGenerator il = selector.GetILGenerator();
        void Address(OpCode argument, int place)
        {
            il.Emit(argument);
            il.Emit(OpCodes.Ldc_I4, place * Size);
            il.Emit(OpCodes.Add);
        }
        void Load(int place, Type vector)
        {
            Address(OpCodes.Ldarg_0, place);
            il.Emit(OpCodes.Ldobj, vector);
        }
        for (int i = 0; i <= Others.Length; i++)
        {
            Address(OpCodes.Ldarg_1, i);
            if (i < Others.Length)
                Load(MaskPlace, type);
            foreach (ParameterInfo parameter in method.GetParameters())
                Load(parameter.Position, parameter.ParameterType);
            il.Emit(OpCodes.Call, method);
            if (i < Others.Length - 1)
                Load(Others[i], type);
            else if (i < Others.Length)
                il.Emit(OpCodes.Ldloc, il.DeclareLocal(type));
            if (i < Others.Length)
                il.Emit(OpCodes.Call, typeof(Sve).GetMethod(nameof(Sve.ConditionalSelect), [type, type, type]));
            il.Emit(OpCodes.Stobj, type);
        }
        il.Emit(OpCodes.Ret);
        return selector.CreateDelegate<Selector>();
    }

    static void Selections(MethodInfo method)
    {
        int size = RuntimeHelpers.SizeOf(method.ReturnType.GenericTypeArguments[0].TypeHandle);
        Vector<byte>* inputs =
            stackalloc Vector<byte>[] { Random(256), Random(256), Random(256), Random(256), default, default };
        Vector<byte>* outputs = stackalloc Vector<byte>[Others.Length + 1];
        byte* mask = (byte*)(inputs + MaskPlace);
        for (int lane = checks % 2; lane < Size / size; lane += lane % 3 + 2)
            mask[lane * size + size - 1] = 2;
        Compile(method)(inputs, outputs);
        int wrong = 0;
        for (int i = 0; i < Others.Length * Size; i++)
        {
            Vector<byte> source = mask[i % Size | size - 1] != 0 ? outputs[Others.Length] : inputs[Others[i / Size]];
            wrong |= ((byte*)outputs)[i] == source[i % Size] ? 0 : 1 << i / Size;
        }
        Check(wrong == 0 ? null : method.ToString(), wrong, 0);
    }

    static void AllSelections()
    {
        foreach (MethodInfo method in typeof(Sve).GetMethods().Where(method => Merged.Contains(method.Name)))
            Selections(method);
    }

    static void Main(string[] arguments)
    {
        Vector<byte> lanes = Random(2);
        Check("across a helper", Bits(AcrossHelper(lanes)), Above(lanes, 0));
        for (int round = 0; round < 4; round++)
            Flow(round);
        if (arguments is not ["flow"])
            AllSelections();
        Console.WriteLine(checks + " checks");
    }
}
