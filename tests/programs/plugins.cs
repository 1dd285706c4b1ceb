// A plugin's dependencies, as AssemblyDependencyResolver finds them: platform assets, satellites and native libraries.
using System.Globalization;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

string root = Directory.CreateTempSubdirectory("claret-plugins-").FullName;
try
{
    WriteAssembly("Plugin.dll", "Plugin");
    WriteAssembly("Unlisted.dll", "Unlisted");
    WriteAssembly("Größe.dll", "Größe");
    WriteAssembly("Helper.dll", "Helper");
    WriteAssembly("runtimes/unix/lib/Helper.dll", "Helper");
    WriteAssembly("fr/Plugin.resources.dll", "Plugin.resources", "fr");
    File.WriteAllText(Place("runtimes/linux/native/libcodec.so"), "");
    File.WriteAllText(Place("runtimes/unix/native/libcodec.so"), "");
    Resolve("without a manifest");

    File.WriteAllText(Place("Plugin.deps.json"), """
        { "runtimeTarget": { "name": "net" },
          "targets": { "net": {
            "Plugin/1.0": { "runtime": { "Plugin.dll": {} }, "resources": { "fr/Plugin.resources.dll": { "locale": "fr" } } },
            "Helper/1.0": { "runtime": { "lib/Helper.dll": {} }, "runtimeTargets": {
              "runtimes/win/lib/Helper.dll": { "rid": "win", "assetType": "runtime" },
              "runtimes/unix/lib/Helper.dll": { "rid": "unix", "assetType": "runtime" },
              "runtimes/unix/native/libcodec.so": { "rid": "unix", "assetType": "native" },
              "runtimes/linux/native/libcodec.so": { "rid": "linux", "assetType": "native" } } } } },
          "libraries": {
            "Plugin/1.0": { "type": "project", "serviceable": false, "sha512": "" },
            "Helper/1.0": { "type": "package", "serviceable": false, "sha512": "" } } }
        """);
    Resolve("with a manifest");

    var context = new AssemblyLoadContext("plugin");
    Assembly plugin = context.LoadFromAssemblyPath(Place("Plugin.dll"));
    Try(() => Relative(plugin.GetSatelliteAssembly(new CultureInfo("fr")).Location));
    Try(() => plugin.GetSatelliteAssembly(new CultureInfo("de")));
    context.LoadFromAssemblyPath(Place("Größe.dll"));
    Try(() => context.LoadFromAssemblyName(new AssemblyName("GRÖßE")).GetName().Name);

    File.WriteAllText(Place("Plugin.deps.json"), "{ broken");
    Try(() => new AssemblyDependencyResolver(Place("Plugin.dll")));
    Try(() => new AssemblyDependencyResolver(Place("Absent.dll")));
}
finally
{
    Directory.Delete(root, recursive: true);
}

string Relative(string path) => path is null ? null : Path.GetRelativePath(root, path);

string Place(string relativePath)
{
    string path = Path.Join(root, relativePath);
    Directory.CreateDirectory(Path.GetDirectoryName(path));
    return path;
}

void WriteAssembly(string relativePath, string name, string culture = "")
{
    var builder = new PersistedAssemblyBuilder(new AssemblyName(name) { CultureName = culture }, typeof(object).Assembly);
    builder.DefineDynamicModule(name);
    builder.Save(Place(relativePath));
}

void Resolve(string title)
{
    Console.WriteLine(title);
    var resolver = new AssemblyDependencyResolver(Place("Plugin.dll"));
    foreach (string name in new[] { "Plugin", "helper", "Unlisted", "System.Linq", "Plugin.resources, Culture=fr" })
        Show(Relative(resolver.ResolveAssemblyToPath(new AssemblyName(name))), name);
    Show(Relative(resolver.ResolveUnmanagedDllToPath("codec")));
}
