// Assemblies, modules, load contexts and custom attributes, as reflection shows them.
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

enum Shade : short { Dark = -2 }

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true, Inherited = false)]
class NoteAttribute(sbyte small, double real, string text, Type type, Shade shade, object boxed, float[] list) : Attribute
{
    public object[] Mixed;
    public string Title { get; set; }

    public override string ToString() =>
        $"{small} {real} {text} {type} {shade} {boxed} {list?.Sum()} [{string.Join(",", Mixed ?? [])}] {Title}";
}

[Note(-1, 2.5, "é", typeof(Uri), Shade.Dark, Shade.Dark, [1, 2], Mixed = [1L, "two", null, typeof(int[])], Title = "t")]
[Note(0, 0, null, null, 0, null, null, Title = null)]
public class Outer
{
    public const string Empty = "";
    public const float Half = 0.5f;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public int[] Fixed;
    public int Größe => 1;

    public class Inner;

    class Hidden;
}

static class Program
{
    sealed class Failing : AssemblyLoadContext
    {
        protected override Assembly Load(AssemblyName name) => throw new InvalidOperationException(name.FullName);
    }

    static void Show(string label, Func<object> read)
    {
        try { Console.WriteLine($"{label}: {read()}"); }
        catch (Exception e)
        {
            string detail = e.InnerException?.Message ?? e.Message.Trim();
            Console.WriteLine($"{label}: {e.GetType().Name}: {detail}");
        }
    }

    static string Kind(Module module)
    {
        module.GetPEKind(out var kind, out var machine);
        return $"{kind} {machine}";
    }

    static void Main()
    {
        Assembly self = Assembly.GetExecutingAssembly(), core = typeof(object).Assembly;
        Show("self", () => (self.FullName, self == Assembly.GetEntryAssembly(), self.EntryPoint.Name));
        Show("core", () => (core.GetName().FullName, core.GetName().Flags, core.ImageRuntimeVersion));
        Show("kinds", () => (Kind(self.ManifestModule), Kind(core.ManifestModule), Kind(typeof(Uri).Module)));
        Show("references", () => self.GetReferencedAssemblies()[0]);
        Show("types", () => string.Join(" ", self.GetExportedTypes().Select(t => t.FullName)));
        Show("all types", () => self.GetTypes().Count(t => t.DeclaringType == typeof(Outer)));
        Show("by name", () => (self.GetType("outer+hidden", false, true), self.GetType("<Module>"), self.GetType("Inner")));
        Show("forwarded", () => Type.GetType("System.Environment+SpecialFolder, netstandard").Assembly == core);
        Show("forwarders", () => Assembly.Load("System.Buffers").GetForwardedTypes().Single());
        Show("resource", () => core.GetManifestResourceInfo("System.Private.CoreLib.Strings.resources").ResourceLocation);
        Show("absent", () => Assembly.Load("Absent"));
        Show("absent version", () => Assembly.Load("Absent, Version=1.2"));
        Show("too new", () => Assembly.Load("System.Linq, Version=99.0.0.0"));
        Show("failing resolver", () => new Failing().LoadFromAssemblyName(new AssemblyName("Absent")));

        Assembly copy = Assembly.Load(File.ReadAllBytes(self.Location));
        Show("copy", () => (copy == self, copy.Location, copy.ManifestModule.Name, copy.ManifestModule.ScopeName));
        Assembly made = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.Run);
        Show("dynamic", () => (made.FullName, made.IsDynamic, made.ManifestModule.Name, Kind(made.ManifestModule)));

        foreach (object note in typeof(Outer).GetCustomAttributes(typeof(NoteAttribute), true))
            Show("attribute", () => note);
        FieldInfo half = typeof(Outer).GetField("Half");
        Show("constants", () => (half.GetRawConstantValue(), typeof(Outer).GetField("Empty").GetValue(null)));
        Show("resolved", () => (self.ManifestModule.ResolveField(half.MetadataToken).Name,
            self.ManifestModule.ResolveMethod(self.EntryPoint.MetadataToken).Name));
        Show("marshalling", () => typeof(Outer).GetField("Fixed").GetCustomAttribute<MarshalAsAttribute>().SizeConst);
        Show("any case", () => typeof(Outer).GetProperty("GRÖßE", BindingFlags.IgnoreCase | BindingFlags.Public | BindingFlags.Instance)?.Name);
    }
}
