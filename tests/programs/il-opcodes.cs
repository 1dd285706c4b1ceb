// IL that the C# compiler never writes.
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;
using static Emit;

Try(() => Run<double>(Ldc_R8, 1.0, Ldc_R8, 0.0, Div, Ckfinite));
Try(() => Run<float>(Ldc_R4, 1.5f, Ckfinite));
Try(() => Run<double>(Ldc_R4, 0.1f, Ldc_R8, 0.1, Add));
Try(() => Run<double>(Ldc_I4_M1, Conv_R_Un));
Try(() => Run<nint>(Ldc_I4_M1, Ldc_I8, 1L << 40, Conv_I, Add));
Try(() => Run<sbyte>(Ldc_I4, 0x1FE));
Try(() => Run<int>(Ldc_I4_M1, Conv_Ovf_I4_Un));
Try(() => Run<int>(Ldc_R8, double.NaN, Ldc_R8, 1.0, Clt_Un));
Try(() => Run<int>(Sizeof, typeof((byte, long, string))));
Try(() => Run<long>(Ldc_I4, 16, Localloc, Dup, Ldc_I4, 0x1AB, Ldc_I4, 11, Initblk, Ldc_I4_5, Add, Unaligned, (byte)1, OpCodes.Volatile, Ldind_I8));
Try(() => Run<int>(Ldc_I4_7, Box, typeof(int), Dup, Unbox, typeof(int), Ldc_I4_8, Stind_I4, Unbox_Any, typeof(int)));
Try(() => Run<string>(Ldc_I4_1, Newarr, typeof(string), Dup, Ldc_I4_0, Readonly, Ldelema, typeof(object), Pop, Callvirt, typeof(object).GetMethod("ToString")));
Show(Method<Func<int, int, int>>(il => il.Write(Jmp, typeof(Math).GetMethod("Max", [typeof(int), typeof(int)])))(3, 9));
Show(Method<Func<string, string, string>>(il => il.Write(Ldarga, (short)0, Ldarga, (short)1, Cpobj, typeof(string), Ldarg_0, Ret))("a", "b"));
Show(Method<Func<byte, int>>(il => il.Write(Ldc_I4, 0x345, Starg, (short)0, Ldarg_0, Ret))(0));
Show(Method<Func<long, long>>(il => il.Write(Ldarga_S, (byte)0, Mkrefany, typeof(long), Refanyval, typeof(long), Ldind_I8, Ret))(77));
Try(() => Method<Func<long, int>>(il => il.Write(Ldarga_S, (byte)0, Mkrefany, typeof(long), Refanyval, typeof(int), Ldind_I4, Ret))(77));

// An int32 of -1 meets a native int, first as an argument and then as a constant.
foreach (OpCode operation in new[] { Div_Un, Rem_Un, Clt_Un, Cgt_Un, Ceq, Beq, Bne_Un, Blt_Un, Bge_Un })
{
    foreach (OpCode narrow in new[] { Ldarg_1, Ldc_I4_M1 })
    {
        var mixed = Method<Func<long, int, long>>(il =>
        {
            Label taken = il.DefineLabel();
            il.Write(Ldarg_0, Conv_I, narrow);
            if (operation.FlowControl == FlowControl.Cond_Branch)
                il.Write(operation, taken, Ldc_I8, 0L, Ret, taken, Ldc_I8, 1L, Ret);
            else
                il.Write(operation, Conv_I8, Ret);
        });
        Console.WriteLine($"{operation} {narrow} -> {mixed(-1, -1)} {mixed(uint.MaxValue, -1)}");
    }
}

// A loop with two entries, which carries its sum on the evaluation stack.
var tangled = Method<Func<int, int>>(il =>
{
    Label add = il.DefineLabel(), triple = il.DefineLabel();
    il.Write(Ldc_I4_1, Ldarg_0, Ldc_I4_1, And, Switch, new[] { add, triple }, add, Ldarg_0, Add, triple, Ldc_I4_3, Mul,
        Ldarg_0, Ldc_I4_1, Sub, Dup, Starg_S, (byte)0, Brtrue, add, Ret);
});
Show((tangled(4), tangled(5), tangled(200_001)));

var faulting = Method<Action<int[], int>>(il =>
{
    il.BeginExceptionBlock();
    il.Write(Ldarg_0, Ldc_I4_0, Ldc_I4_8, Ldarg_1, Div, Stelem_I4);
    il.BeginFaultBlock();
    il.Write(Ldarg_0, Ldc_I4_0, Ldc_I4_M1, Stelem_I4);
    il.EndExceptionBlock();
    il.Write(Ret);
});
int[] cell = [0];
Show((Outcome(() => { faulting(cell, 2); return ""; }), cell[0], Outcome(() => { faulting(cell, 0); return ""; }), cell[0]));
Try(() => Run<int>(Ldstr, "not an exception", Throw));

