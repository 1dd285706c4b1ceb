// Reflection on the odd kinds of type and member: pointers, open types, thread statics, default interface methods.
using System.Linq;
using System.Reflection;

[assembly: AssemblyVersion("1.2.3.4")]

static unsafe class Program
{
    static string Join<T>(IEnumerable<T> items) => string.Join(", ", items);

    static FieldInfo Field(string name) => typeof(Fields).GetField(name);

    static object RoundTrip(FieldInfo field, object target, object value)
    {
        field.SetValue(target, value);
        return field.GetValue(target);
    }

    static void KindsOfType()
    {
        Type[] types =
        [
            typeof(int*), typeof(int).MakeByRefType(), typeof(int[]), typeof(Mixed[,]), typeof(delegate*<int>),
            typeof(Base<>).GetGenericArguments()[0], typeof(void), typeof(string), typeof(Action), typeof(IFirst),
            typeof(Array), typeof(int?), typeof(Span<int>), typeof(Base<>),
        ];
        foreach (Type type in types)
        {
            Show((type.Attributes, type.IsVisible, type.DeclaringType, type.BaseType, type.GetInterfaces().Length,
                type.GetConstructors().Length), type.ToString());
            Try(() => Activator.CreateInstance(type));
            Try(() => RuntimeHelpers.GetUninitializedObject(type));
            Try(() => RuntimeHelpers.SizeOf(type.TypeHandle));
        }
    }

    // CoreLib takes a faster path from the second use of a field on.
    static void FieldValues()
    {
        var fields = new Fields();
        for (int use = 0; use < 2; use++)
        {
            Try(() => RoundTrip(Field("Shared"), null, new Mixed { Number = 1, Text = "b", Maybe = 2 }));
            Try(() => RoundTrip(Field("PerThread"), null, "q"));
            Try(() => (long)Pointer.Unbox(RoundTrip(Field("Address"), fields, Pointer.Box((void*)8, typeof(int*)))));
            Try(() => RoundTrip(Field("Function"), fields, (nint)16));
            Try(() => (RoundTrip(Field("Maybe"), fields, 4), RoundTrip(Field("Maybe"), fields, null)));
            Try(() => RoundTrip(Field("Day"), fields, 3));
            Try(() => typeof(Failing).GetField("Value").GetValue(null));
            Try(() => (Field("Constant").GetValue(null), RoundTrip(Field("Constant"), null, 2)));
        }
        var mixed = new Mixed();
        typeof(Mixed).GetField("Text").SetValueDirect(__makeref(mixed), "z");
        typeof(Mixed).GetField("Maybe").SetValueDirect(__makeref(mixed), 5);
        Show((mixed, typeof(Mixed).GetField("Text").GetValueDirect(__makeref(mixed))));
    }

    static void Signatures()
    {
        Show(Join(Field("Changing").GetRequiredCustomModifiers()));
        Type function = Field("Native").GetModifiedFieldType();
        Show(Join(function.GetFunctionPointerCallingConventions()));
        Show(Join(function.GetFunctionPointerParameterTypes()[0].GetRequiredCustomModifiers()));
        MarshalAsAttribute custom = Field("Custom").GetCustomAttribute<MarshalAsAttribute>();
        Show((custom.Value, custom.MarshalTypeRef, custom.MarshalCookie));
        Show(Join(typeof(int[,]).GetMethods(BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.Instance)));
    }

    static void Inheritance()
    {
        foreach (Type contract in new[] { typeof(IFirst), typeof(ISecond) })
        {
            InterfaceMapping map = typeof(Both).GetInterfaceMap(contract);
            foreach (var (declared, target) in map.InterfaceMethods.Zip(map.TargetMethods))
                Show((target?.DeclaringType, target), declared.ToString());
        }
        foreach (PropertyInfo property in typeof(Derived).GetProperties())
            Show((property.DeclaringType, property.GetMethod.GetBaseDefinition().DeclaringType), property.ToString());
        Try(() => typeof(Base<string>).GetMethod("Narrow").MakeGenericMethod(typeof(int)));
        Show(typeof(Base<string>).GetMethod("Narrow").GetGenericArguments()[0].DeclaringMethod.DeclaringType);
    }

    static void Names()
    {
        foreach (Type type in new[] { typeof(Declared), typeof(Mixed), typeof(Base<int>), typeof(Жук.Über), typeof(IMarker) })
            Show(type.GUID, type.Name);
        Show(Type.GetType("жУК+üBER", throwOnError: false, ignoreCase: true));
        Show(Type.GetType("жУК", throwOnError: false, ignoreCase: false));
        Show((Join(Enum.GetNames<Signed>()), Join(Enum.GetValues<Signed>().Select(value => (int)value))));
    }

    static void Main()
    {
        KindsOfType();
        FieldValues();
        Signatures();
        Inheritance();
        Names();
    }
}

public record struct Mixed
{
    public int Number;
    public string Text;
    public int? Maybe;
}

public unsafe class Fields
{
    public static readonly int Constant = 1;
    [ThreadStatic] public static string PerThread;
    public static Mixed Shared;
    public int* Address;
    public delegate*<int, void> Function;
    public delegate* unmanaged[Cdecl, SuppressGCTransition]<in int, void> Native;
    public int? Maybe;
    public DayOfWeek Day;
    public volatile int Changing;
    [MarshalAs(UnmanagedType.CustomMarshaler, MarshalType = "Both", MarshalCookie = "crumb")] public object Custom;
}

public static class Failing
{
    public static int Value;

    static Failing() => throw new InvalidOperationException();
}

interface IFirst
{
    static abstract int Static();
    void Plain();
    void Default() { }
    void Generic<T>();
    int Property => 1;
}

interface ISecond : IFirst
{
    void IFirst.Default() { }
    void Own();
}

class Both : ISecond
{
    public static int Static() => 1;
    public void Plain() { }
    public void Generic<T>() { }
    public void Own() { }
}

class Base<T>
{
    public T Hidden { get; set; }
    public virtual object Covariant => 1;
    public void Narrow<U>() where U : T { }
}

class Derived : Base<int>
{
    public new int Hidden { get; set; }
    public override string Covariant => "";
}

[Guid("01020304-0506-0708-090a-0b0c0d0e0f10")]
class Declared;

interface IMarker;

class Жук
{
    public class Über;
}

enum Signed : sbyte { Below = -1, Above = 1 }
