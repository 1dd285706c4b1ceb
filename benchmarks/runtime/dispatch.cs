// Calls whose target depends on the object.
using System;
using static Shapes;

static class Dispatch
{
    static IShape[] alike = [.. Alike], mixed = [.. Mixed];
    static ISource<object>[] sources = [.. Mixed];
    static Func<int> function;

    [Kernel(Operations = Count)]
    public static long VirtualCallMixed()
    {
        long sum = 0;
        foreach (Shape shape in Mixed)
            sum += shape.Sides();
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long InterfaceCallAlike()
    {
        long sum = 0;
        foreach (IShape shape in alike)
            sum += shape.Sides();
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long InterfaceCallMixed()
    {
        long sum = 0;
        foreach (IShape shape in mixed)
            sum += shape.Sides();
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long VariantCallMixed()
    {
        long sum = 0;
        foreach (ISource<object> source in sources)
            sum += source.Take() == null ? 0 : 1;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long GenericVirtualCallMixed()
    {
        long sum = 0;
        foreach (Shape shape in Mixed)
            sum += shape.Weigh("load");
        return sum;
    }

    static int One() => 1;

    [Kernel(Operations = Count)]
    public static long DelegateToStaticMethod()
    {
        long sum = 0;
        for (int index = 0; index < Count; index++)
            sum += (function = new Func<int>(One)) == null ? 0 : 1;
        return sum;
    }

    [Kernel(Operations = Count)]
    public static long DelegateToVirtualMethod()
    {
        long sum = 0;
        foreach (Shape shape in Mixed)
            sum += (function = shape.Sides) == null ? 0 : 1;
        return sum;
    }
}
