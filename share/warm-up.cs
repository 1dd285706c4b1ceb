// The training run of the framework image. It uses the class library as small programs commonly do, so that the
// methods which they start with are compiled once, when claret is built. It checks nothing, and prints to nowhere.
#nullable enable
using System;
using System.Buffers;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.ComponentModel;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;
using System.Xml.Linq;

enum Level { Low, Middle, High }

[Description("a record")]
record Order(string Customer, int Count, decimal Price, Level Level, DateTime Placed);

class Settings
{
    public string Name { get; set; } = "name";
    public int Retries { get; set; } = 3;
    public long Limit { get; set; } = 1L << 40;
    public double Ratio { get; set; } = 0.25;
    public bool Verbose { get; set; }
    public int? Port { get; set; } = 80;
    public Guid Id { get; set; } = Guid.NewGuid();
    public DateTimeOffset Changed { get; set; } = DateTimeOffset.Now;
    public string[] Paths { get; set; } = ["a", "b"];
    public List<string> Words { get; set; } = ["c"];
    public List<int> Numbers { get; set; } = [1, 2];
    public Dictionary<string, string> Labels { get; set; } = new() { ["k"] = "v" };
    public Dictionary<string, int> Counts { get; set; } = new() { ["k"] = 1 };
    public List<Order> Orders { get; set; } = [new("Ada", 2, 9.5m, Level.High, DateTime.UtcNow)];
}

static class WarmUp
{
    static readonly string[] words = "the quick brown fox jumps over the lazy dog".Split(' ');

    static void Show(object? value) => Console.WriteLine(value);

    static void Terminal()
    {
        Console.Write("");
        Console.Error.Write("");
        Console.Out.Flush();
        Show(Console.IsOutputRedirected || Console.IsInputRedirected);
        Console.WriteLine("text");
        Console.WriteLine(1);
        Console.WriteLine(1L);
        Console.WriteLine(1.5);
        Console.WriteLine(true);
        Console.WriteLine('c');
        Console.WriteLine("{0} {1,-8} {2:N2}", 1, "two", 3.0);
        Console.WriteLine();
        Show(Environment.GetEnvironmentVariable("HOME") + Environment.CurrentDirectory + Environment.ProcessorCount);
        Show(Environment.GetEnvironmentVariables().Count + Environment.GetCommandLineArgs()[0] + AppContext.BaseDirectory);
        Show(RuntimeInformation.FrameworkDescription + RuntimeInformation.OSDescription + Environment.Version);
    }

