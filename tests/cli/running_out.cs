// What running_out_test.py runs: it uses something up, or crashes in native code.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class RunningOut
{
    const int OpenFiles = 7, AddressSpace = 9;
    static object kept;

    record struct Limit(ulong Soft, ulong Hard);

    [DllImport("libc")] static extern int getrlimit(int resource, out Limit limit);
    [DllImport("libc")] static extern int setrlimit(int resource, in Limit limit);
    [DllImport("libc")] static extern nint strlen(nint text);
    [DllImport("libc")] static extern nint* malloc(nint size);
    [DllImport("libc")] static extern void free(nint* block);

    static void Main(string[] args)
    {
        Console.WriteLine("started");
        switch (args[0])
        {
            case "heap":
                Exhaust(() => kept = (kept, new byte[1 << 20]));
                Exhaust(() => kept = new[] { kept });
                break;
            case "addresses":
                // Less than the 64 MB that malloc takes for a thread of the runtime that happens to start now.
                LeaveAddresses(48 << 20);
                Exhaust(() => NativeMemory.Alloc(50 << 20));
                break;
            case "addresses-for-assembly":
                Exhaust(() =>
                {
                    LeaveAddresses(6 << 20);
                    System.Reflection.Assembly.Load("System.Private.Xml");
                    throw new InvalidOperationException("it was loaded");
                });
                break;
            case "addresses-at-exit":
                AppDomain.CurrentDomain.ProcessExit += (_, _) => LeaveAddresses(0);
                LeaveAddresses(1 << 30);
                _ = new System.Text.RegularExpressions.Regex("code+ for the cache").IsMatch(args[0]);
                break;
            case "addresses-of-runtime":
                LeaveAddresses(0);
                Exhaust(() => GCHandle.Alloc(args));
                break;
            case "threads":
                LeaveAddresses(200 << 20);
                Exhaust(() => new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start());
                Restrict(AddressSpace, ulong.MaxValue);
                break;
            case "files":
                var files = new List<FileStream>();
                Restrict(OpenFiles, 64);
                Exhaust(() => files.Add(File.OpenRead("/dev/null")));
                Exhaust(LoadAssembly);
                files.ForEach(file => file.Dispose());
                LoadAssembly();
                break;
            case "fault":
                strlen(8);
                break;
            case "abort":
                // A block this large is freed under the lock of malloc, which is still held when it gives up.
                nint* block = malloc(4096);
                block[4096 / sizeof(nint) + 1] = 0;
                free(block);
                break;
        }
        Console.WriteLine("carried on");
    }

    static void LoadAssembly() => System.Reflection.Assembly.Load("System.Formats.Tar");

    static void Restrict(int resource, ulong most)
    {
        getrlimit(resource, out Limit limit);
        setrlimit(resource, limit with { Soft = Math.Min(most, limit.Hard) });
    }

    static void LeaveAddresses(ulong room) =>
        Restrict(AddressSpace, ulong.Parse(File.ReadAllText("/proc/self/statm").Split(' ')[0]) * 4096 + room);

    static void Exhaust(Action take)
    {
        try
        {
            while (true)
                take();
        }
        catch (Exception error)
        {
            kept = null;
            Console.WriteLine(error.GetType().Name);
        }
    }
}
