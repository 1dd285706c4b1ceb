// What keeps a collectible context loaded, and what must not. The program loads a copy of itself as the plugin.
using System.Collections;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

public static class Plugin
{
    public sealed class Item : IComparable<Item>
    {
        public int CompareTo(Item other) => 0;
        public override string ToString() => "item";
    }

    public struct Pair { public Item First; public long Second; }

    static class Broken
    {
        public static readonly int Value = Fail();
    }

    static readonly Item shared = new();
    static string text = Fresh("static");
    [ThreadStatic] static Item perThread;

    static ReadOnlySpan<byte> Constant => [1, 2, 3, 4, 5];

    [MethodImpl(NoInlining)]
    public static int Fail() => throw new FormatException("from the plugin");

    public static string Name() => "named";
    public static string Literal() => "a text that only the plugin has";
    public static ref string Static() => ref text;
    public static ReadOnlySpan<byte> Data() => Constant;
    public static StackTrace Trace() => new();
    public static string Running(Func<string> host) => host() + " " + shared;

    delegate int Comparison(ref int left, ref int right);

    sealed class Utf8Marshaler : ICustomMarshaler
    {
        public static ICustomMarshaler GetInstance(string cookie) => new Utf8Marshaler();
        public nint MarshalManagedToNative(object text) => Marshal.StringToCoTaskMemUTF8((string)text);
        public object MarshalNativeToManaged(nint text) => Marshal.PtrToStringUTF8(text);
        public void CleanUpNativeData(nint text) => Marshal.FreeCoTaskMem(text);
        public void CleanUpManagedData(object text) { }
        public int GetNativeDataSize() => -1;
    }

    [DllImport("libc")]
    static extern void qsort(int[] items, nint count, nint size, Comparison compare);

    [DllImport("libc")]
    static extern nint strlen([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Utf8Marshaler))] string text);

    public static string Native()
    {
        int[] items = [3, 1, 2];
        qsort(items, items.Length, sizeof(int), (ref int left, ref int right) => left - right);
        return string.Concat(items) + " " + strlen("four");
    }

    public static object OwnRoots()
    {
        perThread = new Item();
        var other = new Thread(() => perThread = new Item());
        other.Start();
        other.Join();
        Outcome(() => Broken.Value);
        lock (typeof(Item))
            return Enumerable.Range(0, 3).Select(_ => new Pair { First = shared }).ToArray().Length + Literal().Length;
    }
}

static class Program
{
    delegate ref string StaticGetter();
    delegate ReadOnlySpan<byte> DataGetter();

    // A context that is never unloaded, and so may not use the plugin.
    sealed class Lasting(Type plugin) : AssemblyLoadContext
    {
        readonly WeakReference answer = new(plugin.Assembly);

        protected override Assembly Load(AssemblyName name) => (Assembly)answer.Target;
    }

    static object root;

    public static string Generic<T>() => typeof(T).Name;

