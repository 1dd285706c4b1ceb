// A volatile access may be at any address if it says so, though some processors have no such instruction.
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

var method = new DynamicMethod("Increment", typeof(long), [typeof(byte).MakeByRefType()]);
ILGenerator il = method.GetILGenerator();
il.Write(Ldarg_0, Ldarg_0);
il.Emit(Unaligned, (byte)1);
il.Write(OpCodes.Volatile, Ldind_I8, Ldc_I8, 1L, Add, OpCodes.Volatile);
il.Emit(Unaligned, (byte)1);
il.Write(Stind_I8, Ldarg_0);
il.Emit(Unaligned, (byte)1);
il.Write(OpCodes.Volatile, Ldind_I8, Ret);

var increment = method.CreateDelegate<Increment>();
long total = 0;
for (int offset = 0; offset < 32; offset++)
    total += increment(ref (new byte[40])[offset]);
Console.WriteLine(total);

delegate long Increment(ref byte place);
