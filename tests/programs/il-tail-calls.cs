// Two methods call each other a million times on a small stack. One takes far more arguments than the other.
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

foreach (int extras in (int[])[0, 7, 8, 25])
{
    var thread = new Thread(() => Console.WriteLine($"{extras}: {Build(extras)(1_000_000, Fresh("carried"))}"), 256 * 1024);
    thread.Start();
    thread.Join();
}

static Func<int, string, Parcel> Build(int extras)
{
    var numbers = new Type[extras];
    Array.Fill(numbers, typeof(long));
    var narrow = new DynamicMethod("Narrow", typeof(Parcel), [typeof(int), typeof(string)], typeof(Parcel).Module);
    var wide = new DynamicMethod("Wide", typeof(Parcel), [typeof(int), typeof(Parcel), .. numbers], typeof(Parcel).Module);
    ILGenerator il = narrow.GetILGenerator();
    il.Write(Ldarg_0, Ldarg_0, Ldarg_1, Call, typeof(Parcel).GetMethod("Wrap"));
    for (long extra = 0; extra < extras; extra++)
        il.Write(Ldc_I8, extra);
    il.Write(Tailcall, Call, wide, Ret);

    il = wide.GetILGenerator();
    Label done = il.DefineLabel();
    for (short extra = 0; extra < extras; extra++)
        il.Write(Ldarg, (short)(extra + 2), Ldc_I8, (long)extra, Bne_Un, done);
    il.Write(Ldarg_0, Brfalse, done, Ldarg_0, Ldc_I4_1, Sub, Ldarg_1, Ldfld, typeof(Parcel).GetField("Text"), Tailcall, Call, narrow, Ret);
    il.Write(done, Ldarg_1, Ret);
    return narrow.CreateDelegate<Func<int, string, Parcel>>();
}

public struct Parcel
{
    public long A, B, C, D;
    public string Text;

    public static Parcel Wrap(int left, string text)
    {
        if (left % 100_000 == 0)
            Churn();
        return new() { A = left, B = left + 1, C = left + 2, D = left + 3, Text = left % 1000 == 0 ? Fresh(text) : text };
    }

    public override string ToString() => $"{A} {B} {C} {D} {Text}";
}
