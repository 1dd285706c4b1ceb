// Each form of marshalling, in both directions. A call goes out through one delegate type and comes back in through
// another, so that either side can look at the native form.
// stress: yes
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using static System.Runtime.InteropServices.UnmanagedType;

#pragma warning disable CS0618, CS0649
record struct Mixed(double Weight, bool Flag, char Letter);
record struct Small(float Part, bool Flag);
record struct Floats(float A, float B, DateTime When);
record struct Plain(int A, int B);
[InlineArray(3)] struct Flags { bool first; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] record struct Odd(byte A, bool B, string C, string D, char E);
[StructLayout(LayoutKind.Sequential)] record class Base { public int Id; public string Name; }
[StructLayout(LayoutKind.Sequential)] record class Derived : Base { public bool Extra; }
[StructLayout(LayoutKind.Sequential)] record class Point { public int X, Y; }
[StructLayout(LayoutKind.Explicit)] record struct Union { [FieldOffset(0)] public bool Flag; [FieldOffset(8)] public string Text; }
delegate int Twice(int value);

struct Everything
{
    [MarshalAs(BStr)] public string Basic;
    [MarshalAs(LPWStr)] public string Wide;
    [MarshalAs(ByValTStr, SizeConst = 4)] public string Inline;
    [MarshalAs(ByValArray, SizeConst = 2)] public string[] Names;
    [MarshalAs(ByValArray, SizeConst = 3, ArraySubType = U1)] public bool[] Bits;
    [MarshalAs(ByValArray, SizeConst = 2)] public Mixed[] Parts;
    [MarshalAs(ByValArray, SizeConst = 2)] public char[] Letters;
    [MarshalAs(Currency)] public decimal Price;
    public Flags Flags;
    public Base Embedded;
    public Twice Function;
    public int? Maybe;

    public override string ToString() => Program.Text(Basic, Wide, Inline, Names, Bits, Parts, Letters, Price, Flags[2], Embedded, Function?.Invoke(4), Maybe);
}

class Safe() : SafeHandle(-1, true)
{
    public Safe(nint value) : this() => handle = value;
    public override bool IsInvalid => handle == -1;
    protected override bool ReleaseHandle() => true;
    public override string ToString() => "safe " + handle;
}

class Critical() : CriticalHandle(-1)
{
    public Critical(nint value) : this() => handle = value;
    public override bool IsInvalid => handle == -1;
    protected override bool ReleaseHandle() => true;
    public override string ToString() => "critical " + handle;
}

struct Handles { public Safe Safe; public Critical Critical; }

class Numbering : ICustomMarshaler
{
    public static ICustomMarshaler GetInstance<T>(string cookie) => throw new InvalidOperationException(typeof(T).Name);
    public static ICustomMarshaler GetInstance(string cookie) { Console.WriteLine("  instance for " + cookie); return new Numbering(); }
    public nint MarshalManagedToNative(object value) => nint.Parse((string)value);
    public object MarshalNativeToManaged(nint data) => data.ToString();
    public void CleanUpNativeData(nint data) => Console.WriteLine("  native cleanup " + data);
    public void CleanUpManagedData(object value) => Console.WriteLine("  managed cleanup " + value);
    public int GetNativeDataSize() => -1;
}

