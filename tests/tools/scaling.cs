// The managed half of scaling.py.
//   scaling.dll                     lists the shapes, each with its usual size
//   scaling.dll SHAPE SIZE FILE     writes an assembly of that shape
//   scaling.dll FILE                loads and runs one, and prints the microseconds of CPU and the KiB that this took
global using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static System.Reflection.Emit.OpCodes;

public static class Scaling
{
    const MethodAttributes Virtual = MethodAttributes.Public | MethodAttributes.Virtual;
    static ModuleBuilder module;
    static ILGenerator il;

    // Each adds to the body of `static void Run(int)`, whose local 0 is an int.
    static readonly (string Name, int Usual, Action<int> Write)[] Shapes =
    [
        ("method/arithmetic", 2000, size => Repeat(size, Step)),
        ("method/calls", 2000, size => Repeat(size, index => il.Write(Ldstr, $"{index}", Call, Helper(nameof(Keep))))),
        ("method/branches", 2000, size => Repeat(size, Branch)),
        ("method/locals", 2000, size => Repeat(size, Local)),
        ("method/switch", 2000, Switch),
        ("method/loops", 500, size => Repeat(size, Loop)),
        ("method/catches", 500, size => Repeat(size, index => Guard(index, typeof(Exception)))),
        ("method/finallys", 500, size => Repeat(size, index => Guard(index, null))),
        ("types/classes", 2000, size => Repeat(size, Class)),
        ("types/instantiations", 2000, size => Repeat(size, Instantiation)),
        ("types/members", 2000, Members),
        ("threads/waiting", 200, size => il.Write(Ldc_I4, size, Call, Helper(nameof(RunThreads)))),
    ];

    static MethodInfo Helper(string name) => typeof(Scaling).GetMethod(name);

    static void Repeat(int count, Action<int> write)
    {
        for (int index = 0; index < count; index++)
            write(index);
    }

    static void Step(int index) => il.Write(Ldloc_0, Ldc_I4, 31, Mul, Ldarg_0, Ldc_I4, index, Xor, Add, Stloc_0);

    static void Branch(int index)
    {
        Label skip = il.DefineLabel();
        il.Write(Ldloc_0, Ldc_I4, index, Blt, skip, Ldnull, Call, Helper(nameof(Keep)));
        Step(index);
        il.Write(skip);
    }

    static void Local(int index)
    {
        short local = (short)il.DeclareLocal(typeof(object)).LocalIndex;
        il.Write(Ldloc_0, Box, typeof(int), Stloc, local);
        Branch(index);
        il.Write(Ldloc, local, Call, Helper(nameof(Keep)));
    }

    static void Switch(int size)
    {
        Label end = il.DefineLabel();
        Label[] cases = [.. Enumerable.Range(0, size).Select(_ => il.DefineLabel())];
        il.Write(Ldarg_0, OpCodes.Switch, cases);
        Repeat(size, index =>
        {
            il.Write(cases[index]);
            Step(index);
            il.Write(Br, end);
        });
        il.Write(end);
    }

    static void Loop(int index)
    {
        short counter = (short)il.DeclareLocal(typeof(int)).LocalIndex;
        Label again = il.DefineLabel();
        il.Write(Ldc_I4_0, Stloc, counter, again);
        Step(index);
        il.Write(Ldloc, counter, Ldc_I4_1, Add, Dup, Stloc, counter, Ldarg_0, Blt, again);
    }

    static void Guard(int index, Type caught)
    {
        il.BeginExceptionBlock();
        il.Write(Ldnull, Call, Helper(nameof(Keep)));
        if (caught == null)
        {
            il.BeginFinallyBlock();
        }
        else
        {
            il.BeginCatchBlock(caught);
            il.Write(Pop);
        }
        Step(index);
        il.EndExceptionBlock();
    }

    static TypeBuilder Disposable(int index, out ConstructorInfo constructor)
    {
        TypeBuilder type = module.DefineType($"Type{index}", TypeAttributes.Public, typeof(object), [typeof(IDisposable)]);
        type.DefineField("text", typeof(string), FieldAttributes.Public);
        type.DefineMethod("Dispose", Virtual).GetILGenerator().Emit(Ret);
        constructor = type.DefineDefaultConstructor(MethodAttributes.Public);
        return type;
    }

