// With runtime marshalling disabled, values pass as they are or not at all. Also: where libraries are sought.
using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: DisableRuntimeMarshalling]

record struct Flagged(bool Flag, char Letter);
#pragma warning disable CS0649
[StructLayout(LayoutKind.Auto)] struct Automatic { public int A; public long B; }

static unsafe class Program
{
    [DllImport("libc")] static extern int abs(Flagged value);
    [DllImport("libc")] static extern char abs(char value);
    [DllImport("libc", EntryPoint = "abs")] static extern bool LowByte(int value);
    [DllImport("libc")] static extern void abs(string value);
    [DllImport("libc")] static extern void abs(ref int value);
    [DllImport("libc")] static extern void abs(Automatic value);
    [DllImport("libc")] static extern void abs(Int128 value);
    [DllImport("libc")] static extern void abs(int? value);
    [DllImport("libc", SetLastError = true)] static extern void getpid();
    [DllImport("libc", PreserveSig = false)] static extern void getuid();
    [DllImport("libc"), LCIDConversion(0)] static extern void getgid();

    [UnmanagedCallersOnly] static char Next(char letter, bool twice) => (char)(letter + (twice ? 2 : 1));

    static void Main()
    {
        Console.WriteLine($"{abs(new Flagged(true, '€')):X} {abs('€')} {LowByte(256)} {((delegate* unmanaged<char, bool, char>)&Next)('α', true)}");
        Console.WriteLine(Marshal.SizeOf<Flagged>());
        Refused(() => abs("text"));
        Refused(() => abs(ref (new int[1])[0]));
        Refused(() => abs(new Automatic()));
        Refused(() => abs(Int128.One));
        Refused(() => abs((int?)1));
        Refused(getpid);
        Refused(getuid);
        Refused(getgid);
        foreach (DllImportSearchPath path in new[] { DllImportSearchPath.AssemblyDirectory, DllImportSearchPath.SafeDirectories, DllImportSearchPath.AssemblyDirectory | DllImportSearchPath.System32, DllImportSearchPath.LegacyBehavior })
            Console.WriteLine($"{path}: {Finds("libm.so.6", path)} {Finds("System.Native", path)}");
    }

    static bool Finds(string name, DllImportSearchPath path) => NativeLibrary.TryLoad(name, Assembly.GetExecutingAssembly(), path, out _);

    static void Refused(Action action)
    {
        try { action(); Console.WriteLine("nothing thrown"); }
        catch (Exception e) { Console.WriteLine($"{e.GetType().Name}: {e.Message}"); }
    }
}
