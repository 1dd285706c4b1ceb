// Prints what depends on a library, on the environment and on the processor, after running hot enough to be optimized.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Loader;
using System.Threading;

class Leaf : Root
{
    public long Own = 7;
}

static class Program
{
    static readonly int Factor = int.Parse(Environment.GetEnvironmentVariable("FACTOR") ?? "1");
    static readonly object Unit = Factor == 1 ? "text" : new Version(1, 2);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Describe(Leaf leaf) =>
        $"{Library.Answer()} {Factor * 1000} {Unit.ToString()} {leaf.Own} {Unsafe.SizeOf<Pair>()} {Vector256.IsHardwareAccelerated}";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Throw() => Library.Fail();

    static long Count(long left, long total) => left == 0 ? total : CountOn(left - 1, total + 1);

    static long CountOn(long left, long total) => left % 2 == 0 ? Count(left, total) : Count(left - 1, total + 1);

    sealed class Context(string folder) : AssemblyLoadContext
    {
        protected override Assembly Load(AssemblyName name) =>
            name.Name == "images_library" ? LoadFromAssemblyPath(Path.Combine(folder, "images_library.dll")) : null;
    }

    static string Run()
    {
        string text = "";
        for (int i = 0; i < 3000; i++)
        {
            text = Describe(new Leaf());
            if (i % 100 == 0)
                Thread.Sleep(1);
        }
        return text;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool HasRareExtension() => System.Runtime.Intrinsics.X86.Pclmulqdq.V256.IsSupported;

    static bool HasLibrary(IEnumerable<Assembly> assemblies) => assemblies.Any(assembly => assembly.GetName().Name == "images_library");

    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod)]
    static extern int Answer([UnsafeAccessorType("Library, alias")] object library);

    // Every version is loaded and in use, but only the first answers to the name.
    static int AnswerByName(string[] folders)
    {
        Assembly[] versions = [.. folders.Select(folder => new Context(folder).LoadFromAssemblyName(new("images_library")))];
        foreach (Assembly version in versions)
            version.GetType("Library").GetMethod("Answer").Invoke(null, null);
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) => versions[0];
        return Answer(null);
    }

    static bool HasIcu() => File.ReadAllText("/proc/self/maps").Contains("libicuuc");

    // Reading the list through reflection, unlike GetSources, does not ask for the sources.
    static bool HasSources() =>
        typeof(EventListener).GetField("s_EventSources", BindingFlags.NonPublic | BindingFlags.Static).GetValue(null)
            is List<WeakReference<EventSource>> sources
        && sources.Any(weak => weak.TryGetTarget(out EventSource source) && source.Name == "System.Runtime");

    static void Lazy()
    {
        bool hadIcu = "ASCII".ToLowerInvariant() == "ascii" && HasIcu();
        bool hadSources = HasSources();
        Console.WriteLine($"icu: {hadIcu} {new CultureInfo("de-DE").NumberFormat.NumberDecimalSeparator == "," && HasIcu()}");
        Console.WriteLine($"sources: {hadSources} {EventSource.GetSources().Any() && HasSources()}");
    }

    static void Main(string[] arguments)
    {
        switch (arguments.FirstOrDefault())
        {
            case "plugin":
                Assembly copy = new Context(arguments[1]).LoadFromAssemblyPath(typeof(Program).Assembly.Location);
                Console.WriteLine(copy.GetType("Program").GetMethod("Run", BindingFlags.NonPublic | BindingFlags.Static).Invoke(null, null));
                Console.WriteLine(HasLibrary(AssemblyLoadContext.Default.Assemblies));
                break;
            case "loaded":
                Console.WriteLine(HasLibrary(AppDomain.CurrentDomain.GetAssemblies()));
                return;
            case "accessor":
                Console.WriteLine(AnswerByName(arguments[1..]));
                return;
            case "hash":
                Console.WriteLine($"{"text".GetHashCode()} {HashCode.Combine(1, 2)}");
                return;
            case "recurse":
                Console.WriteLine(Count(arguments.Length > 1 ? long.Parse(arguments[1]) : 150, 0));
                return;
            case "rare":
                Console.WriteLine(HasRareExtension());
                return;
            case "lazy":
                Lazy();
                return;
            case "throw":
                Throw();
                return;
        }
        Console.WriteLine(Run());
    }
}
