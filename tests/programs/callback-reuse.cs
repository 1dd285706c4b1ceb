// The function pointers of collected delegates serve again, and those of living delegates do not.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

static unsafe class Program
{
    delegate int Numbered();

    static int Call(nint pointer) => ((delegate* unmanaged<int>)pointer)();

    static void Main()
    {
        var pointers = new HashSet<nint>();
        var kept = new List<(Numbered Function, nint Pointer, int Number)>();
        int wrong = 0;
        for (int round = 0; round < 20000; round++)
        {
            int number = round;
            Numbered function = () => number;
            nint pointer = Marshal.GetFunctionPointerForDelegate(function);
            pointers.Add(pointer);
            if (Call(pointer) != number || Marshal.GetDelegateForFunctionPointer<Numbered>(pointer) != function)
                wrong++;
            if (round % 100 == 0)
                kept.Add((function, pointer, number));
            if (round % 500 == 0)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        Console.WriteLine($"wrong: {wrong}");
        Console.WriteLine($"reused: {pointers.Count < 5000}");
        Console.WriteLine($"kept: {kept.All(entry => Call(entry.Pointer) == entry.Number)}");
        Console.WriteLine($"same: {kept.All(entry => Marshal.GetFunctionPointerForDelegate(entry.Function) == entry.Pointer)}");
    }
}
