// Calls the methods that importer_test.py looks at, until its input ends.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

Task<int> input = Task.Run(Console.In.Read);
var square = new Square(Settings.Scale);
Func<int, int> twice = value => value * 2;
int[] numbers = [1, 2, 3];
for (int round = 0; !input.IsCompleted; round++)
{
    Probed.Skewed(round & 0xFF);
    Probed.Virtual(square);
    Probed.Interface(square);
    Probed.Delegate(twice);
    Probed.Closure(round);
    Probed.Statics();
    Probed.Backwards(numbers);
}

interface ISized { int Size(); }

abstract class Shape { public abstract int Area(); }

class Square(int side) : Shape, ISized
{
    public override int Area() => side * 7001;
    public int Size() => side * 7002;
}

static class Settings
{
    public static readonly int Scale;

    static Settings() => Scale = int.Parse("7003");
}

static class Probed
{
    static int Usual(int x) => (x * 7004 ^ x >> 3) + (x * 11 ^ x >> 5) + (x * 13 ^ x >> 7) + (x * 17 ^ x >> 9);
    static int Never(int x) => (x * 7005 ^ x >> 3) + (x * 11 ^ x >> 5) + (x * 13 ^ x >> 7) + (x * 17 ^ x >> 9);

    [MethodImpl(NoInlining)] public static int Skewed(int x) => x >= 0 ? Usual(x) : Never(x);
    [MethodImpl(NoInlining)] public static int Virtual(Shape shape) => shape.Area();
    [MethodImpl(NoInlining)] public static int Interface(ISized sized) => sized.Size();
    [MethodImpl(NoInlining)] public static int Delegate(Func<int, int> map) => map(3503);
    [MethodImpl(NoInlining)] public static int Statics() => Settings.Scale;

    [MethodImpl(NoInlining)]
    public static int Closure(int factor)
    {
        Func<int, int> scale = value => value * factor;
        return scale(7007);
    }

    [MethodImpl(NoInlining)]
    public static int Backwards(ReadOnlySpan<int> numbers) => numbers.Length != 0 ? numbers[^1] : 0;
}
