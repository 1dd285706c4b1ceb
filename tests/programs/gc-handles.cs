// Handles, dependent handles and finalization.
// stress: yes
var (strong, pinned, weak, tracking) = Handles();
CollectAll();
Show((strong.Target, Marshal.ReadByte(pinned.AddrOfPinnedObject(), 1), weak.IsAllocated && weak.Target == null));
Show((Phoenix.Deaths, IsSet(tracking)));
Phoenix.Saved = null;
CollectAll();
Show((Phoenix.Deaths, IsSet(tracking)));
var table = new ConditionalWeakTable<object, object>();
var key = new object();
WeakReference chained = Chain(table, key), cycle = Chain(table, null);
CollectAll();
Show((chained.IsAlive, cycle.IsAlive));
table.Remove(key);
CollectAll();
Show(chained.IsAlive);
Abandon();
CollectAll();
Show(Ordinary.Log);
SelfWatcher.Abandon();
CollectAll();
Show(SelfWatcher.Saw);
WeakReference passed = Watch();
PassByReference();
CollectAll();
Show(passed.IsAlive);
int hash = key.GetHashCode();
lock (key) { CollectAll(); Show((key.GetHashCode() == hash, Monitor.IsEntered(key))); }

[MethodImpl(NoInlining)]
static WeakReference Watch() => new(Parcel.Held = new object());

// Its local must not outlive it when it is inlined.
[MethodImpl(AggressiveInlining)]
static void PassByReference()
{
    object local = Parcel.Held;
    Parcel.Release(ref local);
}

[MethodImpl(NoInlining)]
static (GCHandle, GCHandle, GCHandle, GCHandle) Handles()
{
    var phoenix = new Phoenix();
    return (GCHandle.Alloc(Fresh("strong")), GCHandle.Alloc(new byte[] { 1, 2 }, GCHandleType.Pinned),
        GCHandle.Alloc(phoenix, GCHandleType.Weak), GCHandle.Alloc(phoenix, GCHandleType.WeakTrackResurrection));
}

// Each value is the next key, entered backwards so that one pass over the table does not find them all.
[MethodImpl(NoInlining)]
static WeakReference Chain(ConditionalWeakTable<object, object> table, object first)
{
    object[] links = [first ?? new(), new(), new(), new()];
    for (int index = 2; index >= 0; index--)
        table.Add(links[index], links[index + 1]);
    table.Add(links[3], links[0]);
    return new WeakReference(links[3]);
}

[MethodImpl(NoInlining)]
static void Abandon()
{
    object[] together = [new Critical(), new Ordinary(Fresh("ordinary")), new Ordinary("suppressed")];
    GC.SuppressFinalize(together[2]);
    GC.KeepAlive(together);
}

[MethodImpl(NoInlining)]
static bool IsSet(GCHandle handle) => handle.Target != null;

class Phoenix
{
    public static Phoenix Saved;
    public static int Deaths;
    ~Phoenix() { if (++Deaths == 1) { Saved = this; GC.ReRegisterForFinalize(this); } }
}
class Ordinary(string name) { public static string Log; ~Ordinary() => Log += name + ";"; }
class Critical : System.Runtime.ConstrainedExecution.CriticalFinalizerObject { ~Critical() => Ordinary.Log += "critical;"; }

// Its weak references die with it, and are already empty when its finalizer looks.
class SelfWatcher
{
    public static string Saw;
    readonly WeakReference plain;
    readonly WeakReference<SelfWatcher> typed;

    SelfWatcher() => (plain, typed) = (new(this, trackResurrection: true), new(this, trackResurrection: true));
    ~SelfWatcher() => Saw = $"{plain.IsAlive} {typed.TryGetTarget(out _)} {plain.TrackResurrection} {Outcome(() => plain.Target = "")}";

    [MethodImpl(NoInlining)]
    public static void Abandon() => Opaque(new SelfWatcher());
}

static class Parcel
{
    public static object Held;

    [MethodImpl(NoInlining)]
    public static void Release(ref object last) => Held = null;
}
