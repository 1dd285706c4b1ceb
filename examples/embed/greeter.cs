// The plugin that both hosts load.
using System;
using System.Runtime.InteropServices;

public class Greeter(string greeting)
{
    int count;

    [DllImport("host")]
    static extern void host_log(string text);

    public string Greet(string name)
    {
        ArgumentException.ThrowIfNullOrEmpty(name);
        host_log($"greeting number {++count}");
        return $"{greeting}, {name}!";
    }

    // Change this and build again while `reload` is running.
    public static string Describe() => "the first version";
}