static unsafe class Program
{
    delegate string Strings(string a, [MarshalAs(LPWStr)] string b, [MarshalAs(BStr)] string c, [MarshalAs(AnsiBStr)] string d, [MarshalAs(LPUTF8Str)] ref string e, [MarshalAs(BStr)] out string f);
    delegate StringBuilder Builders(StringBuilder a, [MarshalAs(LPWStr)] StringBuilder b, [In] StringBuilder c, ref StringBuilder d);
    delegate Mixed Structs(Mixed a, Small b, Floats c, ref Mixed d, out Small e, in Floats f, Mixed g, Mixed h, Union i);
    delegate Odd Odds(Odd a);
    delegate Everything Large(Everything a, ref Everything b);
    delegate Base Classes(Base a, [In, Out] Base b, ref Base c, out Base d, Point e, Base f);
    delegate void Arrays(int count, [MarshalAs(LPArray, SizeParamIndex = 0)] string[] a, [In, Out, MarshalAs(LPArray, SizeConst = 2)] Mixed[] b,
        [Out, MarshalAs(LPArray, SizeConst = 1, SizeParamIndex = 0)] bool[] c, int[] d, [MarshalAs(LPArray, SizeParamIndex = 6)] ref string[] e, ref byte f);
    delegate DateTime Values(DateTime a, decimal b, [MarshalAs(Currency)] decimal c, [MarshalAs(LPStruct)] Guid d, ref DateTime e, char f, ref bool g, Twice h, ref Twice i);
    [return: MarshalAs(CustomMarshaler, MarshalType = "Numbering", MarshalCookie = "one")]
    delegate string Custom([MarshalAs(CustomMarshaler, MarshalType = "Numbering", MarshalCookie = "one")] string a, [MarshalAs(CustomMarshaler, MarshalType = "Numbering", MarshalCookie = "two")] ref string b);
    delegate Safe SafeHandles(Safe a, ref Safe same, ref Safe changed, out Safe untouched);
    delegate Critical CriticalHandles(Critical a, ref Critical same, ref Critical changed, out Critical untouched);
    delegate void HandleFields(ref Handles handles);
    delegate void Any([MarshalAs(AsAny), In, Out] object value);
    delegate void Offset([In, Out] ArrayWithOffset value);
    delegate void PlainArray(Plain[] value);
    delegate void Matrix(int[,] value);
    delegate void DerivedTaker([In, Out] Base value);
    delegate nint TypeHandles(RuntimeTypeHandle value);

    [DllImport("libc")] static extern void memset(Plain[] values, int value, nint size);
    [DllImport("libc", EntryPoint = "pipe", PreserveSig = false)] static extern long Pipe();
    [DllImport("libc", EntryPoint = "abs", PreserveSig = false)] static extern void Succeeds(int value);
    [DllImport("libc", EntryPoint = "atoi", PreserveSig = false)] static extern void Status(string text);
    [DllImport("libc", EntryPoint = "abs"), LCIDConversion(0)] static extern int Locale();

    static readonly Twice Halve = x => x / 2;

