// Each limit of src/base/limits.h: what is just inside works, and what is past it gets an error that gives the limit.
// stock: the limits are claret's own, and it overflows its stack on some of these.
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;
using static System.Reflection.Emit.OpCodes;

Limit("signature", 256, depth => Load(Chain(1, fieldDepth: depth)).GetFields()[0].FieldType);
Limit("generic arguments", 2048, depth => Wrap(depth, type => typeof(List<>).MakeGenericType(type)));
Limit("element types", 2048, depth => Wrap(depth, type => type.MakePointerType()).ToString());
Limit("generic recursion", 2048, depth => Recurse<int>(depth));
Limit("parameters of a type", 65535, count => Load(Chain(1, parameters: count)));
Limit("parameters of a method", 65535, count => Load(Chain(1, methodParameters: count)).GetMethod("Generic").GetGenericArguments());
Limit("interfaces", 65535, count => Load(Implementing(count)).GetInterfaces());
Limit("boxed values", 256, Boxes);
Limit("forwarders", 64, count => Forwarded(count, isRing: false));
Limit("bases", 512, depth => Load(Chain(depth, inherits: true)));
Limit("nested classes", 1024, depth => Load(Chain(depth + 1, nests: true)));
Limit("nested clauses", 8192, depth => Clauses(depth, nests: true));
Limit("catches of one try", 8192, depth => Clauses(depth, nests: false));
Limit("IL", 16 << 20, Code);
Limit("parameters of an attribute", 1024, WideAttribute);
Try(() => Load(Chain(2, inherits: true, isRing: true)));
Try(() => Load(Chain(2, nests: true, isRing: true)));
Try(() => Forwarded(2, isRing: true));
Try(() => typeof(object[]).IsAssignableFrom(ConstrainedInCycles().MakeArrayType()));
Try(() => typeof(Huge<>).MakeGenericType(typeof(string)).Name);
Try(() => typeof(int).MakeArrayType(32).GetArrayRank());
Try(() => typeof(int).MakeArrayType(33));
Try(() => typeof(Huge<>).MakeGenericType(typeof(long)).Name);
Try(() => typeof(Huge<>).MakeGenericType(typeof(Guid)));
Try(() => Wrap(22, type => typeof(Tuple<,>).MakeGenericType(type, type)).ToString().Length >> 20);

static void Limit(string name, int limit, Func<int, object> attempt)
{
    attempt(limit - 2);
    try
    {
        attempt(limit + 2);
        Console.WriteLine($"{name}: accepted");
    }
    catch (Exception error)
    {
        Console.WriteLine($"{name}: {error.GetType().Name}, gives the limit: {error.Message.Contains($" {limit}")}");
    }
}

// The constructor throws unless its last argument arrives.
static object WideAttribute(int count)
{
    var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("attributed"), AssemblyBuilderAccess.Run);
    TypeBuilder type = assembly.DefineDynamicModule("attributed").DefineType("Wide", TypeAttributes.Public, typeof(Attribute));
    Type[] parameters = [.. Enumerable.Repeat(typeof(int), count)];
    type.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, parameters).GetILGenerator()
        .Write(Ldc_I4_1, Ldarg, (short)count, Ldc_I4, count, Ceq, Div, Pop, Ret);
    assembly.SetCustomAttribute(new(type.CreateType().GetConstructor(parameters), [.. Enumerable.Range(1, count).Cast<object>()]));
    return assembly.GetCustomAttributes(false).Single();
}

static Type Wrap(int depth, Func<Type, Type> wrap) => Enumerable.Range(0, depth).Aggregate(typeof(int), (type, _) => wrap(type));

[MethodImpl(NoInlining)]
static object Recurse<T>(int depth) => depth == 0 ? null : Recurse<T[]>(depth - 1);

static object Clauses(int count, bool nests) => Emit.Method<Func<int>>(il =>
{
    for (int index = 0; index < (nests ? count : 1); index++)
        il.BeginExceptionBlock();
    il.Write(Nop);
    for (int index = 0; index < count; index++)
    {
        il.BeginCatchBlock(typeof(Exception));
        il.Write(Pop);
        if (nests || index == count - 1)
            il.EndExceptionBlock();
    }
    il.Write(Ldc_I4_1, Ret);
})();

static Type ConstrainedInCycles()
{
    TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("cycles"), AssemblyBuilderAccess.Run)
        .DefineDynamicModule("cycles").DefineType("Cycles");
    GenericTypeParameterBuilder[] parameters = type.DefineGenericParameters("T", "U");
    foreach (GenericTypeParameterBuilder parameter in parameters)
        parameter.SetInterfaceConstraints(parameters);
    return type.CreateType().GetGenericArguments()[0];
}

// It returns at once, and then has constants that are never reached.
static object Code(int size)
{
    var method = new DynamicMethod("Long", null, null);
    byte[] code = new byte[size];
    code.AsSpan(1, size - 16).Fill((byte)Ldc_I8.Value);
    code[0] = (byte)Ret.Value;
    DynamicILInfo info = method.GetDynamicILInfo();
    info.SetCode(code, 1);
    info.SetLocalSignature([7, 0]);
    method.CreateDelegate<Action>()();
    return null;
}

// An attribute whose argument is an object[] that holds an object[], and so on.
static object Boxes(int depth)
{
    byte[] level = [(byte)SerializationTypeCode.SZArray, (byte)SerializationTypeCode.TaggedObject, 1, 0, 0, 0];
    byte[] blob = [1, 0, .. Enumerable.Repeat(level, depth - 1).SelectMany(bytes => bytes), (byte)SerializationTypeCode.Byte, 7, 0, 0];
    TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("boxes"), AssemblyBuilderAccess.Run)
        .DefineDynamicModule("boxes").DefineType("Boxes");
    type.SetCustomAttribute(typeof(System.ComponentModel.DefaultValueAttribute).GetConstructor([typeof(object)]), blob);
    return type.CreateType().GetCustomAttributes(false).Single();
}

