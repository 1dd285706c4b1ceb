// IL that the C# compiler never writes.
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