    static void Text()
    {
        var builder = new StringBuilder().Append(1).Append(' ').Append(2.5).AppendLine("x").AppendFormat("{0:X4}", 255);
        string text = $"{builder} {7,5} {8L:N0} {0.125:F2} {1.5f} {9.99m:C} {Level.High} {DateTime.Now} {words[0],-9}|{true}";
        Show(text.Trim().ToUpperInvariant().ToLower().Replace("x", "y").PadLeft(80).PadRight(90).Substring(2).TrimEnd('|'));
        Show(string.Join(", ", text.Split(['|', ','], StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries)));
        Show(string.Join(' ', new List<int> { 1, 2 }) + string.Concat(words) + new string('-', 20) + string.Join("", words.Skip(1)));
        Show(text.StartsWith("1") && text.EndsWith("e") && text.Contains("2") && text.IndexOf("x") < text.LastIndexOf('|'));
        foreach (StringComparison how in Enum.GetValues<StringComparison>())
            Show(string.Compare(text, "a", how) + text.IndexOf("HIGH", how) + $"{text.Equals("b", how)}{text.StartsWith("b", how)}");
        Show(Encoding.UTF8.GetString(Convert.FromBase64String(Convert.ToBase64String(Encoding.UTF8.GetBytes(text + "é")))));
        Show(int.Parse("12") + long.Parse("13") + double.Parse("1.5e3", CultureInfo.InvariantCulture) + $"{decimal.Parse("2")}");
        Show(int.TryParse("x", out _) || bool.Parse("true") && Enum.Parse<Level>("low", ignoreCase: true).HasFlag(Level.High));
        Show(DateTime.Parse("2020-02-03").AddDays(1).ToString("yyyy-MM-dd HH:mm") + DateTimeOffset.UtcNow.ToString("O"));
        Show($"{TimeSpan.FromSeconds(90)} {Guid.NewGuid()} {Version.Parse("1.2.3")} {new Uri("https://example.com/a?b=c").Host}");
        Show(Math.Round(Math.Sqrt(new Random(1).Next(9) + Random.Shared.NextDouble()), 2).ToString(CultureInfo.InvariantCulture));
    }

    static void Collect<T>(T[] items) where T : notnull
    {
        var list = new List<T>(items) { items[0] };
        list.AddRange(items);
        list.Sort();
        list.Remove(items[1]);
        Array.Sort(items, (a, b) => Comparer<T>.Default.Compare(b, a));
        var set = new HashSet<T>(list) { items[0] };
        var queue = new Queue<T>(set);
        var stack = new Stack<T>([queue.Dequeue()]);
        var counts = new Dictionary<T, int>();
        var names = new Dictionary<string, T>(StringComparer.OrdinalIgnoreCase);
        foreach (T item in list)
        {
            counts[item] = counts.GetValueOrDefault(item) + 1;
            names.TryAdd($"{item}", item);
        }
        foreach (var (key, count) in new SortedDictionary<T, int>(counts))
            Show($"{key} {count} {set.Contains(key)} {counts.ContainsKey(key)} {list.Contains(stack.Peek())}");
        Show(names.Values.Where(set.Contains).Select(item => $"{item}").OrderBy(name => name).First() + names.Keys.Count());
        Show(list.Distinct().OrderByDescending(item => item).ThenBy(item => $"{item}".Length).Take(3).ToList().Last());
        Show(list.GroupBy(item => item).OrderBy(group => group.Count()).ToDictionary(group => group.Key, Enumerable.Count).Count);
        Show(items.Select(item => item).Concat(list).Skip(1).Reverse().ToArray().Any(set.Contains) && items.All(set.Contains));
        Show(list.SelectMany(_ => items).FirstOrDefault(set.Contains) + $"{items.Max()}{list.Sum(item => $"{item}".Length)}");
    }

    static void Collections()
    {
        Collect([3, 1, 2]);
        Collect([3L, 1L, 2L]);
        Collect([0.3, 0.1, 0.2]);
        Collect(words.ToArray());
        Show(Enumerable.Range(0, 9).Where(n => n > 2).Select(n => n * n).Sum() + new[] { 1.0 }.Average() + new[] { 1L }.Sum());
        var shared = new ConcurrentDictionary<string, int>();
        Show(shared.GetOrAdd("a", key => key.Length) + ImmutableArray.Create(words).Length + new Hashtable { [1] = 2 }.Count);
        Show(new Lazy<string>(() => $"{(1, "a")}{HashCode.Combine(1, "a")}").Value + new Dictionary<string, object> { ["a"] = 1 }["a"]);
        ArrayPool<byte>.Shared.Return(ArrayPool<byte>.Shared.Rent(100));
    }

    static void Patterns()
    {
        string text = string.Join(' ', words) + " 10.20-rc1 user@example.com";
        foreach (RegexOptions how in new[] { RegexOptions.None, RegexOptions.IgnoreCase | RegexOptions.Compiled })
        {
            foreach (string pattern in new[] { @"(?<name>\w+)@([a-z]+)\.com$", @"^the|\b\d{1,3}(?:\.\d+)*(-[^ ]+)?", @"\s+.*?o" })
            {
                var regex = new Regex(pattern, how);
                Match match = regex.Match(text);
                Show($"{regex.IsMatch(text)} {match.Groups[1].Value} {match.Groups["name"].Success} {regex.Matches(text).Count}");
                Show(regex.Replace(text, "[$0]") + regex.Split(text).Length + Regex.IsMatch(text, pattern));
            }
        }
    }

    static void Documents()
    {
        var web = new JsonSerializerOptions(JsonSerializerDefaults.Web) { WriteIndented = true, Converters = { new JsonStringEnumConverter() } };
        foreach (JsonSerializerOptions? how in new[] { null, web })
            Show(JsonSerializer.Deserialize<Settings>(JsonSerializer.Serialize(new Settings(), how), how)!.Orders[0]);
        string json = JsonSerializer.Serialize(new { Name = "é\n", Items = new[] { 1, 2 } });
        using JsonDocument document = JsonDocument.Parse(json);
        Show(document.RootElement.GetProperty("Items").EnumerateArray().First().GetInt32() + JsonNode.Parse(json)!["Name"]!.ToJsonString());
        Show(XDocument.Parse("<?xml version='1.0'?><a b='c'><!-- d --><e>f</e></a>").Descendants("e").First().Parent);
    }

    static async Task Files()
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory();
        string path = Path.GetFullPath(Path.Combine(Directory.CreateDirectory(folder + "/inner").FullName, "words.txt"));
        File.WriteAllLines(path, words);
        File.WriteAllText(path, File.ReadAllText(path) + File.ReadAllLines(path)[0] + File.ReadLines(path).First());
        await File.WriteAllTextAsync(path, await File.ReadAllTextAsync(path));
        File.WriteAllBytes(Path.ChangeExtension(path, "bin"), SHA256.HashData(File.ReadAllBytes(path)));
        using (var packed = new GZipStream(new MemoryStream(), CompressionLevel.Fastest))
        using (FileStream stream = File.OpenRead(path))
            await stream.CopyToAsync(packed);
        foreach (string file in Directory.GetFiles(folder.FullName, "*.txt", SearchOption.AllDirectories))
            Show($"{Path.GetFileName(file)} {File.Exists(file)} {new FileInfo(file).Length} {File.GetLastWriteTimeUtc(file)}");
        folder.Delete(recursive: true);
        using Process child = Process.Start(new ProcessStartInfo("/bin/sh", ["-c", "echo"]) { RedirectStandardOutput = true })!;
        Show(child.StandardOutput.ReadToEnd());
        await child.WaitForExitAsync();
    }

