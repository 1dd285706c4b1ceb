// A struct that the compiler has not copied yet, or has not boxed yet, must behave as if it had.
using System.Diagnostics.CodeAnalysis;

unsafe class Program
{
    record struct Large(long A, long B, long C, long D, long E, long F, long G, long H, long I);

    record struct Padded(byte Small, long Wide);

    interface ICell
    {
        [UnscopedRef]
        ref long Content { get; }
    }

    struct Cell(long content) : ICell
    {
        long content = content;

        [UnscopedRef]
        public ref long Content => ref content;
    }

    static int Zero() => 0;

    static int Change(ref Large large) => (int)(large.A += 10);

    [MethodImpl(NoInlining)]
    static long First(Large large, int second, int third) => large.A;

    static long ChangedAfterCallWithoutArguments()
    {
        Large large = default;
        large.A = 1;
        return First(large, Zero(), Change(ref large));
    }

    [MethodImpl(NoInlining)]
    static ref long IntoBox(Cell cell) => ref ((ICell)cell).Content;

    [MethodImpl(NoInlining)]
    static void SoilStack() => SoilBlock(stackalloc long[64]);

    [MethodImpl(NoInlining)]
    static void SoilBlock(Span<long> block) => block.Fill(-1);

    static long BoxOutlivesFrame()
    {
        ref long content = ref IntoBox(new Cell(5));
        SoilStack();
        return content;
    }

    static string Bytes(Padded padded) => Convert.ToHexString(new ReadOnlySpan<byte>(&padded, sizeof(Padded)));

    static string PaddingOfArgument()
    {
        SoilStack();
        return Bytes(new Padded(1, 2));
    }

    static void Main()
    {
        Hot(ChangedAfterCallWithoutArguments);
        Hot(BoxOutlivesFrame);
        Hot(PaddingOfArgument);
    }
}
