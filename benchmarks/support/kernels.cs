// Runs kernels: small methods that are timed once they are fully optimized. Each suite of them is compiled with this.
// With no argument it lists them. With a kernel's name it prints the nanoseconds for one operation, and the result.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;

[AttributeUsage(AttributeTargets.Method)]
sealed class KernelAttribute(string switches = "") : Attribute
{
    // What CLARET_SKIP_PASSES must name to turn off the optimization that the kernel leans on, if there is one.
    public string Switches { get; } = switches;

    // How many one call does.
    public int Operations { get; set; } = 1;
}

static class Driver
{
    // In nanoseconds, and long enough for the runtime to reach its last tier. Mono has only one.
#if MONO
    const double Duration = 0.1e9;
#else
    const double Duration = 0.5e9;
#endif
    // Long enough for the clock's own cost not to count.
    const double BatchDuration = 30e3;

    static void Main(string[] arguments)
    {
        foreach (MethodInfo method in typeof(Driver).Assembly.GetTypes().SelectMany(type => type.GetMethods()))
        {
            if (method.GetCustomAttribute<KernelAttribute>() is not { } kernel)
                continue;
            if (arguments.Length == 0)
                Console.WriteLine($"{method.Name} {kernel.Switches}");
            else if (arguments[0] == method.Name)
                Time((Func<long>)method.CreateDelegate(typeof(Func<long>)), kernel.Operations);
        }
    }

    static double NanosecondsSince(long start) => (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency;

    // The best of many short batches is the optimized code's, and is steady on a busy machine.
    static void Time(Func<long> kernel, int operations)
    {
        kernel();
        double best = double.MaxValue;
        for (long start = Stopwatch.GetTimestamp(); NanosecondsSince(start) < Duration;)
        {
            int calls = 1 + (int)(BatchDuration / best);
            long before = Stopwatch.GetTimestamp();
            for (int call = 0; call < calls; call++)
                kernel();
            best = Math.Min(best, NanosecondsSince(before) / calls);
        }
        Console.WriteLine(FormattableString.Invariant($"{best / operations:F3} {kernel()}"));
    }
}
