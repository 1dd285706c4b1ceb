// The methods of Sve that the stock runtime gets wrong, against scalar arithmetic. Prints what is wrong, and how many
// methods it checked.
#pragma warning disable SYSLIB5003
using System;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics.Arm;

static class Models
{
    static int checks;

    static int LaneSize(Type vector) => RuntimeHelpers.SizeOf(vector.GenericTypeArguments[0].TypeHandle);

    static object Box<T>(Vector<T> vector, Type type) =>
        RuntimeHelpers.Box(ref Unsafe.As<Vector<T>, byte>(ref vector), type.TypeHandle);

    // Lane i holds i - 1, and is compared with 0 in the lower half and with its half's first lane in the upper.
    static void WideComparison(MethodInfo method, Type narrow, Type wide)
    {
        checks++;
        int size = LaneSize(narrow), count = 16 / size;
        byte[] left = new byte[16];
        for (int i = 0; i < count; i++)
            BitConverter.GetBytes(i - 1).AsSpan(0, size).CopyTo(left.AsSpan(i * size));
        long[] right = [0, count / 2 - 1];
        object mask = method.Invoke(null, [Box(new Vector<byte>(left), narrow), Box(new Vector<long>(right), wide)]);
        for (int i = 0; i < count; i++)
        {
            int order = i == 0 && wide == typeof(Vector<ulong>) ? 1 : Math.Sign(i - 1 - right[2 * i / count]);
            bool holds = method.Name.Contains("NotEqual") ? order != 0
                : method.Name.Contains(order == 0 ? "Equal" : order < 0 ? "Less" : "Greater");
            if (Unsafe.Add(ref Unsafe.As<StrongBox<byte>>(mask).Value, i * size) != (holds ? 1 : 0))
                Console.WriteLine($"{method}, lane {i}: {mask}");
        }
    }

    static void UnsignedStep(MethodInfo method, Type counter, Type mask)
    {
        checks++;
        ulong most = counter == typeof(uint) ? uint.MaxValue : ulong.MaxValue;
        Int128 step = (method.Name.Contains("Increment") ? 16 : -16) / LaneSize(mask);
        foreach (ulong start in new[] { 1UL, most / 2, most - 1 })
        {
            object found = method.Invoke(null, [Convert.ChangeType(start, counter), Box(Vector<byte>.One, mask)]);
            if ((ulong)found != Int128.Clamp(start + step, 0, most))
                Console.WriteLine($"{method} of {start}: {found}");
        }
    }

    static void Main()
    {
        foreach (MethodInfo method in typeof(Sve).GetMethods())
        {
            if (method.GetParameters() is not [{ ParameterType: var first }, { ParameterType: var second }])
                continue;
            if (method.Name.StartsWith("Compare", StringComparison.Ordinal) && first != second)
                WideComparison(method, first, second);
            if (method.Name.EndsWith("ByActiveElementCount", StringComparison.Ordinal) && method.ReturnType == typeof(ulong))
                UnsignedStep(method, first, second);
        }
        Console.WriteLine($"{checks} methods");
    }
}
