// Two versions of a dependency, with the same members.
using System;
using System.Runtime.CompilerServices;

public class Root
{
#if SECOND
    public long Added = -1;
#endif
}

public struct Pair
{
#if SECOND
    public long First, Second;
#else
    public int First, Second;
#endif
}

public static class Library
{
#if SECOND
    [ModuleInitializer]
    internal static void Start() => Console.Write("started ");

    public static int Answer() => 43;
#else
    public static int Answer() => 42;
#endif

    public static void Fail() => throw new InvalidOperationException("asked to");
}