    // The code goes in a method of the type, so that no one method grows with the count of types.
    static void CallThrough(TypeBuilder type, params object[] code)
    {
        MethodBuilder use = type.DefineMethod("Use", MethodAttributes.Public | MethodAttributes.Static);
        use.SetImplementationFlags(MethodImplAttributes.NoInlining);
        use.GetILGenerator().Write([.. code, Ret]);
        type.CreateType();
        il.Write(Call, use);
    }

    static void Class(int index)
    {
        TypeBuilder type = Disposable(index, out ConstructorInfo constructor);
        CallThrough(type, Newobj, constructor, Call, Helper(nameof(Dispose)));
    }

    static void Instantiation(int index)
    {
        TypeBuilder type = Disposable(index, out _);
        CallThrough(type, Call, Helper(nameof(UseList)).MakeGenericMethod(type));
    }

    // One interface with that many methods, a class that implements them, and a class that overrides those.
    static void Members(int size)
    {
        TypeBuilder contract = module.DefineType("IWide", TypeAttributes.Interface | TypeAttributes.Abstract);
        TypeBuilder first = module.DefineType("Wide", TypeAttributes.Public, typeof(object), [contract]);
        TypeBuilder second = module.DefineType("Wider", TypeAttributes.Public, first);
        ConstructorInfo inherited = first.DefineDefaultConstructor(MethodAttributes.Public);
        ConstructorBuilder constructor = second.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, []);
        constructor.GetILGenerator().Write(Ldarg_0, Call, inherited, Ret);
        il.Write(Newobj, constructor);
        Repeat(size, index =>
        {
            first.DefineField($"field{index}", typeof(int), FieldAttributes.Public);
            first.DefineMethod($"Method{index}", Virtual).GetILGenerator().Emit(Ret);
            second.DefineMethod($"Method{index}", Virtual).GetILGenerator().Emit(Ret);
            il.Write(Dup, Callvirt, contract.DefineMethod($"Method{index}", Virtual | MethodAttributes.Abstract));
        });
        il.Write(Pop);
        Array.ForEach([contract, first, second], type => type.CreateType());
    }

    [MethodImpl(MethodImplOptions.NoInlining)] public static void Keep(object value) { }
    [MethodImpl(MethodImplOptions.NoInlining)] public static void Dispose(IDisposable value) => value.Dispose();
    public static void UseList<T>() => Keep(new List<T> { default });

    public static void RunThreads(int count)
    {
        using var started = new CountdownEvent(count);
        using var released = new ManualResetEvent(false);
        Thread[] threads = [.. Enumerable.Range(0, count).Select(_ => new Thread(() =>
        {
            Keep(new int[16]);
            started.Signal();
            released.WaitOne();
        }))];
        Array.ForEach(threads, thread => thread.Start());
        started.Wait();
        Repeat(10, _ => GC.Collect());
        released.Set();
        Array.ForEach(threads, thread => thread.Join());
    }

    static void Write(string shape, int size, string path)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName("shape"), typeof(object).Assembly);
        module = assembly.DefineDynamicModule("shape");
        TypeBuilder type = module.DefineType("Shape", TypeAttributes.Public);
        il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, null, [typeof(int)]).GetILGenerator();
        il.DeclareLocal(typeof(int));
        Shapes.Single(row => row.Name == shape).Write(size);
        il.Write(Ldloc_0, Box, typeof(int), Call, Helper(nameof(Keep)), Ret);
        type.CreateType();
        assembly.Save(path);
    }

    [DllImport("libc")] static extern long clock();

    static long Status(string name) =>
        long.Parse(File.ReadLines("/proc/self/status").First(line => line.StartsWith(name, StringComparison.Ordinal))[name.Length..^2]);

    static void Measure(string path)
    {
        Action<int> run = Assembly.LoadFile(path).GetType("Shape").GetMethod("Run").CreateDelegate<Action<int>>();
        Status("VmHWM:");
        File.WriteAllText("/proc/self/clear_refs", "5"); // resets the peak
        long memory = Status("VmRSS:");
        long start = clock();
        run(2);
        Console.WriteLine($"{clock() - start} {Status("VmHWM:") - memory}");
    }

    static void Main(string[] arguments)
    {
        if (arguments is [string shape, string size, string output])
            Write(shape, int.Parse(size), output);
        else if (arguments is [string path])
            Measure(path);
        else
            Array.ForEach(Shapes, row => Console.WriteLine($"{row.Name} {row.Usual}"));
    }
}
