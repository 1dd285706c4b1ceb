// What an application may ask of the executable that it is packed in. The first argument chooses.
using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Published
{
    [DllImport("outer")]
    static extern int outer();

    static object Answer(string[] args) => args[0] switch
    {
        "arguments" => string.Join("|", args) + " " + Path.GetFileName(Environment.GetCommandLineArgs()[0]),
        "setting" => AppContext.GetData("Greeting"),
        "location" => $"[{typeof(Published).Assembly.Location}] {AppContext.BaseDirectory}",
        "maps" => File.ReadAllText("/proc/self/maps"),
        "native" => outer(),
        "satellite" => typeof(Published).Assembly.GetSatelliteAssembly(new CultureInfo("fr")).GetName().CultureName,
        "by-name" => Type.GetType("System.Formats.Tar.TarEntry, System.Formats.Tar", true).GetMethods().Length > 10,
        "forwarded" => Type.GetType("System.Net.Mail.MailAddress, netstandard", true).Assembly.GetName().Name,
        "load" => Assembly.Load(args[1]).GetTypes().Any(),
        "plugin" => new AssemblyLoadContext("plugin", true).LoadFromAssemblyPath(args[1]).EntryPoint.Invoke(null, null),
        "emit" => Emit(),
        "line" => new System.Diagnostics.StackFrame(0, true).GetFileLineNumber(),
        _ => throw new ArgumentException(args[0]),
    };

    static int Emit()
    {
        var method = new DynamicMethod("Seven", typeof(int), null);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4_7);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>()();
    }

    static void Main(string[] args) => Console.WriteLine(Answer(args));
}
