// What cannot be marshalled is refused when it is called, with .NET's exception and message.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;
using static System.Runtime.InteropServices.UnmanagedType;

#pragma warning disable CS0169, CS0618, CS0649
[StructLayout(LayoutKind.Auto)] struct Automatic { int a; long b; }
struct Pair<T> { T a, b; }
struct HoldsObject { object field; }
struct HoldsArray { int[] field; }
struct HoldsBuilder { StringBuilder field; }
struct HoldsAutomatic { Automatic field; }
struct HoldsBadInteger { [MarshalAs(I2)] int field; }
struct HoldsBadString { [MarshalAs(I4)] string field; }
struct HoldsEmptyString { [MarshalAs(ByValTStr, SizeConst = 0)] string field; }
struct HoldsEmptyArray { [MarshalAs(ByValArray, SizeConst = 0)] int[] field; }
struct HoldsHandleRef { HandleRef field; }
struct HoldsHolder { HoldsObject inner; }
struct HoldsNullable { int? field; }
struct HoldsFunc { Func<int> field; }
struct HoldsWide { Int128 field; }
[StructLayout(LayoutKind.Sequential)] class Layout { int a; }
[StructLayout(LayoutKind.Sequential)] class Generic<T> { int a; }
enum Color { Red }
class NoConstructor(int unused) : SafeHandle(unused, false)
{
    public override bool IsInvalid => true;
    protected override bool ReleaseHandle() => true;
}

