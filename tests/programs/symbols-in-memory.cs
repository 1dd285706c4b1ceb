// An assembly that is loaded from bytes has files and lines in its stack traces, from symbols beside it or in it.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;

static class Program
{
    static (byte[] Image, byte[] Symbols) Build(bool isEmbedded)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName("Thrower"), typeof(object).Assembly);
        ModuleBuilder module = assembly.DefineDynamicModule("Thrower");
        TypeBuilder type = module.DefineType("Thrower", TypeAttributes.Public);
        ILGenerator il = type.DefineMethod("Throw", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator();
        il.MarkSequencePoint(module.DefineDocument("thrower.txt"), 42, 3, 42, 9);
        il.ThrowException(typeof(FormatException));
        type.CreateType();

        MetadataBuilder metadata = assembly.GenerateMetadata(out BlobBuilder code, out _, out MetadataBuilder debug);
        var symbols = new BlobBuilder();
        var writer = new PortablePdbBuilder(debug, metadata.GetRowCounts(), default);
        var directory = new DebugDirectoryBuilder();
        directory.AddCodeViewEntry("thrower.pdb", writer.Serialize(symbols), writer.FormatVersion);
        if (isEmbedded)
            directory.AddEmbeddedPortablePdbEntry(symbols, writer.FormatVersion);
        var image = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), code,
            debugDirectoryBuilder: directory).Serialize(image);
        return (image.ToArray(), symbols.ToArray());
    }

    static void Show(string label, Assembly assembly)
    {
        try { assembly.GetType("Thrower").GetMethod("Throw").Invoke(null, null); }
        catch (TargetInvocationException e)
        {
            StackFrame frame = new StackTrace(e.InnerException, true).GetFrame(0);
            Console.WriteLine($"{label}: {frame.GetFileName()}:{frame.GetFileLineNumber()}");
        }
    }

    static void Main()
    {
        (byte[] image, byte[] symbols) = Build(isEmbedded: false);
        Show("none", Assembly.Load(image));
        Show("bytes", Assembly.Load(image, symbols));
        Show("streams", new AssemblyLoadContext("Streams").LoadFromStream(new MemoryStream(image), new MemoryStream(symbols)));
        Show("damaged", Assembly.Load(image, symbols[..20]));
        Show("embedded", Assembly.Load(Build(isEmbedded: true).Image));
    }
}
