// Draws the Mandelbrot set on all processors. Its methods start in the baseline tier and are optimized as it runs.
using System;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;

const int Columns = 78, Rows = 27, Limit = 20_000;
const string Shades = "  ..::-=+*#%";
int[] reds = [52, 52, 88, 88, 124, 125, 161, 162, 168, 204, 211, 218];

var lines = Enumerable.Range(0, Rows).AsParallel().AsOrdered()
    .Select(row => string.Concat(Enumerable.Range(0, Columns).Select(column => Draw(column, row))));
foreach (string line in lines)
    Console.WriteLine(line.TrimEnd());
Console.WriteLine($"\nThe class library is that of {RuntimeInformation.FrameworkDescription}.");
Console.WriteLine($"The runtime is {Environment.ProcessPath}.\n");

string Draw(int column, int row)
{
    int steps = StepsToEscape(new Complex(-2.15 + 2.9 * column / Columns, (row - Rows / 2) * 0.088));
    int shade = Math.Min(steps * 2 / 3, Shades.Length - 1);
    char mark = steps == Limit ? '@' : Shades[shade];
    return Console.IsOutputRedirected ? $"{mark}" : $"\e[38;5;{(steps == Limit ? reds[2] : reds[shade])}m{mark}\e[0m";
}

static int StepsToEscape(Complex point)
{
    Complex z = Complex.Zero;
    int steps = 0;
    for (; steps < Limit && z.Real * z.Real + z.Imaginary * z.Imaginary <= 4; steps++)
        z = z * z + point;
    return steps;
}
