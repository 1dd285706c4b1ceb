// Classes with so many interfaces that they are found through an index: each call must reach the right implementation.
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

const int Count = 1100;
const MethodAttributes Virtual = MethodAttributes.Public | MethodAttributes.Virtual;
const TypeAttributes Interface = TypeAttributes.Public | TypeAttributes.Interface | TypeAttributes.Abstract;

var assembly = new PersistedAssemblyBuilder(new AssemblyName("many"), typeof(object).Assembly);
ModuleBuilder module = assembly.DefineDynamicModule("many");
List<TypeBuilder> types = [];

// The messages share their name: half differ by namespace, and half by the class around them.
TypeBuilder crowd = Define("Crowd");
Type[] messages = [.. Enumerable.Range(0, Count).Select(index => index % 2 == 0 ? Define($"Space{index}.Message") : Nest(Nest(crowd, $"Outer{index}"), "Message"))];
Type[] urgent = [.. messages.Select((message, index) => Define($"Urgent{index}", message))];

TypeBuilder handle = Define("IHandle", attributes: Interface);
GenericTypeParameterBuilder handled = handle.DefineGenericParameters("T")[0];
handled.SetGenericParameterAttributes(GenericParameterAttributes.Contravariant);
MethodBuilder declared = handle.DefineMethod("Handle", Virtual | MethodAttributes.Abstract, typeof(int), [handled]);
MethodInfo Handle(Type message) => TypeBuilder.GetMethod(handle.MakeGenericType(message), declared);

// Its last interface depends on its argument.
TypeBuilder generic = Define("Generic");
Type last = generic.DefineGenericParameters("T")[0];
ConstructorBuilder genericConstructor = generic.DefineDefaultConstructor(MethodAttributes.Public);
Type exactGeneric = generic.MakeGenericType(messages[^1]);
TypeBuilder relisting = Derive("Relisting");
TypeBuilder lazy = Define("Lazy", attributes: TypeAttributes.Public | TypeAttributes.Abstract);
TypeBuilder late = Define("Late", lazy);
TypeBuilder defaults = Define("Defaults");
TypeBuilder user = Define("User");
ILGenerator exactCalls = Begin("Exact"), variantCalls = Begin("Variant"), jobCalls = Begin("Jobs");

for (int index = 0; index < Count; index++)
{
    Type message = index < Count - 1 ? messages[index] : last;
    generic.AddInterfaceImplementation(handle.MakeGenericType(message));
    Returning(generic, "Handle", [message], index);
    if (index % 2 == 0)
        generic.DefineMethodOverride(Returning(generic, "Explicit", [message], -index), Handle(message));
    // A new method counts only for an interface that its class lists again.
    Returning(relisting, "Handle", [messages[index]], 2 * index, MethodAttributes.NewSlot);
    if (index % 3 == 0)
        relisting.AddInterfaceImplementation(handle.MakeGenericType(messages[index]));
    lazy.AddInterfaceImplementation(handle.MakeGenericType(messages[index]));
    Returning(late, "Handle", [messages[index]], 3 * index);
    Record(exactCalls, index, Handle(messages[index]));
    Record(variantCalls, index, Handle(urgent[index]));

    TypeBuilder job = Define($"Space{index}.IJob", attributes: Interface);
    MethodBuilder run = Returning(job, "Run", [], index);
    defaults.AddInterfaceImplementation(job);
    if (index % 2 == 0)
    {
        TypeBuilder better = Define($"Space{index}.IBetterJob", attributes: Interface);
        better.AddInterfaceImplementation(job);
        better.DefineMethodOverride(Returning(better, "Run", [], -index, MethodAttributes.Final), run);
        defaults.AddInterfaceImplementation(better);
    }
    Record(jobCalls, index, run);
}
Array.ForEach([exactCalls, variantCalls, jobCalls], calls => calls.Emit(Ret));
types.ForEach(type => type.CreateType());

var file = new MemoryStream();
assembly.Save(file);
Assembly loaded = Assembly.Load(file.ToArray());
Type closed = loaded.GetType("Generic").MakeGenericType(loaded.GetType($"Crowd+Outer{Count - 1}+Message", throwOnError: true));
int Signed(int index) => index % 2 == 0 ? -index : index;
Check("exact", closed, "Exact", Signed);
Check("variant", closed, "Variant", Signed);
Check("listed again", loaded.GetType("Relisting"), "Exact", index => index % 3 == 0 ? 2 * index : Signed(index));
Check("defaults", loaded.GetType("Defaults"), "Jobs", Signed);
Check("left to a subclass", loaded.GetType("Late"), "Exact", index => 3 * index);

Type Handler(string message) => loaded.GetType("IHandle").MakeGenericType(loaded.GetType(message));
Console.WriteLine($"casts: {string.Join(' ', new[] { "Space0.Message", "Urgent7", "Crowd" }.Select(name => closed.IsAssignableTo(Handler(name))))}");
Console.WriteLine($"nested: {Enumerable.Range(0, Count).Count(index => loaded.GetType($"Crowd+Outer{index}")?.Name == $"Outer{index}")} are found");

TypeBuilder Define(string name, Type parent = null, TypeAttributes attributes = TypeAttributes.Public)
{
    types.Add(module.DefineType(name, attributes, parent));
    return types[^1];
}

TypeBuilder Nest(TypeBuilder outer, string name)
{
    types.Add(outer.DefineNestedType(name, TypeAttributes.NestedPublic));
    return types[^1];
}

TypeBuilder Derive(string name)
{
    TypeBuilder derived = Define(name, exactGeneric);
    derived.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, []).GetILGenerator()
        .Write(Ldarg_0, Call, TypeBuilder.GetConstructor(exactGeneric, genericConstructor), Ret);
    return derived;
}

ILGenerator Begin(string name) =>
    user.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static, null, [typeof(object), typeof(int[])]).GetILGenerator();

MethodBuilder Returning(TypeBuilder owner, string name, Type[] parameters, int result, MethodAttributes more = 0)
{
    MethodBuilder method = owner.DefineMethod(name, Virtual | more, typeof(int), parameters);
    method.GetILGenerator().Write(Ldc_I4, result, Ret);
    return method;
}

void Record(ILGenerator calls, int index, MethodInfo method) =>
    calls.Write([Ldarg_1, Ldc_I4, index, Ldarg_0, Castclass, method.DeclaringType, .. method.Name == "Run" ? [] : new object[] { Ldnull }, Callvirt, method, Stelem_I4]);

void Check(string name, Type type, string caller, Func<int, int> expected)
{
    int[] results = new int[Count];
    loaded.GetType("User").GetMethod(caller).Invoke(null, [Activator.CreateInstance(type), results]);
    Console.WriteLine($"{name}: {Enumerable.Range(0, Count).Count(index => results[index] == expected(index))} are right");
}
