// Throwing and catching.
using System;
using System.Runtime.CompilerServices;

static class Exceptions
{
    static int cleanUps;
    static int[] nothing = null, empty = [];

    // The result is used after the call, so every level keeps its frame.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int frames) =>
        frames == 1 ? throw new InvalidOperationException("no") : Descend(frames - 1) ^ frames;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int DescendAndCleanUp(int frames)
    {
        try
        {
            return frames == 1 ? Descend(1) : DescendAndCleanUp(frames - 1);
        }
        finally
        {
            cleanUps++;
        }
    }

    static Exception Catch(Func<int> action)
    {
        try
        {
            action();
            return null;
        }
        catch (Exception exception)
        {
            return exception;
        }
    }

    [Kernel]
    public static long ThrowNearby() => Catch(() => Descend(1)).HResult;

    [Kernel]
    public static long ThrowThroughTenFrames() => Catch(() => Descend(10)).HResult;

    [Kernel]
    public static long ThrowThroughTenFinallies() => Catch(() => DescendAndCleanUp(10)).HResult;

    [Kernel]
    public static long ThrowAndReadTrace() => Catch(() => Descend(10)).StackTrace.Contains("Descend") ? 1 : 0;

    [Kernel]
    public static long IndexOutOfRange() => Catch(() => empty[1]).HResult;

    [Kernel]
    public static long NullReference() => Catch(() => nothing[1]).HResult;
}
