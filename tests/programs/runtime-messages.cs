// The texts and HResults of the exceptions that the runtime itself makes, and Marshal's view of one in flight.
// stress: yes
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

class Outer<T>
{
    public class Inner;

    public static void Open() { }
}

class Resolver(Func<AssemblyName, Assembly> answer) : AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name) => answer(name);
}

static class Program
{
    enum Nested { First }

    static void Describe(Exception error)
    {
        for (string indent = ""; error != null; error = error.InnerException, indent += "  ")
            Console.WriteLine($"{indent}{error.GetType().Name} {error.HResult:x} {error.Message.Replace('\n', '|')}");
    }

    static void Fails(Func<object> body)
    {
        try { Console.WriteLine("no failure: " + body()); }
        catch (Exception error) { Describe(error); }
    }

    static void Resolve(Func<AssemblyName, Assembly> answer) =>
        Fails(() => new Resolver(answer).LoadFromAssemblyName(new("Wanted")));

#pragma warning disable CS0618 // obsolete, but still called
    static bool Report(string place)
    {
        Console.WriteLine($"{place}: {Marshal.GetExceptionCode():x} {Marshal.GetExceptionPointers() != 0}");
        return true;
    }

    static void Watch(Func<object> body)
    {
        try
        {
            try { body(); }
            finally { Report("finally"); }
        }
        catch when (Report("filter")) { Report("catch"); }
        Report("after");
    }

    static void Main()
    {
        Fails(() => (Outer<Nested>.Inner)Opaque<object>(Nested.First));
        Fails(() => (Nested)Opaque<object>(new Nested[0, 0]));
        Fails(() => typeof(Nested).MakeByRefType().MakeByRefType());
        Fails(() => typeof(Nested).MakeByRefType().MakePointerType());
        Fails(() => typeof(Nested).MakeByRefType().MakeArrayType());
        Fails(() => typeof(Outer<>).GetMethod("Open").CreateDelegate<Action>());
        Fails(() => typeof(Outer<>).GetMethod("Open").MethodHandle.GetFunctionPointer());
        Fails(() => Thread.CurrentThread.Priority = (ThreadPriority)9);

        Resolve(_ => throw new IOException("broken"));
        Resolve(_ => throw new FileNotFoundException("absent"));
        Resolve(_ => throw new BadImageFormatException("damaged"));
        Resolve(name => AssemblyBuilder.DefineDynamicAssembly(name, AssemblyBuilderAccess.Run));

        AppDomain.CurrentDomain.AssemblyResolve += (_, request) =>
            request.Name.StartsWith("Wanted,") ? typeof(Program).Assembly : null;
        Resolve(_ => throw new FileNotFoundException("absent, but the domain has it"));

        foreach (uint status in new[] { 0x80004005, 0x80004004, 0x80070002, 0x80070005, 0x80070057, 0x81234567 })
            Describe(Marshal.GetExceptionForHR((int)status));

        Watch(() => 0);
        Watch(() => throw new IOException());
        Watch(() => Opaque<object>(null).ToString());
        Watch(() => 1 / Opaque(0));
        Watch(() =>
        {
            try { throw new IOException(); }
            finally { throw new FormatException(); }
        });
    }
}
