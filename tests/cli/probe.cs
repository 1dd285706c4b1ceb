// The program that the command-line tests run. Its first argument says what to do.
using System;
using System.IO;
using System.Runtime.CompilerServices;

static class Probe
{
    static void Main(string[] args)
    {
        switch (args.Length > 0 ? args[0] : "")
        {
            case "maps":
                GC.Collect();
                Console.Write(File.ReadAllText("/proc/self/maps"));
                break;
            case "hot":
                // Works until standard input closes, so that a test can wait for the background compiler.
                var reader = Console.OpenStandardInput().ReadAsync(new byte[1]).AsTask();
                while (!reader.IsCompleted)
                    Triple(Spin(1_000_000));
                break;
            case "finalizer":
                Reborn.Make();
                GC.Collect();
                GC.WaitForPendingFinalizers();
                break;
            default:
                GC.Collect();
                Console.WriteLine(Triple(14));
                break;
        }
    }

    static int Spin(int turns)
    {
        int sum = 0;
        while (turns-- > 0)
            sum += Triple(turns);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Triple(int value) => value * 3;

    class Reborn
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Make() => _ = new Reborn();

        ~Reborn()
        {
            Spin(20);
            GC.ReRegisterForFinalize(this);
            Spin(20);
        }
    }
}
