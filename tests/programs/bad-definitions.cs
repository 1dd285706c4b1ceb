// Definitions that compile, or can be emitted, but do not load.
using System.Reflection;
using System.Reflection.Emit;

Try(() => MakeOnLoose());
Try(() => new OnOrdered());

var module = AssemblyBuilder.DefineDynamicAssembly(new("Bad"), AssemblyBuilderAccess.Run).DefineDynamicModule("Bad");
var twice = module.DefineType("OverridesTwice", TypeAttributes.Public);
foreach (string name in new[] { "First", "Second" })
{
    var method = twice.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Virtual, typeof(string), []);
    method.GetILGenerator().Write(OpCodes.Ldstr, name, OpCodes.Ret);
    twice.DefineMethodOverride(method, typeof(object).GetMethod("ToString"));
}
Try(() => twice.CreateType());

[MethodImpl(NoInlining)]
static object MakeOnLoose() => new OnLoose();

class Loose { }
[StructLayout(LayoutKind.Sequential)] class OnLoose : Loose { }
[StructLayout(LayoutKind.Sequential)] class Ordered { }
[StructLayout(LayoutKind.Sequential)] class OnOrdered : Ordered { }
