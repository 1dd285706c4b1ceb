using System.Reflection;
using System.Reflection.Emit;

// Writes IL in few words. An opcode takes the item after it as its operand, and a Label on its own marks its place.
static class Emit
{
    public static T Method<T>(Action<ILGenerator> body) where T : Delegate
    {
        MethodInfo invoke = typeof(T).GetMethod("Invoke");
        Type[] parameters = Array.ConvertAll(invoke.GetParameters(), parameter => parameter.ParameterType);
        var method = new DynamicMethod("Emitted", invoke.ReturnType, parameters, typeof(Emit).Module, true);
        body(method.GetILGenerator());
        return method.CreateDelegate<T>();
    }

    public static object Run<T>(params object[] code) => Method<Func<T>>(il => il.Write([.. code, OpCodes.Ret]))();

    public static void Write(this ILGenerator il, params object[] code)
    {
        for (int index = 0; index < code.Length; index++)
        {
            if (code[index] is Label place)
                il.MarkLabel(place);
            else if (code[index] is OpCode { OperandType: OperandType.InlineNone } bare)
                il.Emit(bare);
            else
                WriteWithOperand(il, (OpCode)code[index], code[++index]);
        }
    }

    static void WriteWithOperand(ILGenerator il, OpCode opcode, object operand)
    {
        switch (operand)
        {
            case byte value: il.Emit(opcode, value); break;
            case short value: il.Emit(opcode, value); break;
            case int value: il.Emit(opcode, value); break;
            case long value: il.Emit(opcode, value); break;
            case float value: il.Emit(opcode, value); break;
            case double value: il.Emit(opcode, value); break;
            case string value: il.Emit(opcode, value); break;
            case Label value: il.Emit(opcode, value); break;
            case Label[] value: il.Emit(opcode, value); break;
            case Type value: il.Emit(opcode, value); break;
            case FieldInfo value: il.Emit(opcode, value); break;
            case ConstructorInfo value: il.Emit(opcode, value); break;
            default: il.Emit(opcode, (MethodInfo)operand); break;
        }
    }
}
