// A store to a field of a ref struct needs no barrier, but IL can give it an object instead. That object keeps the value.
// stock: the IL is not valid.
using System;
using System.Runtime.CompilerServices;
using static System.Reflection.Emit.OpCodes;

var store = Emit.Method<Action<object, object>>(il => il.Write(Ldarg_0, Ldarg_1, Stfld, typeof(OnStack).GetField("Value"), Ret));
var holder = new StrongBox<object>();
for (int generation = 0; generation < GC.MaxGeneration; generation++)
    GC.Collect();
WeakReference stored = StoreYoung(store, holder);
GC.Collect(0);
Console.WriteLine(stored.IsAlive && stored.Target == holder.Value ? "kept" : "lost");

[MethodImpl(MethodImplOptions.NoInlining)]
static WeakReference StoreYoung(Action<object, object> store, object holder)
{
    object young = new();
    store(holder, young);
    return new(young);
}

ref struct OnStack
{
    public object Value = null;

    public OnStack() { }
}
