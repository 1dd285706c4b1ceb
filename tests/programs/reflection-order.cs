// The order in which reflection lists fields, and the interface map of an abstract class.
using System.Linq;
using System.Reflection;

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
    static void Main()
    {
        Show(string.Join(" ", typeof(Mixed).GetFields().Select(field => field.Name)));
        foreach (MethodInfo target in typeof(Shape).GetInterfaceMap(typeof(IShape)).TargetMethods)
            Show(target?.DeclaringType + "." + target?.Name);
    }
}
