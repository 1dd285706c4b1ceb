// Large objects arrive zeroed, a full heap is an exception, and dead memory goes back to the system.
// env: DOTNET_GCHeapHardLimit=0x10000000
const long Megabyte = 1 << 20;
bool zeroed = true;
for (int turn = 0; turn < 100; turn++)
{
    var block = new byte[90_000 + turn * 70_001];
    zeroed &= block[0] == 0 && block[block.Length / 2] == 0 && block[^1] == 0;
    block.AsSpan().Fill(1);
}
Show(zeroed);
long before = GC.GetAllocatedBytesForCurrentThread();
Opaque(new long[1000]);
Show(GC.GetAllocatedBytesForCurrentThread() - before is >= 8000 and < 9000);
long peak = Fill();
GC.Collect(2, GCCollectionMode.Aggressive, true, true);
Show(GC.GetTotalMemory(true) < 20 * Megabyte);
Show(peak - Environment.WorkingSet > 80 * Megabyte);
Try(() => new byte[300 * Megabyte]);
Try(() => new byte[30 * Megabyte].Length);

[MethodImpl(NoInlining)]
static long Fill()
{
    var blocks = new List<byte[]>();
    for (int index = 0; index < 16_000; index++)
    {
        blocks.Add(new byte[index % 250 == 0 ? Megabyte : 4000]);
        blocks[^1].AsSpan().Fill(1);
    }
    Show(GC.GetTotalMemory(true) > 120 * Megabyte);
    long resident = Environment.WorkingSet;
    GC.KeepAlive(blocks);
    return resident;
}
