// Structs that are converted on their way to C, and so travel by the rules for their native form. See structs.c.
using System;
using System.Runtime.InteropServices;

record struct Floats([field: MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] float[] Items);
record struct TooMany([field: MarshalAs(UnmanagedType.ByValArray, SizeConst = 5)] float[] Items);
record struct Pair(double First, double Second);
record struct Doubles(Pair Pair, double Third, DateTime Days); // a date is a count of days from 1899-12-30
record struct Mixed(float Real, int Whole, char Last);
[StructLayout(LayoutKind.Sequential, Pack = 1)]
record struct Packed([field: MarshalAs(UnmanagedType.U1)] bool Flag, int Whole);

static class MarshalledStructs
{
    delegate Mixed Callback(Floats value);

    [DllImport("structs")]
    static extern double weigh_marshalled(Floats floats, Mixed mixed, Doubles doubles, TooMany many, Packed packed, float last);
    [DllImport("structs")] static extern Floats double_floats(Floats value);
    [DllImport("structs")] static extern Doubles double_doubles(Doubles value);
    [DllImport("structs")] static extern Mixed call_back(Callback function);

    static void Main()
    {
        Console.WriteLine(weigh_marshalled(new([0, 0, 1]), new(2, 0, 'a'), new(default, 0, DateTime.FromOADate(3)),
            new([0, 0, 0, 0, 4]), new(true, 5), 6));
        Console.WriteLine(string.Join(' ', double_floats(new([1, 2, 3])).Items));
        Doubles twice = double_doubles(new(new(1, 2), 3, DateTime.FromOADate(4)));
        Console.WriteLine($"{twice.Pair.First} {twice.Pair.Second} {twice.Third} {twice.Days:yyyy-MM-dd}");
        Mixed mixed = call_back(value => new(value.Items[0], (int)value.Items[2], 'w'));
        Console.WriteLine($"{mixed.Real} {mixed.Last} {mixed.Whole}");
    }
}
