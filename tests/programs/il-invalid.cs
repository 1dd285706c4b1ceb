// Malformed IL is an exception at the call, every time, and harms nothing else.
// stock: it does not reject all of these, and never returns from one. ECMA-335 III.1.7 is the oracle.
using static System.Reflection.Emit.OpCodes;
using static Emit;

Try(() => Run<int>());
Try(() => Run<int>(Ldc_I4_1, Add));
Try(() => Run<int>(Ldc_I4_1, Ldc_I4_2));
Try(() => Run<int>(Pop, Ldc_I4_1));
Try(() => Run<int>(Ldloc_3));
Try(() => Run<int>(Ldarg_S, (byte)9));
Try(() => Run<int>(Br, 1000, Ldc_I4_1));
Try(() => Run<int>(Br_S, (byte)1, Ldc_I4, 0x17171717));
Try(() => Run<int>(Rethrow));
Try(() => Run<int>(Endfinally));
Try(() => Run<int>(Tailcall, Ldc_I4_1));
Try(() => Run<int>(Ldc_I4_1, Ldc_I4_8, Localloc, Pop));
Try(() => Run<object>(Ldc_I4_1, Newarr, typeof(void)));
Try(() => Run<int>(Sizeof, typeof(Nullable<>)));
Try(() => Run<int>(Ldc_I4_5, Ret, Ldloc_3));
Try(() => Run<object>(Constrained, typeof(System.Threading.SpinWait), Callvirt, typeof(object).GetMethod("ToString")));
var runsOffTheEnd = Method<Action>(il => il.Write(Nop));
Try(() => runsOffTheEnd());
Try(() => runsOffTheEnd());
var unevenJoin = Method<Func<int, int>>(il =>
{
    var join = il.DefineLabel();
    il.Write(Ldc_I4_1, Ldarg_0, Brtrue, join, Ldc_I4_2, join, Ret);
});
Try(() => unevenJoin(1));
Try(() => Run<int>(Ldc_I4_6, Ldc_I4_7, Mul));
