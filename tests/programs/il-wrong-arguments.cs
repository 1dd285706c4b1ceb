// Each method that the compiler may expand itself is called with values of the wrong kinds. The caller compiles or
// throws, and never brings the compiler down. It is not run.
// Argument, for a longer hunt: how many mixes of wrong values each method gets. Its name is then printed on stderr.
// stock: it does not survive all such IL.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Threading;

static class Program
{
    const BindingFlags Declared =
        BindingFlags.Public | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;

    static readonly Type[] kinds =
    [
        typeof(int), typeof(long), typeof(double), typeof(string), typeof(Guid), typeof(Vector128<float>),
        typeof(Vector256<byte>), typeof(Vector3), typeof(Matrix4x4), typeof(KeyValuePair<string, int>),
        typeof(RuntimeTypeHandle), typeof(bool),
    ];
    static readonly Type[] elements = [typeof(byte), typeof(int), typeof(float), typeof(double), typeof(Guid), typeof(string)];
    static readonly Type[] scalarClasses =
    [
        typeof(Unsafe), typeof(Math), typeof(MathF), typeof(Volatile), typeof(Interlocked), typeof(BitOperations),
        typeof(RuntimeHelpers), typeof(MemoryMarshal), typeof(Span<>), typeof(ReadOnlySpan<>), typeof(BitConverter),
        typeof(Monitor), typeof(Type), typeof(Enum), typeof(object), typeof(Vector), typeof(Vector<>),
        typeof(Vector2), typeof(Vector3), typeof(Vector4),
    ];
    static readonly Random random = new(1);

    static bool IsVectorClass(Type type) =>
        type.Namespace?.StartsWith("System.Runtime.Intrinsics") == true &&
        type.GetProperty("IsSupported", typeof(bool)) switch
        {
            { } property when !type.IsGenericType => (bool)property.GetValue(null),
            _ => !type.IsEnum,
        };

    static Type[] SomeTypes(int count) => random.GetItems(elements, count);

    // Null if the types that were drawn break a constraint.
    static MethodInfo Instantiate(MethodInfo method)
    {
        try
        {
            return method.IsGenericMethod ? method.MakeGenericMethod(SomeTypes(method.GetGenericArguments().Length)) : method;
        }
        catch (ArgumentException)
        {
            return null;
        }
    }

    // One argument is wrong for certain, since a compiler that has failed on the first may not look at the others.
    static bool Compiles(MethodInfo callee)
    {
        List<Type> types = [.. callee.GetParameters().Select(parameter => parameter.ParameterType)];
        if (!callee.IsStatic)
            types.Insert(0, callee.DeclaringType.IsValueType ? callee.DeclaringType.MakeByRefType() : callee.DeclaringType);
        for (int wrong = random.Next(1, 3); wrong > 0 && types.Count > 0; wrong--)
            types[random.Next(types.Count)] = kinds[random.Next(kinds.Length)];
        var caller = new DynamicMethod("Caller", null, [typeof(bool)], typeof(Program).Module, true);
        ILGenerator il = caller.GetILGenerator();
        Label end = il.DefineLabel();
        il.Write(OpCodes.Ldarg_0, OpCodes.Brfalse, end);
        foreach (Type type in types)
            il.Emit(OpCodes.Ldloc, il.DeclareLocal(type));
        il.Emit(OpCodes.Call, callee);
        if (callee.ReturnType != typeof(void))
            il.Emit(OpCodes.Pop);
        il.Write(end, OpCodes.Ret);
        try
        {
            caller.CreateDelegate<Action<bool>>()(false);
            return true;
        }
        catch (InvalidProgramException)
        {
            return false;
        }
    }

    static void Main(string[] arguments)
    {
        bool isHunt = arguments.Length > 0;
        int compiled = 0, refused = 0;
        foreach (Type type in typeof(object).Assembly.GetExportedTypes().Where(IsVectorClass).Concat(scalarClasses))
        {
            for (int mix = isHunt ? int.Parse(arguments[0]) : 1; mix > 0; mix--)
            {
                IEnumerable<MethodInfo> methods =
                    (type.IsGenericType ? type.MakeGenericType(SomeTypes(1)) : type).GetMethods(Declared);
                foreach (MethodInfo method in (isHunt ? methods : methods.DistinctBy(method => method.Name)).Select(Instantiate))
                {
                    if (method == null)
                        continue;
                    if (isHunt)
                        Console.Error.WriteLine($"{method.DeclaringType} {method}");
                    _ = Compiles(method) ? compiled++ : refused++;
                }
            }
        }
        Console.WriteLine($"some compiled: {compiled > 100}, some were refused: {refused > 100}");
    }
}
