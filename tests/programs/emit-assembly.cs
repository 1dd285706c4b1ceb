// AssemblyBuilder: members in any order, types that are created late, and reflection over the result.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

public interface IGreeter { string Greet<T>(T who, ref int count); }

public class Recorder : DispatchProxy
{
    public static void Intricate<T>(int[,] grid, Dictionary<T, Guid[]>.KeyCollection keys, Func<Environment.SpecialFolder, T> make)
    {
        grid[1, 1] = Unsafe.SizeOf<T>() + 8;
        throw new FormatException();
    }

    protected override object Invoke(MethodInfo method, object[] arguments)
    {
        arguments[1] = 7;
        return method + " " + arguments[0];
    }
}

static class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;

    internal static int Hidden() => 11;

    static ModuleBuilder NewModule(string name) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run).DefineDynamicModule(name);

    static MethodBuilder Returning(TypeBuilder type, string name, Action<ILGenerator> body)
    {
        MethodBuilder method = type.DefineMethod(name, Static, typeof(int), null);
        body(method.GetILGenerator());
        method.GetILGenerator().Emit(OpCodes.Ret);
        return method;
    }

    static void Show(string label, Func<object> action)
    {
        try { Console.WriteLine($"{label}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetBaseException().GetType().Name}"); }
    }

    static object Call(Type type, string name, params object[] arguments) => type.GetMethod(name).Invoke(null, arguments);

    static CustomAttributeBuilder Attribute<T>(object[] arguments, params (string Name, object Value)[] fields) =>
        new(typeof(T).GetConstructor(arguments.Select(a => a.GetType()).ToArray()), arguments,
            fields.Select(f => typeof(T).GetField(f.Name)).ToArray(), fields.Select(f => f.Value).ToArray());

    static void Interleaved()
    {
        ModuleBuilder module = NewModule("Interleaved");
        TypeBuilder[] types = [module.DefineType("A"), module.DefineType("Odd.B[,]")];
        for (int i = 0; i < 6; i++)
        {
            types[i % 2].DefineField("f" + i, typeof(int), FieldAttributes.Public);
            MethodBuilder getter = Returning(types[i % 2], "m" + i, il => il.Emit(OpCodes.Ldc_I4, i));
            types[i % 2].DefineProperty("p" + i, 0, typeof(int), null).SetGetMethod(getter);
            types[i % 2].DefineEvent("e" + i, 0, typeof(Action)).SetAddOnMethod(getter);
        }
        Show("before", () => module.Assembly.GetType("A") == null);
        Show("all types", () => module.GetTypes().Length);
        foreach (Type type in types.Reverse().Select(t => t.CreateType()))
            Show(type.FullName, () => string.Join(" ", type.GetMembers().Where(m => m.DeclaringType == type).Select(m => m.Name).Order()));
        TypeBuilder user = NewModule("User").DefineType("User");
        Returning(user, "Run", il => il.Emit(OpCodes.Ldtoken, types[1].CreateType()));
        Show("references", () => user.Assembly.GetReferencedAssemblies().Any(name => name.Name == "Interleaved"));
    }

    static void CreatedLate()
    {
        ModuleBuilder module = NewModule("Late");
        TypeBuilder outer = module.DefineType("Outer", TypeAttributes.Public);
        TypeBuilder inner = outer.DefineNestedType("Inner", TypeAttributes.NestedPublic | TypeAttributes.Sealed, typeof(ValueType));
        inner.DefineField("x", typeof(long), FieldAttributes.Public);
        outer.DefineField("inner", inner, FieldAttributes.Public);
        AppDomain.CurrentDomain.TypeResolve += (_, request) =>
        {
            Console.WriteLine("asked for " + request.Name);
            return request.Name == "Inner" ? inner.CreateType().Assembly : null;
        };
        Show("outer", () => outer.CreateType().GetField("inner").FieldType);
        Show("never created", () => module.DefineType("Child", 0, module.DefineType("Parent")).CreateType());
    }

    static void Globals()
    {
        ModuleBuilder module = NewModule("Globals");
        var early = new DynamicMethod("Early", typeof(void), null, module.Assembly.ManifestModule);
        early.GetILGenerator().Emit(OpCodes.Ret);
        early.Invoke(null, null);
        FieldBuilder data = module.DefineInitializedData("Data", [1, 2, 0, 0], FieldAttributes.Public);
        ILGenerator il = module.DefineGlobalMethod("Read", Static, typeof(int), null).GetILGenerator();
        il.Emit(OpCodes.Ldsflda, data);
        il.Emit(OpCodes.Ldind_I4);
        il.Emit(OpCodes.Ret);
        module.DefinePInvokeMethod("abs", "libc", Static, CallingConventions.Standard, typeof(int), [typeof(int)],
            CallingConvention.Cdecl, CharSet.Ansi).SetImplementationFlags(MethodImplAttributes.PreserveSig);
        module.CreateGlobalFunctions();
        Show("data", () => module.GetMethod("Read").Invoke(null, null));
        Show("abs", () => module.GetMethod("abs").Invoke(null, [-4]));
    }

    static void PseudoAttributes()
    {
        TypeBuilder type = NewModule("Pseudo").DefineType("Union", TypeAttributes.Sealed, typeof(ValueType));
        type.SetCustomAttribute(Attribute<StructLayoutAttribute>([LayoutKind.Explicit], ("Size", 24), ("CharSet", CharSet.Unicode)));
        type.SetCustomAttribute(Attribute<SerializableAttribute>([]));
        type.DefineField("x", typeof(int), FieldAttributes.Public).SetCustomAttribute(Attribute<FieldOffsetAttribute>([8]));
        type.DefineField("Text", typeof(string), FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal).SetConstant("é");
        MethodBuilder length = type.DefineMethod("Length", Static, typeof(nint), [typeof(string)]);
        length.SetCustomAttribute(Attribute<DllImportAttribute>(["libc"], ("EntryPoint", "strlen"), ("SetLastError", true)));
        length.DefineParameter(1, 0, "text").SetCustomAttribute(Attribute<MarshalAsAttribute>([UnmanagedType.LPUTF8Str]));
        Returning(type, "Plain", il => il.Emit(OpCodes.Ldc_I4_0)).SetCustomAttribute(Attribute<MethodImplAttribute>([MethodImplOptions.NoInlining]));
        Type made = type.CreateType();
        Show("layout", () => $"{made.Attributes}; {Marshal.SizeOf(made)} {Marshal.OffsetOf(made, "x")}");
        Show("constant", () => made.GetField("Text").GetRawConstantValue());
        Show("import", () => $"{Call(made, "Length", "é!")} {made.GetMethod("Length").GetCustomAttribute<DllImportAttribute>().SetLastError}");
        Show("marshal", () => made.GetMethod("Length").GetParameters()[0].GetCustomAttribute<MarshalAsAttribute>().Value);
        Show("flags", () => made.GetMethod("Plain").MethodImplementationFlags);
    }

    static void TrustedLater()
    {
        ModuleBuilder module = NewModule("Intruder");
        Type Caller(string name)
        {
            TypeBuilder type = module.DefineType(name);
            Returning(type, "Run", il => il.Emit(OpCodes.Call, ((Func<int>)Hidden).Method));
            return type.CreateType();
        }
        Show("stranger", () => Call(Caller("First"), "Run"));
        TypeBuilder attribute = module.DefineType("System.Runtime.CompilerServices.IgnoresAccessChecksToAttribute", 0, typeof(Attribute));
        attribute.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, [typeof(string)]).GetILGenerator().Emit(OpCodes.Ret);
        ((AssemblyBuilder)module.Assembly).SetCustomAttribute(
            new CustomAttributeBuilder(attribute.CreateType().GetConstructors()[0], [typeof(Program).Assembly.GetName().Name]));
        Show("trusted", () => Call(Caller("Second"), "Run"));
    }

    // Signatures with modifiers, nested and generic types, arrays and pointers are copied from other modules.
    static void Imports()
    {
        ModuleBuilder home = NewModule("Twin"), module = NewModule("Twin");
        EnumBuilder color = home.DefineEnum("Color", TypeAttributes.Public, typeof(byte));
        color.DefineLiteral("Red", (byte)3);
        TypeBuilder library = home.DefineType("Library", TypeAttributes.Public);
        FieldBuilder shade = library.DefineField("Shade", color, [typeof(IsVolatile)], null, FieldAttributes.Public | FieldAttributes.Static);
        TypeBuilder user = module.DefineType("User");
        Returning(user, "Run", il =>
        {
            LocalBuilder grid = il.DeclareLocal(typeof(int[,]));
            il.Emit(OpCodes.Ldc_I4_2);
            il.Emit(OpCodes.Dup);
            il.Emit(OpCodes.Newobj, typeof(int[,]).GetConstructor([typeof(int), typeof(int)]));
            il.Emit(OpCodes.Stloc, grid);
            il.BeginExceptionBlock();
            il.Emit(OpCodes.Ldloc, grid);
            il.Emit(OpCodes.Ldnull);
            il.Emit(OpCodes.Ldnull);
            il.Emit(OpCodes.Call, typeof(Recorder).GetMethod("Intricate").MakeGenericMethod(color));
            il.BeginExceptFilterBlock();
            il.Emit(OpCodes.Ldnull);
            il.Emit(OpCodes.Cgt_Un);
            il.BeginCatchBlock(null);
            il.Emit(OpCodes.Ldc_I4_3);
            il.Emit(OpCodes.Stsfld, shade);
            il.EndExceptionBlock();
            il.Emit(OpCodes.Ldloc, grid);
            il.Emit(OpCodes.Ldc_I4_1);
            il.Emit(OpCodes.Dup);
            il.Emit(OpCodes.Call, module.GetArrayMethod(typeof(int[,]), "Get", CallingConventions.HasThis, typeof(int), [typeof(int), typeof(int)]));
        });
        color.CreateType();
        Type made = library.CreateType();
        Show("imports", () => $"{Call(user.CreateType(), "Run")} {made.GetField("Shade").GetValue(null)}");
        MethodBody body = user.CreateType().GetMethod("Run").GetMethodBody();
        Show("body", () => $"{body.LocalVariables[0]}; {body.ExceptionHandlingClauses[0]}; {module.ResolveMethod(BitConverter.ToInt32(body.GetILAsByteArray(), 3))}");
    }

    static void GrowsWhileRead()
    {
        ModuleBuilder module = NewModule("Growing");
        int[] results = new int[300];
        Parallel.For(0, results.Length, i =>
        {
            TypeBuilder type = module.DefineType("T" + i);
            Returning(type, "Run", il =>
            {
                il.Emit(OpCodes.Ldstr, i.ToString());
                il.Emit(OpCodes.Call, typeof(int).GetMethod("Parse", [typeof(string)]));
            });
            type.CreateType();
            results[i] = (int)Call(module.Assembly.GetType("T" + i), "Run");
        });
        Show("growing", () => results.SequenceEqual(Enumerable.Range(0, results.Length)));
    }

    static void Libraries()
    {
        int count = 0;
        Show("proxy", () => DispatchProxy.Create<IGreeter, Recorder>().Greet(2.5, ref count) + " " + count);
        ParameterExpression[] parameters = [.. Enumerable.Range(0, 20).Select(_ => Expression.Parameter(typeof(int)))];
        Delegate sum = Expression.Lambda(parameters.Aggregate<Expression>(Expression.Add), parameters).Compile();
        Show("made-up delegate", () => sum.DynamicInvoke([.. Enumerable.Range(1, 20).Cast<object>()]));
        dynamic map = new Dictionary<string, int> { ["a"] = 3 };
        map.TryGetValue("a", out count);
        Show("dynamic", () => count + map.Count);
    }

    static void Main()
    {
        Interleaved();
        Globals();
        PseudoAttributes();
        TrustedLater();
        Imports();
        GrowsWhileRead();
        Libraries();
        CreatedLate();
    }
}