static unsafe class Imports
{
    const string C = "libc", F = "getpid";
    [DllImport(C, EntryPoint = F)] static extern void Int([MarshalAs(I8)] int a);
    [DllImport(C, EntryPoint = F)] static extern void IntAsError([MarshalAs(Error)] int a, [MarshalAs(U4)] Color b);
    [DllImport(C, EntryPoint = F)] static extern void Byte([MarshalAs(I4)] byte a);
    [DllImport(C, EntryPoint = F)] static extern void Short([MarshalAs(I4)] short a);
    [DllImport(C, EntryPoint = F)] static extern void Long([MarshalAs(I4)] long a);
    [DllImport(C, EntryPoint = F)] static extern void Native([MarshalAs(I8)] nint a);
    [DllImport(C, EntryPoint = F)] static extern void Single([MarshalAs(R8)] float a);
    [DllImport(C, EntryPoint = F)] static extern void Double([MarshalAs(R4)] double a);
    [DllImport(C, EntryPoint = F)] static extern void Boolean([MarshalAs(VariantBool)] bool a);
    [DllImport(C, EntryPoint = F)] static extern void Char([MarshalAs(I4)] char a);
    [DllImport(C, EntryPoint = F)] static extern void Pointer([MarshalAs(I4)] int* a);
    [DllImport(C, EntryPoint = F)] static extern void PointerToBools(Pair<bool>* a);
    [DllImport(C, EntryPoint = F)] static extern void String([MarshalAs(I4)] string a);
    [DllImport(C, EntryPoint = F)] static extern void OutString([Out, MarshalAs(LPWStr)] string a);
    [DllImport(C, EntryPoint = F)] static extern void OutNarrowString([Out] string a);
    [DllImport(C, EntryPoint = F)] static extern void BasicString([MarshalAs(VBByRefStr)] ref string a);
    [DllImport(C, EntryPoint = F)] static extern void Builder([MarshalAs(BStr)] StringBuilder a);
    [DllImport(C, EntryPoint = F)] static extern void Object(object a);
    [DllImport(C, EntryPoint = F)] static extern void Unknown([MarshalAs(IUnknown)] object a);
    [DllImport(C, EntryPoint = F)] static extern void Interface(IDisposable a);
    [DllImport(C, EntryPoint = F)] static extern void Class(Uri a);
    [DllImport(C, EntryPoint = F)] static extern void AnyArray(Array a);
    [DllImport(C, EntryPoint = F)] static extern void AnyByReference([MarshalAs(AsAny)] ref object a);
    [DllImport(C, EntryPoint = F)] static extern void LayoutClass([MarshalAs(I4)] Layout a);
    [DllImport(C, EntryPoint = F)] static extern void GenericClass(Generic<int> a);
    [DllImport(C, EntryPoint = F)] static extern void Delegate([MarshalAs(I4)] Action a);
    [DllImport(C, EntryPoint = F)] static extern void AnyDelegate(Delegate a, MulticastDelegate b);
    [DllImport(C, EntryPoint = F)] static extern void GenericDelegate(Func<int> a);
    [DllImport(C, EntryPoint = F)] static extern void Struct([MarshalAs(I4)] Pair<int> a);
    [DllImport(C, EntryPoint = F)] static extern void StructPointer([MarshalAs(LPStruct)] Pair<int> a);
    [DllImport(C, EntryPoint = F)] static extern void AutomaticStruct(Automatic a);
    [DllImport(C, EntryPoint = F)] static extern void GenericStruct(Pair<bool> a);
    [DllImport(C, EntryPoint = F)] static extern void Nullable(int? a);
    [DllImport(C, EntryPoint = F)] static extern void Vector(Vector128<int> a);
    [DllImport(C, EntryPoint = F)] static extern void VectorByReference(ref Vector128<int> a);
    [DllImport(C, EntryPoint = F)] static extern void Vectors(Vector128<int>[] a);
    [DllImport(C, EntryPoint = F)] static extern void Wide(Int128 a);
    [DllImport(C, EntryPoint = F)] static extern void WideInside(HoldsWide a);
    [DllImport(C, EntryPoint = F)] static extern void WideByReference(ref Int128 a);
    [DllImport(C, EntryPoint = F)] static extern void Decimal([MarshalAs(I4)] decimal a);
    [DllImport(C, EntryPoint = F)] static extern void Guid([MarshalAs(I4)] Guid a);
    [DllImport(C, EntryPoint = F)] static extern void Date([MarshalAs(I4)] DateTime a);
    [DllImport(C, EntryPoint = F)] static extern void Offset(DateTimeOffset a);
    [DllImport(C, EntryPoint = F)] static extern void Handles(RuntimeTypeHandle a, RuntimeMethodHandle b, RuntimeFieldHandle c);
    [DllImport(C, EntryPoint = F)] static extern void Array([MarshalAs(I4)] int[] a);
    [DllImport(C, EntryPoint = F)] static extern void Jagged(int[][] a);
    [DllImport(C, EntryPoint = F)] static extern void Objects(object[] a);
    [DllImport(C, EntryPoint = F)] static extern void Classes(Layout[] a);
    [DllImport(C, EntryPoint = F)] static extern void Delegates(Action[] a);
    [DllImport(C, EntryPoint = F)] static extern void SafeHandles(SafeHandle[] a);
    [DllImport(C, EntryPoint = F)] static extern void CriticalHandles(CriticalHandle[] a);
    [DllImport(C, EntryPoint = F)] static extern void Builders(StringBuilder[] a);
    [DllImport(C, EntryPoint = F)] static extern void Strings([MarshalAs(LPArray, ArraySubType = I4)] string[] a);
    [DllImport(C, EntryPoint = F)] static extern void Utf8Strings([MarshalAs(LPArray, ArraySubType = LPUTF8Str)] string[] a);
    [DllImport(C, EntryPoint = F)] static extern void Integers([MarshalAs(LPArray, ArraySubType = I2)] int[] a);
    [DllImport(C, EntryPoint = F)] static extern void Booleans([MarshalAs(LPArray, ArraySubType = R4)] bool[] a);
    [DllImport(C, EntryPoint = F)] static extern void SizeIndex([MarshalAs(LPArray, SizeParamIndex = 3)] out int[] a);
    [DllImport(C, EntryPoint = F)] static extern void SizeType([MarshalAs(LPArray, SizeParamIndex = 1)] out int[] a, float b);
    [DllImport(C, EntryPoint = F)] static extern void HandleAs([MarshalAs(I4)] SafeHandle a);
    [DllImport(C, EntryPoint = F)] static extern void NullHandle(SafeHandle a);
    [DllImport(C, EntryPoint = F)] static extern void NullCriticalHandle(CriticalHandle a);
    [DllImport(C, EntryPoint = F)] static extern void AbstractHandle(out SafeHandle a);
    [DllImport(C, EntryPoint = F)] static extern void AbstractCriticalHandle(out CriticalHandle a);
    [DllImport(C, EntryPoint = F)] static extern void UnmakeableHandle(out NoConstructor a);
    [DllImport(C, EntryPoint = F)] static extern void HandleRefByReference(ref HandleRef a);
    [DllImport(C, EntryPoint = F)] static extern void WithOffset(ArrayWithOffset a);
    [DllImport(C, EntryPoint = F)] static extern void CustomValue([MarshalAs(CustomMarshaler, MarshalType = "Layout")] int a);
    [DllImport(C, EntryPoint = F)] static extern void CustomMissing([MarshalAs(CustomMarshaler, MarshalType = "None")] string a);
    [DllImport(C, EntryPoint = F)] static extern void CustomUnfit([MarshalAs(CustomMarshaler, MarshalType = "Layout")] string a);
    [DllImport(C, EntryPoint = F)] static extern void FieldObject(HoldsObject a);
    [DllImport(C, EntryPoint = F)] static extern void FieldArray(HoldsArray a);
    [DllImport(C, EntryPoint = F)] static extern void FieldBuilder(HoldsBuilder a);
    [DllImport(C, EntryPoint = F)] static extern void FieldAutomatic(HoldsAutomatic a);
    [DllImport(C, EntryPoint = F)] static extern void FieldInteger(HoldsBadInteger a);
    [DllImport(C, EntryPoint = F)] static extern void FieldString(HoldsBadString a);
    [DllImport(C, EntryPoint = F)] static extern void FieldEmptyString(HoldsEmptyString a);
    [DllImport(C, EntryPoint = F)] static extern void FieldEmptyArray(HoldsEmptyArray a);
    [DllImport(C, EntryPoint = F)] static extern void FieldHandleRef(HoldsHandleRef a);
    [DllImport(C, EntryPoint = F)] static extern void FieldNested(HoldsHolder a);
    [DllImport(C, EntryPoint = F)] static extern void FieldNullable(HoldsNullable a);
    [DllImport(C, EntryPoint = F)] static extern void FieldFunc(HoldsFunc a);
    [DllImport(C, EntryPoint = F)] static extern int[] ReturnsArray();
    [DllImport(C, EntryPoint = F)] static extern ref int ReturnsReference();
    [DllImport(C, EntryPoint = F)] static extern SafeHandle ReturnsAbstract();
    [DllImport(C, EntryPoint = F)] static extern HandleRef ReturnsHandleRef();
    [DllImport(C, EntryPoint = F)] [return: MarshalAs(AsAny)] static extern object ReturnsAny();
    [DllImport(C, EntryPoint = F)] [return: MarshalAs(Currency)] static extern decimal ReturnsCurrency();
}

