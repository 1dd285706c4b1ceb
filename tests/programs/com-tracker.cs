// Wrapping a native object that implements IReferenceTracker registers its manager, once.
using System.Collections;

unsafe class Wrappers : ComWrappers
{
    protected override ComInterfaceEntry* ComputeVtables(object target, CreateComInterfaceFlags flags, out int count) =>
        throw new NotSupportedException();

    protected override object CreateObject(nint native, CreateObjectFlags flags) => new();
    protected override void ReleaseObjects(IEnumerable objects) { }
}

static unsafe class Program
{
    static readonly Guid Tracker = new("11d3b13a-180e-4789-a8be-7712882893e6");
    static readonly Guid Unknown = new("00000000-0000-0000-c000-000000000046");
    const int NoInterface = unchecked((int)0x80004002);

    static int managerRequests;
    static int hostsSet;

    [UnmanagedCallersOnly]
    static int Query(nint self, Guid* id, nint* result)
    {
        *result = *id == Tracker || *id == Unknown ? self : 0;
        return *result != 0 ? 0 : NoInterface;
    }

    [UnmanagedCallersOnly]
    static int Succeed(nint self) => 0;

    [UnmanagedCallersOnly]
    static int SetHost(nint self, nint host)
    {
        hostsSet++;
        return 0;
    }

    [UnmanagedCallersOnly]
    static int GetManager(nint self, nint* result)
    {
        managerRequests++;
        *result = NewObject((delegate* unmanaged<nint, nint, int>)&SetHost);
        return 0;
    }

    // Both interfaces have the one method that matters here in slot 6.
    static nint NewObject(void* sixth)
    {
        const int SlotCount = 10;
        var memory = (void**)NativeMemory.Alloc(1 + SlotCount, (nuint)sizeof(void*));
        void** slots = memory + 1;
        for (int slot = 0; slot < SlotCount; slot++)
            slots[slot] = (delegate* unmanaged<nint, int>)&Succeed;
        slots[0] = (delegate* unmanaged<nint, Guid*, nint*, int>)&Query;
        slots[6] = sixth;
        memory[0] = slots;
        return (nint)memory;
    }

    static void Main()
    {
        var wrappers = new Wrappers();
        for (int round = 0; round < 2; round++)
        {
            nint native = NewObject((delegate* unmanaged<nint, nint*, int>)&GetManager);
            Show(wrappers.GetOrCreateObjectForComInstance(native, CreateObjectFlags.TrackerObject));
            Show((managerRequests, hostsSet));
        }
    }
}
