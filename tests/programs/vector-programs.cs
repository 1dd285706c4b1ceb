// Seeded random loops over more vectors than there are registers give what the same steps give on each lane.
// They are rich in logic and rotations, which optimized code merges into fewer instructions.
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

const int Programs = 12, Variables = 28, Statements = 40, Trips = 3;
var random = new Random(7);
foreach (Type family in new[] { typeof(Vector128), typeof(Vector256), typeof(Vector512) })
{
    var width = new Width(family);
    Console.WriteLine($"{family.Name}: {Enumerable.Range(0, Programs).Count(_ => Agrees(width))} agree");
}

bool Agrees(Width width)
{
    Statement[] body = new Statement[Statements];
    foreach (ref Statement statement in body.AsSpan())
        statement = new(random.Next(Variables), Invent(random.Next(1, 4), random.Next(Variables)));
    int[] found = new int[Variables * width.Lanes];
    foreach (ref int lane in found.AsSpan())
        lane = random.Next(4) == 0 ? int.MaxValue + random.Next(3) : (int)random.NextInt64();
    int[] expected = [.. found];
    Compile(width, body)(found, Trips);
    for (int lane = 0; lane < width.Lanes; lane++)
    {
        for (int trip = 0; trip < Trips; trip++)
        {
            foreach ((int target, Node value) in body)
                expected[target * width.Lanes + lane] += value.Evaluate(index => expected[index * width.Lanes + lane]);
        }
    }
    return found.SequenceEqual(expected);
}

// The leaves of one expression are neighbours, so that they often repeat.
Node Invent(int depth, int first)
{
    if (depth == 0 && random.Next(12) == 0)
        return new Constant(random.Next(-1, 3));
    if (depth == 0)
        return new Variable((first + random.Next(4)) % Variables);
    if (random.Next(8) == 0)
        return new Rotation(Invent(0, first), random.Next(1, 32), random.Next(4) == 0 ? random.Next(32) : 0);
    Operation operation = Operation.All[random.Next(random.Next(3) == 0 ? Operation.All.Length : Operation.Bitwise)];
    Node[] inputs = [.. Enumerable.Range(0, operation.Inputs).Select(_ => Invent(random.Next(depth), first))];
    return new Call(operation, inputs);
}

static Action<int[], int> Compile(Width width, Statement[] body)
{
    var method = new DynamicMethod("Loop", null, [typeof(int[]), typeof(int)], typeof(Width));
    ILGenerator il = method.GetILGenerator();
    for (int index = 0; index < Variables; index++)
    {
        il.DeclareLocal(width.Vector);
        EmitAddress(index);
        il.Emit(OpCodes.Ldobj, width.Vector);
        il.Emit(OpCodes.Stloc, (short)index);
    }
    Label top = il.DefineLabel();
    il.MarkLabel(top);
    foreach ((int target, Node value) in body)
    {
        il.Emit(OpCodes.Ldloc, (short)target);
        value.Emit(il, width);
        il.Emit(OpCodes.Call, width.Find("Add", 2));
        il.Emit(OpCodes.Stloc, (short)target);
    }
    il.Emit(OpCodes.Ldarg_1);
    il.Emit(OpCodes.Ldc_I4_1);
    il.Emit(OpCodes.Sub);
    il.Emit(OpCodes.Dup);
    il.Emit(OpCodes.Starg_S, (byte)1);
    il.Emit(OpCodes.Brtrue, top);
    for (int index = 0; index < Variables; index++)
    {
        EmitAddress(index);
        il.Emit(OpCodes.Ldloc, (short)index);
        il.Emit(OpCodes.Stobj, width.Vector);
    }
    il.Emit(OpCodes.Ret);
    return method.CreateDelegate<Action<int[], int>>();

    void EmitAddress(int index)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, index * width.Lanes);
        il.Emit(OpCodes.Ldelema, typeof(int));
    }
}

