// The runtime calls constructors itself, so it refuses one whose signature is not what it would call.
// stock: it refuses the whole type, with other exceptions.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static System.Reflection.Emit.OpCodes;

const MethodAttributes Instance = MethodAttributes.Public, Static = Instance | MethodAttributes.Static;
Type large = typeof((long, long, long, long, long, long));

Initialize("plain", With(".cctor", Static));
Initialize("with a parameter", With(".cctor", Static, parameter: typeof(string)));
Initialize("with a result", With(".cctor", Static, result: large));
Initialize("generic", With(".cctor", Static, isGeneric: true));
Construct("plain", With(".ctor", Instance));
Construct("with a result", With(".ctor", Instance, result: large));
Construct("generic", With(".ctor", Instance, isGeneric: true));
Construct("static", With(".ctor", Static));

static void Initialize(string label, Type type) =>
    Report($"class constructor, {label}", () => RuntimeHelpers.RunClassConstructor(type.TypeHandle));

static void Construct(string label, Type type) => Report($"constructor, {label}", () => Activator.CreateInstance(type));

static void Report(string label, Action action)
{
    try
    {
        action();
        Console.WriteLine($"{label}: ran");
    }
    catch (Exception error)
    {
        Console.WriteLine($"{label}: {error.GetBaseException().GetType().Name}: {error.GetBaseException().Message}");
    }
}

// A struct, since a class would be given a constructor besides.
static Type With(string name, MethodAttributes attributes, Type result = null, Type parameter = null, bool isGeneric = false)
{
    ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("odd"), AssemblyBuilderAccess.Run).DefineDynamicModule("odd");
    TypeBuilder type = module.DefineType("Odd", TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
    MethodBuilder method = type.DefineMethod(name, attributes, result, parameter == null ? [] : [parameter]);
    if (isGeneric)
        method.DefineGenericParameters("T");
    ILGenerator il = method.GetILGenerator();
    if (result != null)
        il.Write(Ldloc, (short)il.DeclareLocal(result).LocalIndex);
    il.Write(Ret);
    return type.CreateType();
}
