// Small kernels, each of which leans on one optimization. gains.py times them with and without it.
// With no argument this lists them; with a kernel's name it prints the best time of a call, and the result.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;

[AttributeUsage(AttributeTargets.Method)]
sealed class KernelAttribute(string switches) : Attribute
{
    // What CLARET_SKIP_PASSES must name to turn the optimization off.
    public string Switches { get; } = switches;
}

static class Data
{
    public const int Length = 2000;

    // Not read-only, so that the compiler knows neither their lengths nor their values.
    public static int Count = Length;
    public static int[] Numbers = Random(1), Others = Random(2), Output = new int[Length];

    static int[] Random(int seed)
    {
        var random = new Random(seed);
        return [.. Enumerable.Range(0, Length).Select(_ => random.Next(1000))];
    }
}

static class Driver
{
    static readonly TimeSpan Duration = TimeSpan.FromSeconds(0.6);

    static void Main(string[] arguments)
    {
        var kernels = typeof(Driver).Assembly.GetTypes().SelectMany(type => type.GetMethods())
            .Where(method => method.IsDefined(typeof(KernelAttribute)));
        foreach (MethodInfo kernel in kernels)
        {
            if (arguments.Length == 0)
                Console.WriteLine($"{kernel.Name} {kernel.GetCustomAttribute<KernelAttribute>().Switches}");
            else if (arguments[0] == kernel.Name)
                Time(kernel.CreateDelegate<Func<long>>());
        }
    }

    // The best of many short runs is the optimized code's, and is steady on a busy machine.
    static void Time(Func<long> kernel)
    {
        const int Calls = 20;
        long result = kernel();
        double best = double.MaxValue;
        for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start) < Duration;)
        {
            long before = Stopwatch.GetTimestamp();
            for (int call = 0; call < Calls; call++)
                kernel();
            best = Math.Min(best, (Stopwatch.GetTimestamp() - before) * 1e9 / Stopwatch.Frequency / Calls);
        }
        Console.WriteLine($"{best:F0} {result}");
    }
}
