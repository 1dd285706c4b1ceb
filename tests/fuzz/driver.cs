// The managed half of the target "attributes". As an assembly it is also a seed, with shapes that the test programs lack.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public enum Small : byte { One = 1 }
public enum Wide : long { One = 1 }

public sealed class SubjectAttribute : Attribute
{
    public SubjectAttribute() { }
    public SubjectAttribute(object value) { }
    public SubjectAttribute(bool flag, char letter, long number, double real, Small small, string text) { }
    public SubjectAttribute(Type type, int[] numbers, object[] values, Type[] types, Wide[] wides) { }
    public object Any;
    public int Number;
    public string Text { get; set; }
    public Wide[] Wides { get; set; }
}

public static unsafe class Driver
{
    // An input's first byte picks one of these, and the rest is the blob.
    static readonly ConstructorInfo[] Constructors =
    [
        .. typeof(SubjectAttribute).GetConstructors(),
        typeof(AttributeUsageAttribute).GetConstructor([typeof(AttributeTargets)]),
        typeof(MethodImplAttribute).GetConstructor([typeof(MethodImplOptions)]),
        typeof(DllImportAttribute).GetConstructor([typeof(string)]),
        typeof(StructLayoutAttribute).GetConstructor([typeof(LayoutKind)]),
        typeof(FieldOffsetAttribute).GetConstructor([typeof(int)]),
        typeof(MarshalAsAttribute).GetConstructor([typeof(UnmanagedType)]),
        typeof(GuidAttribute).GetConstructor([typeof(string)]),
        typeof(InlineArrayAttribute).GetConstructor([typeof(int)]),
    ];

    static void Try(Action step)
    {
        try { step(); }
        catch (Exception error) when (error is not (NullReferenceException or AccessViolationException)) { }
    }

    public static void Apply(byte* input, int size)
    {
        if (size == 0)
            return;
        ConstructorInfo constructor = Constructors[input[0] % Constructors.Length];
        byte[] blob = new ReadOnlySpan<byte>(input + 1, size - 1).ToArray();
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("input"), AssemblyBuilderAccess.RunAndCollect);
        TypeBuilder builder = assembly.DefineDynamicModule("input").DefineType("Marked",
            TypeAttributes.Sealed | TypeAttributes.SequentialLayout, typeof(ValueType));
        FieldBuilder field = builder.DefineField("Field", typeof(string), FieldAttributes.Public);
        MethodBuilder method = builder.DefineMethod("Method", MethodAttributes.Public | MethodAttributes.Static);
        method.GetILGenerator().Emit(OpCodes.Ret);
        Try(() => builder.SetCustomAttribute(constructor, blob));
        if (constructor.DeclaringType != typeof(SubjectAttribute))
        {
            Try(() => field.SetCustomAttribute(constructor, blob));
            Try(() => method.SetCustomAttribute(constructor, blob));
        }
        Try(() => Read(builder.CreateType()));
    }

    static void Read(Type type)
    {
        Try(() => type.GetCustomAttributes(false));
        Try(() => type.GetField("Field").GetCustomAttributes(false));
        Try(() => type.GetMethod("Method").GetCustomAttributes(false));
        Try(() => _ = type.GUID);
        Try(() => Marshal.SizeOf(type));
    }

    static void Main() { }
}

interface IMaker<out T> { T Make(); int Count => 1; static abstract int Zero(); }
interface IMore<T> : IMaker<T> { int IMaker<T>.Count => 2; U Convert<U>(T value) where U : struct; }
abstract class Shape<T> where T : IComparable<T> { public abstract object Copy(); public virtual T[,] Grid(ref T[] row) => null; }

class Square<T> : Shape<T>, IMore<List<T>> where T : IComparable<T>
{
    [ThreadStatic] static KeyValuePair<T, Guid> last;
    public override Square<T> Copy() => last.Key == null ? this : null;
    List<T> IMaker<List<T>>.Make() => [(last = default).Key];
    public U Convert<U>(List<T> value) where U : struct => default;
    public static int Zero() => 0;
    public class Corner<V> : Square<T> { public V Value = default; }
}

[StructLayout(LayoutKind.Explicit, Size = 32, Pack = 4)]
struct Overlay { [FieldOffset(0)] public string Text; [FieldOffset(8)] public long Bits; [FieldOffset(8)] public Small Low; }
[InlineArray(3)] struct Three<T> { T first; }
ref struct Cursor { public ref int At; public Span<Overlay> Rest; public Cursor(ref int at) { At = ref at; Rest = default; } }
delegate int Callback([MarshalAs(UnmanagedType.LPWStr)] string text);

[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
class Record
{
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 8)] public string Name = "";
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public bool[] Flags = [];
    public Three<int> Numbers = default;
}

static unsafe class Imports
{
    static ReadOnlySpan<int> Data => [1, 2, 3, 4];
    [DllImport("none")] static extern int Call(Record record, Callback callback, [MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 3)] out int[] items, int count);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "Bits")] static extern ref long Bits(ref Overlay overlay);
    static int Indirect(delegate* unmanaged[SuppressGCTransition]<int*, int> function) { fixed (int* data = Data) return function(data); }
}
