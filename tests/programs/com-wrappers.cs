// ComWrappers, type maps, and objects that decide for themselves which interfaces they have.
// stress: yes
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: TypeMap<Group>("number", typeof(int))]
[assembly: TypeMap<Group>("list", typeof(List<string>), typeof(Group))]
[assembly: TypeMap<Counter>("elsewhere", typeof(long))]
[assembly: TypeMap<ICounter>("twice", typeof(int))]
[assembly: TypeMap<ICounter>("twice", typeof(long))]
[assembly: TypeMapAssociation<Group>(typeof(Group.Inner), typeof(string))]
[assembly: TypeMapAssociation<Group>(typeof(Dictionary<int, Group[]>), typeof(byte))]
[assembly: TypeMapAssemblyTarget<Group>("System.Console")]
[assembly: TypeMapAssemblyTarget<Wrappers>("No.Such.Assembly")]

class Group { public class Inner; }

interface ICounter { int Next(); }

class Counter : ICounter, ICustomQueryInterface
{
    int count;
    public int Next() => ++count;

    public CustomQueryInterfaceResult GetInterface(ref Guid id, out nint pointer)
    {
        pointer = id == Program.Handled ? 42 : 0;
        return id == Program.Handled ? CustomQueryInterfaceResult.Handled : CustomQueryInterfaceResult.NotHandled;
    }
}

unsafe class Proxy(nint pointer) : IDynamicInterfaceCastable
{
    readonly nint pointer = pointer;

    [DynamicInterfaceCastableImplementation]
    interface ICounterCalls : ICounter
    {
        int ICounter.Next() => ((delegate* unmanaged<nint, int>)(*(void***)((Proxy)this).pointer)[3])(((Proxy)this).pointer);
    }

    public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool throws) =>
        type.Equals(typeof(ICounter).TypeHandle) || type.Equals(typeof(IComparable).TypeHandle) || (throws && type.Equals(typeof(ICloneable).TypeHandle) ? throw new TimeoutException() : false);
    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type) => type.Equals(typeof(ICounter).TypeHandle) ? typeof(ICounterCalls).TypeHandle : default;
}

unsafe class Wrappers : ComWrappers
{
    [UnmanagedCallersOnly] static int Next(ComInterfaceDispatch* self) => ComInterfaceDispatch.GetInstance<ICounter>(self).Next();

    protected override ComInterfaceEntry* ComputeVtables(object value, CreateComInterfaceFlags flags, out int count)
    {
        var vtable = (nint*)NativeMemory.Alloc(4, 8);
        GetIUnknownImpl(out vtable[0], out vtable[1], out vtable[2]);
        vtable[3] = (nint)(delegate* unmanaged<ComInterfaceDispatch*, int>)&Next;
        var entry = (ComInterfaceEntry*)NativeMemory.Alloc((nuint)sizeof(ComInterfaceEntry));
        *entry = new() { IID = Program.Id, Vtable = (nint)vtable };
        count = 1;
        return entry;
    }

    protected override object CreateObject(nint unknown, CreateObjectFlags flags) => Marshal.QueryInterface(unknown, Program.Id, out nint counter) == 0 ? new Proxy(counter) : null;
    protected override void ReleaseObjects(System.Collections.IEnumerable objects) => throw new NotSupportedException();
}

static class Program
{
    public static readonly Guid Id = new(1, 2, 3, new byte[8]), Handled = new(4, 5, 6, new byte[8]);
    static readonly Wrappers Wrappers = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Wrap(out nint unknown)
    {
        Counter counter = new();
        unknown = Wrappers.GetOrCreateComInterfaceForObject(counter, CreateComInterfaceFlags.TrackerSupport);
        Print("unwrapped", ComWrappers.TryGetObject(unknown, out object back), back == counter);
        return new(counter);
    }

    static void Main()
    {
        WeakReference weak = Wrap(out nint unknown);
        Collect();
        Print("held by its count", weak.IsAlive, Marshal.AddRef(unknown), Marshal.Release(unknown));
        Print("queries", Marshal.QueryInterface(unknown, Guid.Empty, out _), Marshal.QueryInterface(unknown, Handled, out nint custom), custom);
        Marshal.Release(unknown);
        Collect();
        Print("released", weak.IsAlive);

        Wrap(out unknown);
        object proxy = Wrappers.GetOrCreateObjectForComInstance(unknown, CreateObjectFlags.None);
        Collect();
        Print("through a proxy", ((ICounter)proxy).Next(), ((ICounter)proxy).Next(), new Func<int>(((ICounter)proxy).Next)(), proxy == Wrappers.GetOrCreateObjectForComInstance(unknown, CreateObjectFlags.None));
        Print("casts", proxy is ICounter, proxy is IDisposable, Thrown(() => (IDisposable)proxy), Thrown(() => (ICloneable)proxy), Thrown(() => ((IComparable)proxy).CompareTo(1)));
        Print("reflection", typeof(ICounter).IsInstanceOfType(proxy), typeof(ICounter).GetMethod("Next").Invoke(proxy, null), Thrown(() => (new ICounter[1] as object[])[0] = proxy));

        var external = TypeMapping.GetOrCreateExternalTypeMapping<Group>();
        var proxies = TypeMapping.GetOrCreateProxyTypeMapping<Group>();
        Print("external", external["number"], external["list"], external.TryGetValue("elsewhere", out _));
        Print("proxies", proxies[typeof(Group.Inner)], proxies[typeof(Dictionary<int, Group[]>)], proxies.TryGetValue(typeof(Group), out _));
        Print("bad maps", Thrown(TypeMapping.GetOrCreateExternalTypeMapping<ICounter>), Thrown(TypeMapping.GetOrCreateExternalTypeMapping<Wrappers>));
    }

    static void Collect()
    {
        GC.Collect(0);
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    static string Thrown(Func<object> action)
    {
        try { action(); return "nothing thrown"; }
        catch (Exception e) { return e.GetType().Name; }
    }

    static void Print(string label, params object[] values) => Console.WriteLine($"{label}: {string.Join(" | ", values)}");
}
