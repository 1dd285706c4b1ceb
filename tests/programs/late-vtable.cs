// Code that is optimized before a class has any instance still makes virtual calls on it after a type test.
using System;
using System.Runtime.CompilerServices;

class Shape { public virtual int Sides() => 0; }

sealed class Square : Shape { public override int Sides() => 4; }

class Holder { public Shape Shape; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int SidesIfSquare(Holder holder) => holder.Shape is Square ? holder.Shape.Sides() : -1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Shape NewSquare() => new Square();

    static void Main()
    {
        Console.WriteLine(SidesIfSquare(new Holder { Shape = new Shape() }));
        Console.WriteLine(SidesIfSquare(new Holder { Shape = NewSquare() }));
    }
}