    static Type Load(out WeakReference watch)
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Type plugin = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType(nameof(Plugin));
        watch = new WeakReference(plugin, trackResurrection: true);
        context.Unload();
        return plugin;
    }

    static T Bind<T>(Type plugin, string name) where T : Delegate => plugin.GetMethod(name).CreateDelegate<T>();
    static Type Item(Type plugin) => plugin.GetNestedType(nameof(Plugin.Item));

    static bool Unloads(WeakReference watch)
    {
        for (int round = 0; round < 10 && watch.IsAlive; round++)
            CollectAll();
        return !watch.IsAlive;
    }

    [MethodImpl(NoInlining)]
    static WeakReference Keep(Func<Type, object> keep)
    {
        root = keep(Load(out WeakReference watch));
        return watch;
    }

    [MethodImpl(NoInlining)]
    static string UseRoot<T>(Func<T, object> use) => use((T)root).ToString();

    static void HeldBy<T>(string label, Func<Type, T> keep, Func<T, object> use)
    {
        WeakReference watch = Keep(plugin => keep(plugin));
        Console.Write($"{label}: held {!Unloads(watch)}, gives {UseRoot(use)}");
        root = null;
        Console.WriteLine($", then unloads {Unloads(watch)}");
    }

    static Exception Caught(Action action)
    {
        try { action(); return null; }
        catch (Exception error) { return error; }
    }

    static Func<string> Emitted(Type plugin)
    {
        var method = new DynamicMethod("Emitted", typeof(string), []);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Call, plugin.GetMethod("Name"));
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<string>>();
    }

    static Type Derived(Type plugin, AssemblyBuilderAccess access)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Brief"), access);
        TypeBuilder type = assembly.DefineDynamicModule("Brief").DefineType("Holder");
        type.DefineField("Value", Item(plugin), FieldAttributes.Public);
        return type.CreateType();
    }

    [MethodImpl(NoInlining)]
    static ref string StaticOf(out WeakReference watch) => ref Bind<StaticGetter>(Load(out watch), "Static")();

    [MethodImpl(NoInlining)]
    static ReadOnlySpan<byte> DataOf(scoped out WeakReference watch) => Bind<DataGetter>(Load(out watch), "Data")();

    static WeakReference lastWatch;

    [MethodImpl(NoInlining)]
    static void HeldByTheStack()
    {
        ref string text = ref StaticOf(out lastWatch);
        Console.WriteLine($"a byref to a static: held {!Unloads(lastWatch)}, gives {text}");
        ReadOnlySpan<byte> data = DataOf(out WeakReference watch);
        Console.WriteLine($"constant data: held {!Unloads(watch)}, gives {data[4]}");
        Console.WriteLine(Runner(out watch)(() => $"a frame: held {!Unloads(watch)}, gives"));
    }

    [MethodImpl(NoInlining)]
    static Func<Func<string>, string> Runner(out WeakReference watch) =>
        Bind<Func<Func<string>, string>>(Load(out watch), "Running");

    [MethodImpl(NoInlining)]
    static void Abandon(Action unloading) => new AssemblyLoadContext(null, true).Unloading += _ => unloading();

    [MethodImpl(NoInlining)]
    static AssemblyLoadContext UnloadedContext(out WeakReference watch) =>
        AssemblyLoadContext.GetLoadContext(Load(out watch).Assembly);

    static void OutliveContext()
    {
        AssemblyLoadContext held = UnloadedContext(out WeakReference watch);
        Show(Unloads(watch));
        Show(held.Assemblies.Count());
        // The stock runtime may crash here.
        if (Environment.ProcessPath.EndsWith("claret") &&
            Outcome(() => held.LoadFromAssemblyName(new("System.Runtime"))) != nameof(InvalidOperationException))
            throw new Exception("an unloaded context loaded an assembly");
    }

    static void Main()
    {
        OutliveContext();
        HeldBy("a type", Item, type => type.IsCollectible);
        HeldBy("an assembly", plugin => plugin.Assembly, assembly => assembly.IsCollectible);
        HeldBy("a module", plugin => plugin.Module, module => module.GetType("Plugin"));
        HeldBy("a field's handle", plugin => plugin.GetNestedType("Pair").GetField("First").FieldHandle,
            handle => FieldInfo.GetFieldFromHandle(handle).Name);
        HeldBy("an object", plugin => Activator.CreateInstance(Item(plugin)), item => item);
        HeldBy("a box", plugin => Activator.CreateInstance(plugin.GetNestedType("Pair")), box => box);
        HeldBy("an empty list", plugin => (IList)Activator.CreateInstance(typeof(List<>).MakeGenericType(Item(plugin))),
            list => list.Count);
        HeldBy("a static delegate", plugin => Bind<Func<string>>(plugin, "Name"), name => name());
        HeldBy("the host's generic method", plugin => typeof(Program).GetMethod("Generic").MakeGenericMethod(Item(plugin)),
            method => method.IsCollectible + " " + method.Invoke(null, null));
        HeldBy("a delegate to that",
            plugin => typeof(Program).GetMethod("Generic").MakeGenericMethod(Item(plugin)).CreateDelegate<Func<string>>(),
            name => name() + " " + name.Method.Name);
        HeldBy("an exception's trace", plugin => Caught(() => Bind<Func<int>>(plugin, "Fail")()), error => error.TargetSite);
        HeldBy("a stack trace", plugin => Bind<Func<StackTrace>>(plugin, "Trace")(), trace => trace.GetFrame(0).GetMethod());
        HeldBy("a dynamic method", Emitted, name => name());
        HeldBy("an emitted type", plugin => Derived(plugin, AssemblyBuilderAccess.RunAndCollect),
            type => type.GetField("Value").FieldType);
        HeldBy("a type made of two plugins",
            plugin => typeof(Dictionary<,>).MakeGenericType(Item(plugin), Item(Load(out _))), type => type.IsCollectible);
        HeldByTheStack();
        Show(Unloads(lastWatch));

        Show(Unloads(Keep(plugin => plugin.GetMethod("OwnRoots").Invoke(null, null))));
        Show(root);
        for (int round = 0; round < 3; round++)
            Show(Unloads(Keep(plugin => Bind<Func<string>>(plugin, "Native")())) + " " + root);
        Show(Unloads(Keep(plugin => Outcome(() => new Lasting(plugin).LoadFromAssemblyName(plugin.Assembly.GetName())))));
        Show(root);
        Show(Unloads(Keep(plugin => Outcome(() => Derived(plugin, AssemblyBuilderAccess.Run)))));
        Show(root);
        Show(Unloads(Keep(plugin => Bind<Func<string>>(plugin, "Literal")())));
        Show(root);
        Show(Unloads(Keep(plugin => ReferenceEquals(Bind<Func<string>>(plugin, "Literal")(), Plugin.Literal()))));
        Show(root);

        using var unloading = new ManualResetEventSlim();
        Abandon(unloading.Set);
        CollectAll();
        Show(unloading.IsSet);
        CollectAll();
        Show(AppDomain.CurrentDomain.GetAssemblies().Count(assembly => assembly.IsCollectible));
    }
}