    static void Main()
    {
        Conversions();
        Aggregates();
        NativeViews();
        Memory();
        var length = (delegate* unmanaged<string, nint>)NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), "strlen");
        var absolute = (delegate* unmanaged<int, bool>)NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), "abs");
        Show("calli", length("aé€"), absolute(256), absolute(0));
        Succeeds(-1);
        Show("status", Pipe() != 0, Thrown(() => Status("-2147467261")), Thrown(() => Status("1")), Locale() == System.Globalization.CultureInfo.CurrentCulture.LCID);
    }

    static void Conversions()
    {
        string text = "in";
        Show("strings", Through<Strings>((a, b, c, d, ref e, out f) => { f = e + "\0!"; e = "né"; return Text(a, b, c.Length, d); })("é", "€", "a\0b", "ü", ref text, out string made), text, made.Length);
        StringBuilder narrow = new("aé", 20), wide = new("bcd", 20), kept = new("keep"), swapped = new("old");
        Show("builders", Through<Builders>((a, b, c, ref d) => { a[0] = 'A'; b.Length = 1; c.Clear(); d = new("new" + d); return new("result"); })(narrow, wide, kept, ref swapped), narrow, wide, kept, swapped);
        DateTime when = new(2020, 2, 3, 4, 5, 6);
        bool flag = false;
        Twice twice = x => 2 * x;
        Show("values", Through<Values>((a, b, c, d, ref e, f, ref g, h, ref i) => { Show("  got", a, b, c, d, (int)f, h(3), h == i); e = e.AddDays(1); g = true; i = Halve; return a; })
            (when, 1.5m, 2.25m, new Guid(1, 2, 3, new byte[8]), ref when, 'é', ref flag, twice, ref twice), when, flag, twice(8));
        text = "5";
        Show("custom", Through<Custom>((a, ref b) => { b += "0"; return a + "1"; })("7", ref text), text);
        Show("type handle", Raw<TypeHandles>((delegate* unmanaged<nint, nint>)&Same)(typeof(Guid).TypeHandle) == typeof(Guid).TypeHandle.Value);
    }

    static void Aggregates()
    {
        Mixed mixed = new(1.5, true, 'x');
        Floats floats = new(1, 2, new DateTime(2001, 1, 1));
        Show("structs", Through<Structs>((a, b, c, ref d, out e, in f, g, h, i) => { Show("  got", a, b, c, f, g, h, i); d = d with { Flag = false }; e = b; return a with { Weight = 3 }; })
            (mixed, new(2.5f, true), floats, ref mixed, out Small small, floats, mixed, default, new() { Flag = true, Text = "u" }), mixed, small);
        Show("packed", Marshal.SizeOf<Odd>(), Through<Odds>(a => a with { A = 9 })(new(1, true, "c", null, 'e')));
        Everything all = Sample(), none = default;
        Show("large", Through<Large>((a, ref b) => { Show("  got", a, b); b = a; return a; })(all, ref none), none);
        GC.KeepAlive(all.Function);
        Base first = new() { Id = 1, Name = "a" }, second = first with { }, third = first with { };
        Point point = new() { X = 1 };
        Show("classes", Through<Classes>((a, b, ref c, out d, e, f) => { Show("  got", e, f); a.Id = b.Id = e.X = 2; c = new() { Name = c.Name + "c" }; d = null; return b; })
            (first, second, ref third, out Base fourth, point, null), first, second, third, fourth, point);
        Mixed[] parts = [mixed, mixed];
        bool[] bits = [true, true, true];
        string[] grown = ["x"];
        byte count = 1;
        Through<Arrays>((n, a, b, c, d, ref e, ref f) => { Show("  got", a, b, c, d, e); b[1] = default; c[1] = true; e = [.. e, "y", null]; f = 3; })
            (2, ["a", null, "c"], parts, bits, [4, 5], ref grown, ref count);
        Show("arrays", parts, bits, grown);
    }

    static void NativeViews()
    {
        void* registers = RuntimeInformation.ProcessArchitecture == Architecture.Arm64
            ? (delegate* unmanaged<long, long, long, long, long, nint, nint, nint, NativeMixed>)&GeneralRegisters
            : (void*)(delegate* unmanaged<double, long, long, double, double, nint, nint, nint, NativeMixed>)&Registers;
        Show("registers", Raw<Structs>(registers)
            (new(1.5, true, 'x'), new(0, true), new(0, 0, new DateTime(1900, 1, 1)), ref (new Mixed[1])[0], out _, default, default, default, default));
        Safe same = new(2), changed = new(3), original = same;
        Show("safe", Raw<SafeHandles>((delegate* unmanaged<nint, nint*, nint*, nint*, nint>)&ChangeHandles)(new(1), ref same, ref changed, out Safe untouched), same == original, changed, untouched);
        Critical kept = new(2), replaced = new(3);
        Show("critical", Raw<CriticalHandles>((delegate* unmanaged<nint, nint*, nint*, nint*, nint>)&ChangeHandles)(new(1), ref kept, ref replaced, out Critical left), kept, replaced, left);
        void* increment = (delegate* unmanaged<byte*, void>)&Increment;
        Handles handles = new() { Safe = new(1), Critical = new(2) };
        Show("fields", Thrown(() => Raw<HandleFields>((delegate* unmanaged<nint, nint>)&Same)(ref handles)), Thrown(() => Raw<HandleFields>(increment)(ref handles)),
            Thrown(() => Marshal.StructureToPtr(handles, Marshal.AllocHGlobal(16), false)));
        foreach (object value in new object[] { new[] { 1, 2 }, new[] { false, true }, new[] { 'a', 'b' }, new StringBuilder("ab"), "ab", new Point(), new Derived(), new Plain(), new Version(1, 2), new string[1] })
            Show("any", Thrown(() => Raw<Any>(increment)(value)), value);
        short[] shorts = [1, 2, 3];
        Plain[] plains = [new(1, 2)];
        int[,] matrix = { { 1, 2 }, { 3, 4 } };
        Derived derived = new() { Extra = true, Name = "d" };
        Raw<Offset>(increment)(new(shorts, 2));
        Raw<PlainArray>(increment)(plains);
        memset(plains, 3, 1);
        Raw<Matrix>(increment)(matrix);
        Raw<DerivedTaker>(increment)(derived);
        Show("in place", shorts, plains, matrix, derived);
    }

    static void Memory()
    {
        Show("offsets", Marshal.SizeOf<Everything>(), typeof(Everything).GetFields().Select(field => Marshal.OffsetOf<Everything>(field.Name)).ToArray(), Marshal.OffsetOf<Derived>("Extra"));
        nint memory = Marshal.AllocHGlobal(Marshal.SizeOf<Everything>());
        Everything all = Sample();
        Marshal.StructureToPtr(all, memory, false);
        Marshal.StructureToPtr(all, memory, true);
        Show("copied", Marshal.PtrToStructure<Everything>(memory));
        Marshal.DestroyStructure<Everything>(memory);
        Show("too short", Thrown(() => Marshal.StructureToPtr(all with { Bits = [true] }, memory, false)));
        Marshal.FreeHGlobal(memory);
        object boxed = new Small(1, false);
        Marshal.WriteInt32(boxed, 4, 7);
        Show("through an object", boxed, Marshal.ReadInt32(boxed, 4));
        foreach (uint status in new uint[] { 0x80004001, 0x80004002, 0x80004005, 0x80070002, 0x80070005, 0x8007000E, 0x80070057, 0x80131509, 0x80131537, 0x80131620, 0x80131500, 0x81234567 })
            Show("exception", Marshal.GetExceptionForHR((int)status).GetType(), Marshal.GetExceptionForHR((int)status).HResult == (int)status);
    }

    static Everything Sample()
    {
        Everything all = new() { Basic = "b", Wide = "w€", Inline = "inline", Names = ["n", null, "beyond"], Bits = [true, false, true], Parts = [new(1, true, 'p'), default],
            Letters = ['l', 'm'], Price = 9.99m, Embedded = new() { Id = 7, Name = "e" }, Function = x => x + 1, Maybe = 3 };
        all.Flags[2] = true;
        return all;
    }

    struct NativeMixed { public double Weight; public int Flag; public byte Letter; }

    [UnmanagedCallersOnly]
    static NativeMixed Registers(double weight, long rest, long small, double floats, double date, nint d, nint e, nint f) =>
        new() { Weight = weight + date, Flag = (int)(small >> 32), Letter = (byte)(rest >> 32) };
    // On arm64 only a struct of one kind of float travels in vector registers.
    [UnmanagedCallersOnly]
    static NativeMixed GeneralRegisters(long weight, long rest, long small, long floats, long date, nint d, nint e, nint f) =>
        new() { Weight = *(double*)&weight + *(double*)&date, Flag = (int)(small >> 32), Letter = (byte)(rest >> 32) };
    [UnmanagedCallersOnly] static nint ChangeHandles(nint a, nint* same, nint* changed, nint* untouched) { *changed += 10; return a + *same; }
    [UnmanagedCallersOnly] static void Increment(byte* data) => ++*data;
    [UnmanagedCallersOnly] static nint Same(nint value) => value;

    static T Raw<T>(void* function) => Marshal.GetDelegateForFunctionPointer<T>((nint)function);

    // A pointer that came from a delegate would turn back into that delegate, so its Invoke is reached by a jump.
    static T Through<T>(T callback) where T : Delegate
    {
        GCHandle.Alloc(callback);
        return Raw<T>(JumpTo(Marshal.GetFunctionPointerForDelegate(callback)));
    }

    [DllImport("libc")] static extern ulong* mmap(nint address, nint size, int protection, int flags, int file, nint offset);

    // Machine code that jumps to the address which follows it.
    static void* JumpTo(nint function)
    {
        const int ReadWriteExecute = 7, PrivateAnonymous = 0x22;
        ulong* code = mmap(0, 16, ReadWriteExecute, PrivateAnonymous, -1, 0);
        code[0] = RuntimeInformation.ProcessArchitecture == Architecture.X64 ? 0x0002_25FFul : 0xD61F0200_58000050ul;
        code[1] = (ulong)function;
        return code;
    }

    static string Thrown(Action action)
    {
        try { action(); return "nothing thrown"; }
        catch (Exception e) { return e.GetType().Name; }
    }

    public static string Text(params object[] values) => string.Join(" | ", values.Select(value => value switch
    {
        null => "null",
        Array array => $"[{Text([.. array.Cast<object>()])}]",
        DateTime date => date.ToString("s"),
        _ => value.ToString().Replace("\0", "\\0"),
    }));

    static void Show(string label, params object[] values) => Console.WriteLine($"{label}: {Text(values)}");
}
