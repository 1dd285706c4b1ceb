// Threads in lock step make the first use of the same assemblies, types and methods. All must get the same answers.
// Arguments name other assemblies to go through.
using System.Linq;
using System.Reflection;

const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance |
                              BindingFlags.Static | BindingFlags.DeclaredOnly;
string[] names = args.Length > 0 ? args : ["System.Linq", "System.Collections.Concurrent", "System.IO.Pipes"];
var race = new Race(3);
race.Run(() =>
{
    foreach (string name in names)
    {
        var assembly = (Assembly)race.Step(name, () => Assembly.Load(name));
        Array.ForEach((Type[])race.Step(name, assembly.GetTypes), Use);
    }
});
Show(race.Disagreements);

void Use(Type type)
{
    race.Step(type, () => type.Assembly.GetType(type.FullName));
    race.Step(type, type.GetInterfaces);
    race.Step(type, () => type.MakeArrayType(2));
    race.Step(type, () => typeof(KeyValuePair<,>).MakeGenericType(type, typeof(int)));
    race.Step(type, () => Marshal.SizeOf(type));
    race.Step(type, () => type.GetCustomAttributes(false).Select(attribute => attribute.GetType()).ToArray());
    race.Step(type, () => type.GetFields(Declared).Select(field => field.FieldType).ToArray());
    race.Step(type, () => type.GetInterfaces().SelectMany(contract => type.GetInterfaceMap(contract).TargetMethods)
        .Select(method => method?.MethodHandle).ToArray());
    foreach (MethodInfo method in type.GetMethods(Declared).Where(method => !method.IsAbstract && !method.ContainsGenericParameters))
        race.Step(method, () => Compile(method.MethodHandle));
}

static nint Compile(RuntimeMethodHandle method)
{
    RuntimeHelpers.PrepareMethod(method);
    return method.GetFunctionPointer();
}

sealed class Race(int count)
{
    readonly Barrier line = new(count);
    readonly object[] answers = new object[count];
    [ThreadStatic] static int runner;
    public int Disagreements;

    public void Run(Action body) => Together(count, index => { runner = index; body(); });

    // The first runner also asks again, since a later answer must be the same too. An exception is an answer.
    public object Step(object subject, Func<object> use, [CallerArgumentExpression(nameof(use))] string text = null)
    {
        line.SignalAndWait();
        answers[runner] = Answer(use);
        line.SignalAndWait();
        object first = answers[0];
        if (!Same(first, answers[runner]) || runner == 0 && !Same(first, Answer(use)))
            Console.WriteLine($"{Interlocked.Increment(ref Disagreements)}: {subject}: {text}: {first} and {answers[runner]}");
        return first;
    }

    static object Answer(Func<object> use)
    {
        try { return use(); }
        catch (Exception error) { return error.GetType().Name + error.Message; }
    }

    static bool Same(object first, object second) =>
        System.Collections.StructuralComparisons.StructuralEqualityComparer.Equals(first, second);
}
