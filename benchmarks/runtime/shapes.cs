// The objects that the kernels call and cast. A mixed array has too many classes for any guess to pay.
using System;
using System.Linq;
using System.Runtime.CompilerServices;

interface IShape
{
    int Sides();
}

interface ISource<out T>
{
    T Take();
}

interface IUnused;

abstract class Shape : IShape, ISource<string>, IComparable, ICloneable, IDisposable
{
    public abstract int Sides();

    public abstract int Weigh<T>(T load);

    public string Take() => "shape";

    public int CompareTo(object other) => 0;

    public object Clone() => this;

    public void Dispose()
    {
    }
}

abstract class Polygon : Shape;

// The bodies differ, as they do in real programs. Some processors cannot tell identical ones apart when they predict.
sealed class Polygon<TTag> : Polygon
{
    readonly int sides = 3;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    int Work() =>
        typeof(TTag) == typeof(byte) ? 3 :
        typeof(TTag) == typeof(short) ? sides :
        typeof(TTag) == typeof(int) ? sides + 1 :
        typeof(TTag) == typeof(long) ? sides ^ 1000 :
        typeof(TTag) == typeof(char) ? (sides + 1) * 7 :
        typeof(TTag) == typeof(float) ? 0 :
        typeof(TTag) == typeof(double) ? (sides ^ 1000) + 1000 : (sides | 1000) * sides;

    public override int Sides() => Work();

    public override int Weigh<T>(T load) => Work();
}

static class Shapes
{
    public const int Count = 1000;

    static readonly Shape[] kinds =
    [
        new Polygon<byte>(), new Polygon<short>(), new Polygon<int>(), new Polygon<long>(),
        new Polygon<char>(), new Polygon<float>(), new Polygon<double>(), new Polygon<bool>(),
    ];

    public static Shape[] Alike = Cycle(1), Mixed = Cycle(kinds.Length);
    public static object[] AlikeObjects = [.. Alike], MixedObjects = [.. Mixed];

    static Shape[] Cycle(int period) => [.. Enumerable.Range(0, Count).Select(index => kinds[index % period])];
}