sealed class Width(Type family)
{
    readonly ILookup<string, MethodInfo> named = family.GetMethods().ToLookup(method => method.Name);
    readonly Dictionary<string, MethodInfo> found = [];

    public Type Vector { get; } = family.Assembly.GetType($"{family.FullName}`1").MakeGenericType(typeof(int));

    public int Lanes => RuntimeHelpers.SizeOf(Vector.TypeHandle) / sizeof(int);

    // The overload for int that takes that many vectors, and then that many integers.
    public MethodInfo Find(string name, int vectors, int integers = 0)
    {
        Type[] wanted = [.. Enumerable.Repeat(Vector, vectors), .. Enumerable.Repeat(typeof(int), integers)];
        return found[name] = found.GetValueOrDefault(name) ?? named[name]
            .Select(method => method.IsGenericMethod ? method.MakeGenericMethod(typeof(int)) : method)
            .First(method => method.GetParameters().Select(parameter => parameter.ParameterType).SequenceEqual(wanted));
    }
}

record Operation(string Name, int Inputs, Func<int[], int> Model)
{
    public const int Bitwise = 6; // how many of the first are

    public static readonly Operation[] All =
    [
        new("BitwiseAnd", 2, x => x[0] & x[1]),
        new("BitwiseOr", 2, x => x[0] | x[1]),
        new("Xor", 2, x => x[0] ^ x[1]),
        new("AndNot", 2, x => x[0] & ~x[1]),
        new("OnesComplement", 1, x => ~x[0]),
        new("ConditionalSelect", 3, x => (x[0] & x[1]) | (~x[0] & x[2])),
        new("Multiply", 2, x => x[0] * x[1]),
        new("Max", 2, x => Math.Max(x[0], x[1])),
        new("GreaterThan", 2, x => x[0] > x[1] ? -1 : 0),
        new("Equals", 2, x => x[0] == x[1] ? -1 : 0),
        new("AddSaturate", 2, x => int.CreateSaturating((long)x[0] + x[1])),
        new("SubtractSaturate", 2, x => int.CreateSaturating((long)x[0] - x[1])),
    ];
}

record struct Statement(int Target, Node Addend);

abstract class Node
{
    public abstract int Evaluate(Func<int, int> variable);

    public abstract void Emit(ILGenerator il, Width width);
}

sealed class Variable(int index) : Node
{
    public override int Evaluate(Func<int, int> variable) => variable(index);

    public override void Emit(ILGenerator il, Width width) => il.Emit(OpCodes.Ldloc, (short)index);
}

sealed class Constant(int value) : Node
{
    public override int Evaluate(Func<int, int> variable) => value;

    public override void Emit(ILGenerator il, Width width)
    {
        il.Emit(OpCodes.Ldc_I4, value);
        il.Emit(OpCodes.Call, width.Find("Create", 0, 1));
    }
}

// With a slip, the two shifts only look like one.
sealed class Rotation(Node input, int count, int slip) : Node
{
    public override int Evaluate(Func<int, int> variable) =>
        input.Evaluate(variable) << count | input.Evaluate(variable) >>> (slip - count);

    public override void Emit(ILGenerator il, Width width)
    {
        foreach ((string name, int bits) in new[] { ("ShiftLeft", count), ("ShiftRightLogical", slip - count) })
        {
            input.Emit(il, width);
            il.Emit(OpCodes.Ldc_I4, bits);
            il.Emit(OpCodes.Call, width.Find(name, 1, 1));
        }
        il.Emit(OpCodes.Call, width.Find("BitwiseOr", 2));
    }
}

sealed class Call(Operation operation, Node[] inputs) : Node
{
    public override int Evaluate(Func<int, int> variable) =>
        operation.Model(Array.ConvertAll(inputs, input => input.Evaluate(variable)));

    public override void Emit(ILGenerator il, Width width)
    {
        foreach (Node input in inputs)
            input.Emit(il, width);
        il.Emit(OpCodes.Call, width.Find(operation.Name, inputs.Length));
    }
}
