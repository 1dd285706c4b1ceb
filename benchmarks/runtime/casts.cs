// Type tests, casts, and the test that a store into an array makes.
using System;
using System.Collections.Generic;
using System.Linq;
using static Shapes;

static class Casts
{
    static object[] arrays = [.. Mixed.Select(_ => new string[1])];
    static Shape[] shapes = new Shape[Count];
    static IShape[] interfaces = new IShape[Count];

    [Kernel(Operations = Count)]
    public static long ClassTestMixed()
    {
        long sum = 0;
        foreach (object item in MixedObjects)
            sum += item is Polygon ? 1 : 0;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long InterfaceTestAlike()
    {
        long sum = 0;
        foreach (object item in AlikeObjects)
            sum += item is IDisposable ? 1 : 0;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long InterfaceTestMixed()
    {
        long sum = 0;
        foreach (object item in MixedObjects)
            sum += item is IDisposable ? 1 : 0;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long InterfaceTestFailing()
    {
        long sum = 0;
        foreach (object item in MixedObjects)
            sum += item is IUnused ? 0 : 1;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long VariantCastMixed()
    {
        long sum = 0;
        foreach (object item in MixedObjects)
            sum += (ISource<object>)item == null ? 0 : 1;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long ArrayToInterfaceTest()
    {
        long sum = 0;
        foreach (object item in arrays)
            sum += item is IEnumerable<object> ? 1 : 0;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long CovariantArrayTest()
    {
        long sum = 0;
        foreach (object item in arrays)
            sum += item is object[] ? 1 : 0;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long StoreAsBaseClass()
    {
        long sum = 0;
        foreach (Shape shape in Mixed)
            shapes[sum++] = shape;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long StoreAsInterface()
    {
        long sum = 0;
        foreach (Shape shape in Mixed)
            interfaces[sum++] = shape;
        return sum;
    }
}