// Assemblies of which each forwards a type to the next. The last has it.
static Type Forwarded(int count, bool isRing)
{
    const TypeAttributes Forwarder = (TypeAttributes)0x200000;
    var context = new AssemblyLoadContext(null);
    Assembly first = null;
    for (int index = 0; index < count; index++)
    {
        MetadataBuilder metadata = Begin($"link{index}", out EntityHandle root);
        StringHandle name = metadata.GetOrAddString("Moved");
        if (isRing || index < count - 1)
            metadata.AddExportedType(Forwarder, default, name, Refer(metadata, $"link{(index + 1) % count}"), 0);
        else
            AddType(metadata, TypeAttributes.Public, "Moved", root);
        Assembly link = context.LoadFromStream(new System.IO.MemoryStream(Finish(metadata)));
        first ??= link;
    }
    return first.GetType("Moved", throwOnError: true);
}

static EntityHandle Refer(MetadataBuilder metadata, string name) =>
    metadata.AddAssemblyReference(metadata.GetOrAddString(name), new Version(10, 0), default, default, 0, default);

static void AddType(MetadataBuilder metadata, TypeAttributes attributes, string name, EntityHandle parent) =>
    metadata.AddTypeDefinition(attributes, default, metadata.GetOrAddString(name), parent,
        MetadataTokens.FieldDefinitionHandle(1), MetadataTokens.MethodDefinitionHandle(1));

static MetadataBuilder Begin(string name, out EntityHandle root)
{
    var metadata = new MetadataBuilder();
    StringHandle Text(string text) => metadata.GetOrAddString(text);
    metadata.AddModule(0, Text(name), metadata.GetOrAddGuid(Guid.NewGuid()), default, default);
    metadata.AddAssembly(Text(name), new Version(10, 0), default, default, 0, 0);
    root = metadata.AddTypeReference(Refer(metadata, "System.Runtime"), Text("System"), Text("Object"));
    AddType(metadata, 0, "<Module>", default);
    return metadata;
}

static byte[] Finish(MetadataBuilder metadata)
{
    var file = new BlobBuilder();
    new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata, suppressValidation: true), new BlobBuilder()).Serialize(file);
    return file.ToArray();
}

static Type Load(byte[] file) =>
    new AssemblyLoadContext(null).LoadFromStream(new System.IO.MemoryStream(file)).ManifestModule.ResolveType(0x02000002);

// Classes of which each derives from the next, or is nested in it. The last has a field of pointers to pointers.
static byte[] Chain(int count, bool inherits = false, bool nests = false, bool isRing = false, int fieldDepth = 0,
    int parameters = 0, int methodParameters = 0)
{
    MetadataBuilder metadata = Begin("chain", out EntityHandle root);
    StringHandle Text(string text) => metadata.GetOrAddString(text);
    for (int index = 0; index < count; index++)
    {
        bool hasNext = isRing || index < count - 1;
        TypeDefinitionHandle next = MetadataTokens.TypeDefinitionHandle(2 + (index + 1) % count);
        AddType(metadata, nests && hasNext ? TypeAttributes.NestedPublic : TypeAttributes.Public, $"T{index}", inherits && hasNext ? next : root);
        if (nests && hasNext)
            metadata.AddNestedType(MetadataTokens.TypeDefinitionHandle(2 + index), next);
    }
    for (int index = 0; index < parameters; index++)
        metadata.AddGenericParameter(MetadataTokens.TypeDefinitionHandle(2), 0, Text("T"), index & ushort.MaxValue);
    if (methodParameters > 0)
        AddGenericMethod(metadata, methodParameters);
    byte[] signature = [6, .. Enumerable.Repeat((byte)SignatureTypeCode.Pointer, fieldDepth), (byte)SignatureTypeCode.Int32];
    metadata.AddFieldDefinition(FieldAttributes.Public, Text("field"), metadata.GetOrAddBlob(signature));
    return Finish(metadata);
}

static byte[] Implementing(int count)
{
    MetadataBuilder metadata = Begin("implementing", out EntityHandle root);
    AddType(metadata, TypeAttributes.Public, "Wide", root);
    for (int index = 0; index < count; index++)
    {
        AddType(metadata, TypeAttributes.Interface | TypeAttributes.Abstract, $"I{index}", default);
        metadata.AddInterfaceImplementation(MetadataTokens.TypeDefinitionHandle(2), MetadataTokens.TypeDefinitionHandle(3 + index));
    }
    return Finish(metadata);
}

static void AddGenericMethod(MetadataBuilder metadata, int count)
{
    var signature = new BlobBuilder();
    signature.WriteByte((byte)SignatureAttributes.Generic);
    signature.WriteCompressedInteger(count);
    signature.WriteBytes(new byte[] { 0, (byte)SignatureTypeCode.Void });
    MethodDefinitionHandle method = metadata.AddMethodDefinition(MethodAttributes.Public | MethodAttributes.Static, 0,
        metadata.GetOrAddString("Generic"), metadata.GetOrAddBlob(signature), -1, MetadataTokens.ParameterHandle(1));
    for (int index = 0; index < count; index++)
        metadata.AddGenericParameter(method, 0, metadata.GetOrAddString("T"), index & ushort.MaxValue);
}

[InlineArray(1 << 24)]
struct Huge<T> { T first; }