    static async Task Threads()
    {
        var watch = Stopwatch.StartNew();
        using var cancellation = new CancellationTokenSource(TimeSpan.FromMinutes(1));
        using var gate = new SemaphoreSlim(1);
        await gate.WaitAsync(cancellation.Token);
        await Task.WhenAll(Task.Run(() => 1), Task.Run(() => "a"), Task.Delay(1), Task.Run(async () => await Task.Yield()));
        var channel = Channel.CreateUnbounded<string>();
        await channel.Writer.WriteAsync("a");
        Show(await channel.Reader.ReadAsync());
        var thread = new Thread(() => Parallel.For(0, 4, _ => { lock (words) Thread.Sleep(0); }));
        thread.Start();
        thread.Join();
        Show(watch.Elapsed.TotalMilliseconds + watch.ElapsedMilliseconds + GC.GetTotalMemory(forceFullCollection: true));
    }

    static void Reflection()
    {
        Assembly assembly = Assembly.GetEntryAssembly()!;
        Show(assembly.GetName().Version + assembly.Location + AssemblyLoadContext.GetLoadContext(Assembly.Load("System.Linq")));
        foreach (Type type in assembly.GetTypes())
            Show($"{type.FullName} {type.GetCustomAttribute<DescriptionAttribute>()} {type.GetInterfaces().Length} {type.GetFields().Length}");
        object settings = Activator.CreateInstance(Type.GetType("Settings")!)!;
        foreach (PropertyInfo property in settings.GetType().GetProperties())
            property.SetValue(settings, property.GetValue(settings));
        Show(typeof(string).GetMethod("Trim", [])!.Invoke(" a ", null) + typeof(List<>).MakeGenericType(typeof(Order)).Name);
        Expression<Func<Settings, bool>> test = value => value.Retries + 1 > 2 && value.Name != null;
        Show(test.Compile()((Settings)settings));
        var method = new DynamicMethod("Same", typeof(object), [typeof(object)]);
        method.GetILGenerator().Emit(OpCodes.Ldarg_0);
        method.GetILGenerator().Emit(OpCodes.Ret);
        Show(method.CreateDelegate<Func<object, object>>()(1));
    }

    static void Failures()
    {
        foreach (Action action in new Action[] { () => int.Parse("x"), () => Show(words[99]), () => File.OpenRead(""), () => throw new InvalidOperationException("no") })
        {
            try
            {
                action();
            }
            catch (Exception exception) when (exception.Message != "")
            {
                Show(exception);
            }
        }
    }

    static async Task Main()
    {
        Terminal();
        Text();
        Collections();
        Patterns();
        Documents();
        await Files();
        await Threads();
        Reflection();
        Failures();
    }
}
