// usage: trace_client LIBRARY PID FILE
// Traces a process with Microsoft's client library, until the first of its samples has come.
using System;
using System.Diagnostics.Tracing;
using System.IO;
using System.Reflection;
using System.Text;
using System.Threading.Tasks;

Assembly library = Assembly.LoadFrom(args[0]);
Type Find(string name) => library.GetType($"Microsoft.Diagnostics.NETCore.Client.{name}", throwOnError: true);

const string Sampler = "Microsoft-DotNETCore-SampleProfiler";
dynamic client = Activator.CreateInstance(Find("DiagnosticsClient"), int.Parse(args[1]));
dynamic provider = Activator.CreateInstance(Find("EventPipeProvider"), Sampler, EventLevel.Informational, 0L, null);
Console.WriteLine(client.GetProcessEnvironment()["TMPDIR"]);
dynamic session = client.StartEventPipeSession(provider, true, 16);
Stream events = session.EventStream;
var trace = new MemoryStream();
var block = new byte[4096];
while (trace.ToArray().AsSpan().IndexOf(Encoding.Unicode.GetBytes(Sampler)) < 0)
    trace.Write(block, 0, events.ReadAtLeast(block, 1));
Task copying = events.CopyToAsync(trace);
session.Stop();
copying.Wait();
File.WriteAllBytes(args[2], trace.ToArray());