static class Program
{
    static void Main()
    {
        foreach (MethodInfo method in typeof(Imports).GetMethods(BindingFlags.Static | BindingFlags.NonPublic))
            Try(method.Name, () => method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, new object[method.GetParameters().Length], null) is var _);
        foreach (Type type in typeof(Program).Assembly.GetTypes().Where(t => t.Name.StartsWith("Holds") && t != typeof(HoldsHolder)).Concat([typeof(Automatic), typeof(Color), typeof(string), typeof(int[]), typeof(DateTime), typeof(decimal), typeof(void), typeof(int*)]))
            Try("size of " + type.Name, () => Marshal.SizeOf(type));
        nint memory = Marshal.AllocHGlobal(64);
        Try("StructureToPtr", () => { Marshal.StructureToPtr(new HoldsObject(), memory, false); return true; });
        Try("StructureToPtr", () => { Marshal.StructureToPtr(new Automatic(), memory, false); return true; });
        Try("OffsetOf", () => Marshal.OffsetOf<HoldsObject>("field"));
        Try("Prelink", () => { Marshal.Prelink(typeof(Imports).GetMethod("Class", BindingFlags.Static | BindingFlags.NonPublic)); return true; });
        Callback<ArrayTaker>(a => { });
        Callback<HandleTaker>(a => { });
        Callback<CriticalTaker>(a => { });
        Callback<ReferenceTaker>(a => { });
        Callback<AnyTaker>(a => { });
        Callback<ClassTaker>(a => { });
    }

    delegate void ArrayTaker(int[] a);
    delegate void HandleTaker(SafeHandle a);
    delegate void CriticalTaker(CriticalHandle a);
    delegate void ReferenceTaker(HandleRef a);
    delegate void AnyTaker([MarshalAs(AsAny)] object a);
    delegate void ClassTaker(Uri a);

    static void Callback<T>(T callback) => Try(typeof(T).Name, () => Marshal.GetFunctionPointerForDelegate(callback) != 0);

    static void Try(string label, Func<object> action)
    {
        try { Console.WriteLine($"{label}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name}: {e.Message}"); }
    }
}
