// Plugins and dynamic methods come and go, and memory stays flat. The program loads a copy of itself as the plugin.
// The arguments say how many of each; with a third, it prints its figures.
// args: 90 12000
// stock: the test is of claret's own memory
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

public sealed class Plugin : IComparer<int>, IFormattable
{
    record struct Point(int X, string Name);

    sealed class Cell<T>(T value)
    {
        public static int Made;
        public T Value = value;
    }

    sealed class Refusal(string message) : Exception(message);

    static readonly Dictionary<int, Point> points = [];
    [ThreadStatic] static List<Cell<Uri>> perThread;

    public int Compare(int left, int right) => right - left;

    static long Spin(int count)
    {
        long sum = 0;
        for (int index = 0; index < count; index++)
            sum += new Cell<long>(index).Value % 7 + Cell<long>.Made++ % 2;
        return sum;
    }

    public string ToString(string format, IFormatProvider provider)
    {
        foreach (Point point in Enumerable.Range(0, 50).Select(index => new Point(index, "a point's name")))
            points[point.X] = point;
        perThread ??= [new Cell<Uri>(null)];
        object boxed = points;
        try { throw new Refusal($"{Spin(40_000)} {points[7]} {perThread.Count} {boxed is IEnumerable<Point>}"); }
        catch (Refusal refusal) { return refusal.Message + " " + refusal.TargetSite.Name; }
    }
}

static class Program
{
    const int ToleratedGrowth = 3 << 20;

    // The host's profile of this call fills with types that are gone by the time that it is optimized.
    [MethodImpl(NoInlining)]
    static int Order(IComparer<int> comparer, Func<int, int, int> compare, int value) =>
        comparer.Compare(value, 0) + compare(value, 1);

    [MethodImpl(NoInlining)]
    static string UsePlugin(int round)
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Assembly assembly = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location);
        var plugin = (IComparer<int>)Activator.CreateInstance(assembly.GetType(nameof(Plugin)));
        int sum = Enumerable.Range(0, 20).Sum(value => Order(plugin, plugin.Compare, value));
        string result = $"{sum} {plugin}";
        context.Unload();
        return result;
    }

    [MethodImpl(NoInlining)]
    static string UseMethod(int round)
    {
        var method = new DynamicMethod("Step", typeof(string), [typeof(string)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldstr, "a literal of its own: " + round);
        il.Emit(OpCodes.Call, typeof(string).GetMethod("Concat", [typeof(string), typeof(string)]));
        il.Emit(OpCodes.Ret);
        var call = method.CreateDelegate<Func<string, string>>();
        for (int repeat = round % 100 == 0 ? 400 : 0; repeat > 0; repeat--)
            call("");
        return (round % 10 == 0 ? (string)method.Invoke(null, [">"]) : call(">")).TrimEnd("0123456789".ToCharArray());
    }

    static long ResidentBytes()
    {
        CollectAll();
        CollectAll();
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        return OwnResidentBytes();
    }

    // An emulator leaves its own memory, which grows with all the code that it has seen, out of `maps` but not `smaps`.
    static long OwnResidentBytes()
    {
        HashSet<string> own = [.. File.ReadLines("/proc/self/maps").Select(line => line.Split('-')[0])];
        long total = 0;
        bool isOwn = false;
        foreach (string line in File.ReadLines("/proc/self/smaps"))
        {
            if (char.IsAsciiHexDigitLower(line[0]))
                isOwn = own.Contains(line.Split('-')[0]);
            else if (isOwn && line.StartsWith("Rss:", StringComparison.Ordinal))
                total += long.Parse(line[4..^2]) << 10;
        }
        return total > 1 << 20 ? total : throw new Exception("the mappings were not found");
    }

    static void Repeat(string label, int count, int batch, Func<int, string> use, bool showsFigures)
    {
        string first = use(0);
        var sizes = new List<long>();
        for (int round = 1; round <= count; round++)
        {
            if (use(round) != first)
                throw new Exception($"round {round} gave another result");
            if (round % batch == 0)
                CollectAll();
            if (round % (count / 10) == 0)
                sizes.Add(ResidentBytes());
        }
        Console.WriteLine($"{label} gives {first}; memory is flat: {sizes[^1] - sizes[3] < ToleratedGrowth}");
        if (showsFigures)
            Console.WriteLine("KB after each tenth: " + string.Join(" ", sizes.Select(size => size >> 10)));
    }

    [MethodImpl(NoInlining)]
    static WeakReference LoadAndDrop()
    {
        var context = new AssemblyLoadContext("idle", isCollectible: true);
        var watch = new WeakReference(context.LoadFromAssemblyPath(typeof(Enumerable).Assembly.Location));
        context.Unload();
        return watch;
    }

    // Loading allocates too little on the managed heap to bring a full collection about.
    static bool UnloadsUnasked()
    {
        WeakReference first = LoadAndDrop();
        for (int round = 0; round < 500 && first.IsAlive; round++)
            LoadAndDrop();
        return !first.IsAlive;
    }

    static void Main(string[] args)
    {
        Repeat("the plugin", int.Parse(args[0]), 9, UsePlugin, args.Length > 2);
        Repeat("the method", int.Parse(args[1]), 1200, UseMethod, args.Length > 2);
        Show(UnloadsUnasked());
    }
}