// An array of rank one that is not a vector by its type, with and without a lower bound.
Type rankOne = typeof(long).MakeArrayType(1);
Type[] bounds = [typeof(int), typeof(int)];
foreach (var (lowest, index) in new[] { (0, 0), (0, 2), (0, 3), (0, -1), (-7, -5), (-7, -4), (4, 3) })
    Try(() => SetAndGet(lowest, index), $"[{lowest}...][{index}]");

object SetAndGet(int lowest, int index) =>
    Run<long>(Ldc_I4, lowest, Ldc_I4_3, Newobj, rankOne.GetConstructor(bounds), Dup, Ldc_I4, index, Ldc_I8, 1L << 40,
        Call, rankOne.GetMethod("Set"), Ldc_I4, index, Call, rankOne.GetMethod("Get"));

// Finally handlers whose very first instruction opens a try.
var nested = Method<Action<List<string>, int>>(il =>
{
    void Note(string step) => il.Write(Ldarg_0, Ldstr, step, Call, typeof(List<string>).GetMethod("Add"));
    il.BeginExceptionBlock();
    il.Write(Ldc_I4_1, Ldarg_1, Div, Pop);
    il.BeginFinallyBlock();
    il.BeginExceptionBlock();
    Note("outer");
    il.BeginFinallyBlock();
    il.BeginExceptionBlock();
    Note("inner");
    il.Write(Ldnull, Throw);
    il.BeginCatchBlock(typeof(Exception));
    Note("caught");
    for (int depth = 0; depth < 3; depth++)
        il.EndExceptionBlock();
    il.Write(Ret);
});
List<string> steps = [];
Try(() => nested(steps, 1));
Try(() => nested(steps, 0));
Show(string.Join(" ", steps));

// A struct's virtual method, by callvirt on a pointer.
Show(Method<Func<int, string>>(il => il.Write(Ldarga_S, (byte)0, Callvirt, typeof(int).GetMethod("ToString", []), Ret))(41));

// The frame stays if a tail call may be passing memory from localloc.
Try(() => Run<long>(Ldc_I4, 64, Localloc, Dup, Ldc_I8, 77L, Stind_I8, Tailcall, Call, typeof(Callee).GetMethod("ReadLater")));

// A final method that took over a slot by a MethodImpl does not close that slot.
var module = AssemblyBuilder.DefineDynamicAssembly(new("Overrides"), AssemblyBuilderAccess.Run).DefineDynamicModule("Overrides");
Type middle = Overriding("Middle", typeof(object)), last = Overriding("Last", middle);
Try(() => Run<string>(Newobj, last.GetConstructor([]), Call, typeof(Check).GetMethod("Opaque").MakeGenericMethod(middle),
    Callvirt, typeof(object).GetMethod("ToString")), "Last as Middle");

// A public class that lies very deep.
List<TypeBuilder> shells = [module.DefineType("Shell", TypeAttributes.Public)];
while (shells.Count < 300)
    shells.Add(shells[^1].DefineNestedType("S", TypeAttributes.NestedPublic));
var innermost = shells[^1].DefineDefaultConstructor(MethodAttributes.Public);
shells[0].DefineMethod("Make", MethodAttributes.Public | MethodAttributes.Static, typeof(object), []).GetILGenerator().Write(Newobj, innermost, Ret);
Try(() => shells.ConvertAll(shell => shell.CreateType())[0].GetMethod("Make").Invoke(null, null).GetType().FullName.Length, "deep name");

Type Overriding(string name, Type parent)
{
    var type = module.DefineType(name, TypeAttributes.Public, parent);
    var method = type.DefineMethod("Name", MethodAttributes.Public | MethodAttributes.Virtual | MethodAttributes.NewSlot | MethodAttributes.Final, typeof(string), []);
    method.GetILGenerator().Write(Ldstr, name, Ret);
    type.DefineMethodOverride(method, typeof(object).GetMethod("ToString"));
    return type.CreateType();
}

static class Callee
{
    [MethodImpl(NoInlining)]
    public static long ReadLater(nint address)
    {
        Span<byte> scribble = stackalloc byte[512];
        scribble.Fill(0xCD);
        return Marshal.ReadInt64(address);
    }
}
