// Types with so many members that they are found through an index: each call must reach the overload that it names.
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

const int Count = 1100;
const MethodAttributes Virtual = MethodAttributes.Public | MethodAttributes.Virtual;

Type argument = typeof(Dictionary<string, int[,]>);
Type[] markers = [];

// In an earlier version, the derived class declared every overload. A caller that was built then still names it.
TypeBuilder earlier = BeginModule(AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("wide"), AssemblyBuilderAccess.Run)).DefineType("Overriding");
for (int index = 0; index < Count; index++)
    Returning(earlier, "Take", index, argument, 0);
MethodInfo[] earlierMethods = [.. earlier.CreateType().GetMethods().Where(method => method.Name == "Take").OrderBy(method => method.MetadataToken)];

var assembly = new PersistedAssemblyBuilder(new AssemblyName("wide"), typeof(object).Assembly);
ModuleBuilder module = BeginModule(assembly);

TypeBuilder contract = module.DefineType("IWide", TypeAttributes.Public | TypeAttributes.Interface | TypeAttributes.Abstract);
Type ofContract = contract.DefineGenericParameters("T")[0];
TypeBuilder first = module.DefineType("Wide", TypeAttributes.Public);
Type ofFirst = first.DefineGenericParameters("U", "T")[1];
first.AddInterfaceImplementation(contract.MakeGenericType(ofFirst));
ConstructorBuilder firstConstructor = first.DefineDefaultConstructor(MethodAttributes.Public);

// The derived classes spell out what their base and their interface call T.
Type exactContract = contract.MakeGenericType(argument);
Type exactFirst = first.MakeGenericType(typeof(int), argument);
TypeBuilder second = module.DefineType("Overriding", TypeAttributes.Public, exactFirst);
TypeBuilder third = module.DefineType("Explicit", TypeAttributes.Public, exactFirst, [exactContract]);
TypeBuilder many = module.DefineType("Many", TypeAttributes.Public);
TypeBuilder user = module.DefineType("User", TypeAttributes.Public);
ILGenerator calls = Begin("Calls");
ILGenerator fields = Begin("Fields");
ILGenerator singles = Begin("Singles");
ILGenerator inherited = Begin("Inherited");

for (int index = 0; index < Count; index++)
{
    MethodInfo declared = TypeBuilder.GetMethod(exactContract,
        contract.DefineMethod("Take", Virtual | MethodAttributes.Abstract, typeof(int), Parameters(index, ofContract)));
    Returning(first, "Take", index, ofFirst, index);
    if (index % 3 == 0)
        Returning(second, "Take", index, argument, -index);
    third.DefineMethodOverride(Returning(third, $"Take{index}", index, argument, 2 * index), declared);
    calls.Write(Ldarg_1, Ldc_I4, index, Ldarg_0, Castclass, exactContract, Ldnull, Ldnull, Callvirt, declared, Stelem_I4);
    inherited.Write(Ldarg_1, Ldc_I4, index, Ldarg_0, Castclass, second, Ldnull, Ldnull, Call, earlierMethods[index], Stelem_I4);
    FieldBuilder field = first.DefineField($"field{index}", typeof(int), FieldAttributes.Public);
    fields.Write(Ldarg_0, Castclass, exactFirst, Ldc_I4, index, Stfld, TypeBuilder.GetField(exactFirst, field));
    // Interfaces of one name, in two namespaces.
    TypeBuilder single = module.DefineType($"Space{index % 2}.I{index / 2}", TypeAttributes.Interface | TypeAttributes.Abstract);
    declared = single.DefineMethod($"Take{index}", Virtual | MethodAttributes.Abstract, typeof(int), Parameters(index, argument));
    many.AddInterfaceImplementation(single.CreateType());
    Returning(many, $"Take{index}", index, argument, 3 * index);
    singles.Write(Ldarg_1, Ldc_I4, index, Ldarg_0, Castclass, single, Ldnull, Ldnull, Callvirt, declared, Stelem_I4);
}
Array.ForEach([singles, calls, fields, inherited], code => code.Emit(Ret));
foreach (TypeBuilder derived in new[] { second, third })
    derived.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, []).GetILGenerator()
        .Write(Ldarg_0, Call, TypeBuilder.GetConstructor(exactFirst, firstConstructor), Ret);
Array.ForEach([contract, first, second, third, many, user], type => type.CreateType());

var file = new MemoryStream();
assembly.Save(file);
Assembly loaded = Assembly.Load(file.ToArray());
Type wide = loaded.GetType("Wide").MakeGenericType(typeof(int), argument);
Check("by name", wide, index => index);
Check("overridden", loaded.GetType("Overriding"), index => index % 3 == 0 ? -index : index);
Check("through the derived class", loaded.GetType("Overriding"), index => index % 3 == 0 ? -index : index, "Inherited");
Check("explicit", loaded.GetType("Explicit"), index => 2 * index);
Check("many interfaces", loaded.GetType("Many"), index => 3 * index, "Singles");

object holder = Activator.CreateInstance(wide);
Invoke("Fields", holder);
Console.WriteLine($"fields: {wide.GetFields().Count(field => field.Name == $"field{field.GetValue(holder)}")} are right");

ModuleBuilder BeginModule(AssemblyBuilder owner)
{
    ModuleBuilder begun = owner.DefineDynamicModule("wide");
    markers = [.. Enumerable.Range(0, Count / 4).Select(index => begun.DefineType($"Marker{index}", TypeAttributes.Public).CreateType())];
    return begun;
}

ILGenerator Begin(string name) =>
    user.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static, null, [typeof(object), typeof(int[])]).GetILGenerator();

// Neighbours name the same types, and differ only in what is built from them.
Type[] Parameters(int index, Type parameter) =>
[
    markers[index / 4],
    (index % 4) switch
    {
        0 => parameter,
        1 => parameter.MakeArrayType(),
        2 => parameter.MakeArrayType(2),
        _ => typeof(List<>).MakeGenericType(parameter),
    },
];

MethodBuilder Returning(TypeBuilder owner, string name, int index, Type parameter, int result)
{
    MethodBuilder method = owner.DefineMethod(name, Virtual, typeof(int), Parameters(index, parameter));
    method.GetILGenerator().Write(Ldc_I4, result, Ret);
    return method;
}

int[] Invoke(string name, object target)
{
    int[] results = new int[Count];
    loaded.GetType("User").GetMethod(name).Invoke(null, [target, results]);
    return results;
}

void Check(string name, Type type, Func<int, int> expected, string caller = "Calls")
{
    int[] results = Invoke(caller, Activator.CreateInstance(type));
    Console.WriteLine($"{name}: {Enumerable.Range(0, Count).Count(index => results[index] == expected(index))} are right");
}
