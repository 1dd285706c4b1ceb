// The managed half of scaling.py.
//   scaling.dll                     lists the shapes, each with its usual size
//   scaling.dll SHAPE SIZE FILE     writes an assembly of that shape
//   scaling.dll REHEARSAL FILE      loads and runs both, and prints the microseconds of CPU and the KiB of the second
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
    static readonly int[] Scratch = new int[1 << 16];

    // Each adds to the body of `static void Run(int)`, whose local 0 is an int.
    static readonly (string Name, int Usual, Action<int> Write)[] Shapes =
    [
        ("method/arithmetic", 2000, size => Repeat(size, Step)),
        ("method/calls", 2000, size => Repeat(size, index => il.Write(Ldstr, $"{index}", Call, Helper(nameof(Keep))))),
        ("method/branches", 2000, size => Repeat(size, Branch)),
        ("method/locals", 2000, size => Repeat(size, Local)),
        ("method/switch", 2000, Switch),
        ("method/loops", 1000, size => Repeat(size, Loop)),
        ("method/catches", 1000, size => Repeat(size, index => Guard(index, typeof(Exception)))),
        ("method/finallys", 500, size => Repeat(size, index => Guard(index, null))),
        // The costlier passes leave a method of some thousands of blocks alone. At ten times these sizes they still run.
        ("passes/array-loops", 20, size => Repeat(size, ArrayLoop)),
        ("passes/invariant-tests", 20, size => Repeat(size, index => CountedLoop(_ => Invariant(index)))),
        ("passes/objects", 80, size => Repeat(size, ShortLived)),
        ("passes/long-loop", 80, size => CountedLoop(_ => Repeat(size, Invariant))),
        ("passes/stores", 500, Stores),
        ("types/classes", 2000, size => Repeat(size, Class)),
        ("types/instantiations", 2000, size => Repeat(size, Instantiation)),
        ("types/members", 2000, size => Members(size, index => ($"Method{index}", []), isExplicit: false)),
        ("types/overloads", 2000, size => Members(size, Overload, isExplicit: false)),
        ("types/explicit", 2000, size => Members(size, index => ($"Method{index}", []), isExplicit: true)),
        ("types/references", 2000, References),
        ("types/interfaces", 2000, Interfaces),
        ("types/handlers", 2000, Handlers),
        ("types/defaults", 2000, Defaults),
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

    static void Loop(int index) => CountedLoop(_ => Step(index));

    static void CountedLoop(Action<short> body)
    {
        short counter = (short)il.DeclareLocal(typeof(int)).LocalIndex;
        Label again = il.DefineLabel();
        il.Write(Ldc_I4_0, Stloc, counter, again);
        body(counter);
        il.Write(Ldloc, counter, Ldc_I4_1, Add, Dup, Stloc, counter, Ldarg_0, Blt, again);
    }

    static short NewNumbers()
    {
        short numbers = (short)il.DeclareLocal(typeof(int[])).LocalIndex;
        il.Write(Call, Helper(nameof(Numbers)), Stloc, numbers);
        return numbers;
    }

    static void ArrayLoop(int index)
    {
        short numbers = NewNumbers();
        CountedLoop(at => il.Write(Ldloc, numbers, Ldloc, at, Ldloc, numbers, Ldloc, at, Ldelem_I4, Ldc_I4, index, Add, Stelem_I4));
    }

    static void Invariant(int index)
    {
        Label skip = il.DefineLabel();
        il.Write(Ldarg_0, Ldc_I4, index + 1, And, Brfalse, skip, Ldnull, Call, Helper(nameof(Keep)), skip);
        Step(index);
    }

    static void ShortLived(int index)
    {
        short box = (short)il.DeclareLocal(typeof(StrongBox<int>)).LocalIndex;
        il.Write(Ldloc_0, Newobj, typeof(StrongBox<int>).GetConstructor([typeof(int)]), Stloc, box);
        Branch(index);
        il.Write(Ldloc_0, Ldloc, box, Ldfld, typeof(StrongBox<int>).GetField("Value"), Add, Stloc_0);
    }

    static void Stores(int size)
    {
        short numbers = NewNumbers();
        Repeat(size, index => il.Write(Ldloc, numbers, Ldc_I4, index + 1, Ldloc, numbers, Ldc_I4, index / 2, Ldelem_I4, Ldarg_0, Add, Stelem_I4));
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

    static TypeBuilder Interface(string name) => module.DefineType(name, TypeAttributes.Interface | TypeAttributes.Abstract);

    static (string, Type[]) Overload(int index) => ("Method", [Interface($"Type{index}").CreateType()]);

    // One interface with that many methods, a class that implements them, and a class that overrides those.
    static void Members(int size, Func<int, (string, Type[])> describe, bool isExplicit)
    {
        TypeBuilder contract = Interface("IWide");
        TypeBuilder first = module.DefineType("Wide", TypeAttributes.Public, typeof(object), [contract]);
        TypeBuilder second = module.DefineType("Wider", TypeAttributes.Public, first);
        ConstructorInfo inherited = first.DefineDefaultConstructor(MethodAttributes.Public);
        ConstructorBuilder constructor = second.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, []);
        constructor.GetILGenerator().Write(Ldarg_0, Call, inherited, Ret);
        il.Write(Newobj, constructor);
        Repeat(size, index =>
        {
            (string name, Type[] parameters) = describe(index);
            MethodBuilder declared = contract.DefineMethod(name, Virtual | MethodAttributes.Abstract, null, parameters);
            MethodBuilder body = first.DefineMethod(name, Virtual, null, parameters);
            body.GetILGenerator().Emit(Ret);
            if (isExplicit)
                first.DefineMethodOverride(body, declared);
            first.DefineField($"field{index}", typeof(int), FieldAttributes.Public);
            second.DefineMethod(name, Virtual, null, parameters).GetILGenerator().Emit(Ret);
            il.Write([Dup, .. parameters.Select(_ => (object)Ldnull), Callvirt, declared]);
        });
        il.Write(Pop);
        Array.ForEach([contract, first, second], type => type.CreateType());
    }

    // The members of an instantiation are found by name and signature, as those of another assembly are.
    static void References(int size)
    {
        TypeBuilder wide = module.DefineType("Wide", TypeAttributes.Public);
        wide.DefineGenericParameters("T");
        Type exact = wide.MakeGenericType(typeof(int));
        Repeat(size, index =>
        {
            FieldBuilder field = wide.DefineField($"field{index}", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
            MethodBuilder method = wide.DefineMethod($"Method{index}", MethodAttributes.Public | MethodAttributes.Static);
            method.GetILGenerator().Emit(Ret);
            il.Write(Ldarg_0, Stsfld, TypeBuilder.GetField(exact, field), Call, TypeBuilder.GetMethod(exact, method));
        });
        wide.CreateType();
    }

    // `add` gives the class an interface, and calls it on the instance that is on the stack.
    static void OneClass(int size, Action<TypeBuilder, int> add)
    {
        TypeBuilder wide = module.DefineType("Wide", TypeAttributes.Public);
        il.Write(Newobj, wide.DefineDefaultConstructor(MethodAttributes.Public));
        Repeat(size, index =>
        {
            il.Write(Dup);
            add(wide, index);
        });
        il.Write(Pop);
        wide.CreateType();
    }

    static void Interfaces(int size) => OneClass(size, (wide, index) =>
    {
        TypeBuilder contract = Interface($"I{index}");
        il.Write(Callvirt, contract.DefineMethod($"Method{index}", Virtual | MethodAttributes.Abstract));
        wide.AddInterfaceImplementation(contract.CreateType());
        wide.DefineMethod($"Method{index}", Virtual).GetILGenerator().Emit(Ret);
    });

    // One class implements that many instantiations of one interface, every other one explicitly.
    static void Handlers(int size)
    {
        TypeBuilder contract = Interface("IHandle");
        MethodBuilder open = contract.DefineMethod("Handle", Virtual | MethodAttributes.Abstract, null, contract.DefineGenericParameters("T"));
        contract.CreateType();
        OneClass(size, (wide, index) =>
        {
            Type message = Interface($"Space{index}.Message").CreateType();
            MethodInfo declared = TypeBuilder.GetMethod(contract.MakeGenericType(message), open);
            wide.AddInterfaceImplementation(declared.DeclaringType);
            MethodBuilder body = wide.DefineMethod("Handle", Virtual, null, [message]);
            body.GetILGenerator().Emit(Ret);
            if (index % 2 == 0)
                wide.DefineMethodOverride(body, declared);
            il.Write(Ldnull, Callvirt, declared);
        });
    }

    // Half of the interfaces give a default for a method of the other half.
    static void Defaults(int size) => OneClass(size, (wide, index) =>
    {
        TypeBuilder contract = Interface($"Space{index}.IJob");
        MethodBuilder declared = contract.DefineMethod("Run", Virtual | MethodAttributes.Abstract);
        TypeBuilder supplier = Interface($"Space{index}.IIdleJob");
        supplier.AddInterfaceImplementation(contract.CreateType());
        MethodBuilder body = supplier.DefineMethod("Run", Virtual | MethodAttributes.Final);
        body.GetILGenerator().Emit(Ret);
        supplier.DefineMethodOverride(body, declared);
        wide.AddInterfaceImplementation(supplier.CreateType());
        il.Write(Callvirt, declared);
    });

    [MethodImpl(MethodImplOptions.NoInlining)] public static int[] Numbers() => Scratch;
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

    [DllImport("libc")] static extern int malloc_trim(nint kept);

    static (long Time, long Memory) Measure(string path)
    {
        Action<int> run = Assembly.LoadFile(path).GetType("Shape").GetMethod("Run").CreateDelegate<Action<int>>();
        malloc_trim(0);
        File.WriteAllText("/proc/self/clear_refs", "5"); // resets the peak
        long memory = Status("VmRSS:");
        long time = 0;
        OnNewThread(() =>
        {
            long start = clock();
            run(2);
            time = clock() - start;
        });
        return (time, Status("VmHWM:") - memory);
    }

    static void Report(string rehearsal, string path)
    {
        Measure(rehearsal);
        (long time, long memory) = Measure(path);
        Console.WriteLine($"{time} {memory}");
    }

    // The first thread has spare memory left from start-up, which would serve the smaller size for nothing.
    static void OnNewThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static void Main(string[] arguments)
    {
        if (arguments is [string shape, string size, string output])
            Write(shape, int.Parse(size), output);
        else if (arguments is [string rehearsal, string path])
            Report(rehearsal, path);
        else
            Array.ForEach(Shapes, row => Console.WriteLine($"{row.Name} {row.Usual}"));
    }
}
