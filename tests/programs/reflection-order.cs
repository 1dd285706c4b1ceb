// The order in which reflection lists fields and the types that load, and the interface map of an abstract class.
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

#pragma warning disable CS0649 // only reflection looks at the fields
class Mixed
{
    public const int Literal = 1;
    [ThreadStatic] public static int PerThread;
    public static int Shared;
    public int First;
    public static string SharedText;
    public string Second;
}

interface IShape
{
    int Area();
    T Scale<T>(T factor);
    int Sides() => 0;
}

abstract class Shape : IShape
{
    public abstract int Area();
    public abstract T Scale<T>(T factor);
}

static class Program
{
    static Type[] TypesOfBrokenLibrary()
    {
        var absent = AssemblyBuilder.DefineDynamicAssembly(new("Absent"), AssemblyBuilderAccess.Run);
        Type parent = absent.DefineDynamicModule("Absent").DefineType("Parent", TypeAttributes.Public).CreateType();
        var library = new PersistedAssemblyBuilder(new("Library"), typeof(object).Assembly);
        ModuleBuilder module = library.DefineDynamicModule("Library");
        module.DefineType("Orphan", TypeAttributes.Public, parent).CreateType();
        module.DefineType("Sound", TypeAttributes.Public).CreateType();
        var file = new MemoryStream();
        library.Save(file);
        try { return Assembly.Load(file.ToArray()).GetTypes(); }
        catch (ReflectionTypeLoadException error) { return error.Types; }
    }

    static void Main()
    {
        Show(string.Join(" ", TypesOfBrokenLibrary().Select(type => type?.Name ?? "null")));
        Show(string.Join(" ", typeof(Mixed).GetFields().Select(field => field.Name)));
        foreach (MethodInfo target in typeof(Shape).GetInterfaceMap(typeof(IShape)).TargetMethods)
            Show(target?.DeclaringType + "." + target?.Name);
    }
}
