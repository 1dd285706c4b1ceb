// A method so large that the optimizer packs it twice, with every kind of handler, loops, and a switch.
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

const int Rounds = 1200;
const short Sum = 0, Counter = 1;

Func<int, int> large = Emit.Method<Func<int, int>>(il =>
{
    il.DeclareLocal(typeof(int));
    il.DeclareLocal(typeof(int));
    for (int round = 0; round < Rounds; round++)
    {
        WriteLoop(il, round);
        WriteSwitch(il, round);
        WriteHandlers(il, round);
    }
    il.Write(Ldloc, Sum, Ret);
});
Show(large(1));
Show(large(700));
Show(large(Rounds + 5));

static void WriteStep(ILGenerator il, int salt) => il.Write(Ldloc, Sum, Ldc_I4, 31, Mul, Ldarg_0, Ldc_I4, salt, Xor, Add, Stloc, Sum);

static void WriteLoop(ILGenerator il, int round)
{
    Label again = il.DefineLabel();
    il.Write(Ldc_I4_0, Stloc, Counter, again);
    WriteStep(il, round);
    il.Write(Ldloc, Counter, Ldc_I4_1, Add, Dup, Stloc, Counter, Ldarg_0, Ldc_I4_7, And, Blt, again);
}

static void WriteSwitch(ILGenerator il, int round)
{
    Label[] cases = [il.DefineLabel(), il.DefineLabel(), il.DefineLabel()];
    il.Write(Ldloc, Sum, Ldc_I4_3, And, Switch, cases);
    foreach (Label place in cases)
    {
        WriteStep(il, round++);
        il.Write(place);
    }
}

// The division throws in the round that the argument names.
static void WriteHandlers(ILGenerator il, int round)
{
    il.BeginExceptionBlock();
    il.Write(Ldloc, Sum, Dup, Ldc_I4_S, (byte)100, Ldarg_0, Ldc_I4, round, Sub, Div, Add, Xor, Ldloc, Sum, Add, Stloc, Sum);
    il.BeginExceptFilterBlock();
    il.Write(Pop, Ldarg_0, Ldc_I4_1, And);
    il.BeginCatchBlock(null);
    il.Write(Pop);
    WriteStep(il, -1);
    il.BeginCatchBlock(typeof(DivideByZeroException));
    il.Write(Pop);
    WriteStep(il, -2);
    il.BeginFinallyBlock();
    WriteStep(il, -3);
    il.EndExceptionBlock();
}
