// Calls every method of this processor's classes of intrinsics on seeded inputs, and prints what came of each, for
// comparison with the stock runtime. With arguments, only the methods whose Class.Signature holds one of them.
// An argument such as Vector64.Add adds the methods of that name in a portable class, for every element.
// With --reflect first, it prints the same but compiles no callers, which under emulation saves most of the time.
using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.Arm;
using System.Runtime.Intrinsics.X86;
using System.Text;

// Otherwise each method would cost one more compilation, of a stub to invoke it.
AppContext.SetSwitch("Switch.System.Reflection.ForceInterpretedInvoke", true);
const BindingFlags Declared = BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly;
string family = (RuntimeInformation.ProcessArchitecture == Architecture.Arm64 ? typeof(AdvSimd) : typeof(Sse)).Namespace;
bool reflects = args is ["--reflect", ..];
args = reflects ? args[1..] : args;
var report = new StringBuilder();
foreach (Type isa in typeof(Sse).Assembly.GetExportedTypes().OrderBy(type => type.FullName, StringComparer.Ordinal))
{
    if (isa.Namespace != family || isa.IsEnum)
        continue;
    string name = isa.FullName[(isa.Namespace.Length + 1)..];
    bool isSupported = (bool)isa.GetProperty("IsSupported", Declared).GetValue(null);
    report.AppendLine($"{name}.IsSupported {isSupported}");
    IEnumerable<MethodInfo> methods = isa.GetMethods(Declared).Where(method => !method.IsSpecialName);
    foreach (MethodInfo method in methods.OrderBy(method => method.MetadataToken).Take(isSupported ? int.MaxValue : 1))
    {
        string signature = Trial.Signature(method);
        if (args.Length == 0 || args.Any($"{name}.{signature}".Contains))
            report.AppendLine($"{name}.{signature} {new Trial(method).Run(signature, reflects)}");
    }
    Console.Write(report);
    report.Clear();
}

Type[] elements =
[
    typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int), typeof(uint), typeof(long), typeof(ulong),
    typeof(float), typeof(double)
];
foreach (Type portable in new[] { typeof(Vector64), typeof(Vector128) })
{
    IEnumerable<MethodInfo> methods = portable.GetMethods(Declared)
        .Where(method => args.Contains($"{portable.Name}.{method.Name}") && method.GetParameters().All(IsPlain))
        .OrderBy(method => method.MetadataToken)
        .SelectMany(method => method.IsGenericMethod ? elements.Select(type => method.MakeGenericMethod(type)) : [method]);
    foreach (MethodInfo method in methods)
    {
        string signature = Trial.Signature(method);
        Console.WriteLine($"{portable.Name}.{signature} {new Trial(method).Run(signature, reflects)}");
    }
}

static bool IsPlain(ParameterInfo parameter) => parameter.ParameterType is { IsArray: false, IsByRefLike: false };

sealed unsafe class Trial(MethodInfo method)
{
    const int Slot = 64, Rounds = 12, MemorySize = 1024;

    // How compiled code comes by the arguments of a call.
    enum Source { Memory, Locals, LocalsPastCall, VariableImmediate, LocalsForLastTime }

    static readonly int SourceCount = Enum.GetValues<Source>().Length;
    static readonly double[] Specials = [0.0, -0.0, 0.5, -2.5, 3e9, -1e19, 1e-40, double.PositiveInfinity, double.NaN];
    static readonly byte* Inputs = (byte*)NativeMemory.AlignedAlloc(16 * Slot, Slot);
    static readonly byte* Outputs = (byte*)NativeMemory.AlignedAlloc(8 * Slot, Slot);
    static readonly byte* Memory = (byte*)NativeMemory.AlignedAlloc(MemorySize, MemorySize);

    readonly ParameterInfo[] parameters = method.GetParameters();
    readonly Type result = method.ReturnType;
    readonly bool isArm = method.DeclaringType.Namespace == typeof(AdvSimd).Namespace;
    readonly bool isGather = method.Name.StartsWith("Gather", StringComparison.Ordinal);
    readonly Dictionary<ParameterInfo, ConstantExpectedAttribute> immediates = method.GetParameters()
        .Where(parameter => parameter.IsDefined(typeof(ConstantExpectedAttribute)))
        .ToDictionary(parameter => parameter, parameter => parameter.GetCustomAttribute<ConstantExpectedAttribute>());
    readonly SortedSet<string> exceptions = new(StringComparer.Ordinal);
    bool isWrongOnStock;
    bool usesMemory;
    ulong state;
    ulong hash;

    public static string Signature(MethodInfo method) =>
        $"{method.Name}({string.Join(", ", method.GetParameters().Select(p => Describe(p.ParameterType)))})";

    public string Run(string signature, bool reflects)
    {
        state = signature.Aggregate(0UL, (seed, letter) => seed * 131 + letter);
        isWrongOnStock = IsWrongOnStock();
        usesMemory = parameters.Any(parameter => parameter.ParameterType.IsPointer || parameter.Name == "addresses");
        ulong reflected = Repeat(() =>
        {
            Invoke(Outputs, new byte?[parameters.Length]);
            MixResult(Outputs);
        });
        byte?[][] constants = Array.ConvertAll(Enum.GetValues<Source>(), Constants);
        Action compiled = reflects ? () => InvokeEach(constants) : Compile(constants);
        ulong direct = Repeat(() =>
        {
            compiled();
            for (int i = 0; i < SourceCount; i++)
                MixResult(Outputs + i * Slot);
        });
        return $"{reflected:x16} {direct:x16} {string.Join(' ', exceptions)}";
    }

    // For Sve it compares with 64-bit lanes as if they were narrow, and steps an unsigned counter as a signed one.
    // sve_models.cs has a model for both.
    bool IsWrongOnStock() => isArm && parameters is [{ ParameterType: var first }, { ParameterType: var second }] &&
        (method.Name.StartsWith("Compare", StringComparison.Ordinal) && first != second ||
            method.Name.EndsWith("ByActiveElementCount", StringComparison.Ordinal) && result == typeof(ulong));

    static string Describe(Type type) => !type.IsGenericType ? type.Name
        : $"{type.Name[..^2]}<{string.Join(' ', type.GenericTypeArguments.Select(Describe))}>";

    static Type Lane(Type type) => type.IsGenericType ? Lane(type.GenericTypeArguments[0]) : type;

    static int Size(Type type) => type == typeof(void) ? 0 : RuntimeHelpers.SizeOf(type.TypeHandle);

    bool IsImmediate(ParameterInfo parameter) => immediates.ContainsKey(parameter);

    ulong Next()
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return state ^ (state >> 29);
    }

    void Mix(ulong bits) => hash = (hash ^ bits ^ (hash >> 32)) * 0x9e3779b97f4a7c15 + 1;

    // Either input's NaN may come out of an operation that commutes. The all-ones NaN of a comparison is kept apart.
    void MixResult(byte* bytes)
    {
        // The stock runtime gives arbitrary bits to a method that has not called SetFfr; first_faults.cs checks it.
        if (method.Name.StartsWith("GetFfr", StringComparison.Ordinal))
            return;
        if (isWrongOnStock)
            return;
        Type lane = Lane(result);
        int width = Size(lane);
        for (int offset = 0, size = Size(result); offset < size; offset += width)
        {
            ulong bits = *(ulong*)(bytes + offset) & ulong.MaxValue >> (64 - 8 * width);
            bool isNaN = lane == typeof(float) ? bits != uint.MaxValue && float.IsNaN(*(float*)&bits)
                : lane == typeof(double) && bits != ulong.MaxValue && double.IsNaN(*(double*)&bits);
            Mix(isNaN ? 0x7ff8 : bits);
        }
    }

    ulong Repeat(Action call)
    {
        hash = 0;
        for (int round = 0; round < Rounds; round++)
        {
            for (int i = 0; i < parameters.Length; i++)
                Fill(parameters[i], Inputs + i * Slot, round);
            for (int offset = 0; usesMemory && offset < MemorySize; offset += 8)
                *(ulong*)(Memory + offset) = Next();
            try
            {
                call();
            }
            catch (Exception exception)
            {
                exceptions.Add(exception.GetType().Name);
                Mix((ulong)exception.HResult);
            }
            for (int offset = 0; usesMemory && offset < MemorySize; offset += 8)
                Mix(*(ulong*)(Memory + offset));
        }
        return hash;
    }

    byte Immediate(ParameterInfo parameter, bool mayBeInvalid, bool mayBeEven = true)
    {
        ulong random = Next() >> 8;
        if (parameter.ParameterType == typeof(FloatRoundingMode))
            return (byte)(mayBeEven ? 8 + random % 4 : 9 + random % 3);
        if (isArm)
            return ArmImmediate(parameter, random, mayBeInvalid);
        if (mayBeInvalid)
            return (byte)random;
        if (isGather)
            return (byte)(1 << (int)(random % 4));
        int most = Convert.ToInt32(immediates[parameter].Max ?? 255);
        return (byte)((random >> 9) % 2 == 0 ? random % 16 : random % (ulong)(most + 1));
    }

    byte ArmImmediate(ParameterInfo parameter, ulong random, bool isInvalid)
    {
        if (parameter.ParameterType.IsEnum)
        {
            byte[] values = (byte[])Enum.GetValuesAsUnderlyingType(parameter.ParameterType);
            return values[random % (ulong)values.Length];
        }
        int least = Convert.ToInt32(immediates[parameter].Min ?? 0);
        int most = Convert.ToInt32(immediates[parameter].Max ?? 1);
        // The stock runtime does not check the lane that a load inserts into several vectors.
        if (isInvalid && !(method.Name == "LoadAndInsertScalar" && result.GenericTypeArguments.Length > 1))
            return (byte)(least > 0 && random % 2 == 0 ? least - 1 : most + 1);
        return (byte)(least + (int)(random % (ulong)(most - least + 1)));
    }

    void Fill(ParameterInfo parameter, byte* slot, int round)
    {
        Type type = parameter.ParameterType;
        if (type.IsPointer)
        {
            int misalignment = method.Name.Contains("Aligned") ? 0 : round;
            bool isNull = round == Rounds - 1 && !method.Name.Contains("Mask") && parameters[0].Name != "mask";
            *(byte**)slot = isNull ? null : Memory + MemorySize / 2 + misalignment;
            return;
        }
        if (IsImmediate(parameter))
        {
            *slot = Immediate(parameter, round == Rounds - 2);
            return;
        }
        Type lane = Lane(type);
        int width = Size(lane);
        bool isIndex = isGather && parameter.Name == "index" || parameter.Name is "indices" or "indicies" or "offsets";
        bool isUnsigned = lane == typeof(uint) || lane == typeof(ulong);
        ulong below = round == Rounds - 1 || isUnsigned ? 0UL : 30;
        if (parameter.Name == "addresses")
            (isIndex, below) = (true, 0 - (ulong)Memory);
        for (int offset = 0, size = Size(type); offset < size; offset += width)
            *(ulong*)(slot + offset) = isIndex ? Next() % 60 - below : LaneBits(lane, width, round);
        // With AVX-512 the stock runtime looks now at a mask's lanes and now at its bytes, so the two must agree.
        bool isAvx512 = new[] { "Avx512", "Avx10" }.Any(method.DeclaringType.FullName.Contains);
        bool isWholeLanes = method.Name == "BlendVariable" && parameter.Position == 2 && isAvx512;
        for (int offset = 0; isWholeLanes && offset < Slot; offset += width)
            new Span<byte>(slot + offset, width).Fill((byte)(0 - (Next() & 1)));
        // A shift by a vector takes its count from all of the low 64 bits.
        if (parameter.Name == "count" && round % 4 == 1 && !method.Name.EndsWith("Variable", StringComparison.Ordinal))
            new Span<byte>(slot + 1, 7).Clear();
        // Other leaves differ from one core to the next.
        if (method.Name == "CpuId")
            *(int*)slot = 0;
    }

    // Rounds take turns: arbitrary values, small ones, edge cases, and ones that are often equal.
    ulong LaneBits(Type lane, int width, int round)
    {
        ulong random = Next(), top = 1UL << (width * 8 - 1);
        if (lane != typeof(float) && lane != typeof(double))
        {
            return (round % 4) switch
            {
                0 => random,
                1 => random % 40,
                2 => (random & 4) == 0 ? top - random % 2 : 1 - random % 4,
                _ => random % 3,
            };
        }
        double value = (round % 4) switch
        {
            0 => (int)random / 4099.0,
            1 => (sbyte)random / 4.0,
            2 => Specials[random % (ulong)Specials.Length],
            _ => random % 3,
        };
        return width == 4 ? BitConverter.SingleToUInt32Bits((float)value) : BitConverter.DoubleToUInt64Bits(value);
    }

    // The stock optimizer rejects a fused operation whose rounding mode is the constant ToEven.
    byte?[] Constants(Source source) => Array.ConvertAll(parameters, parameter =>
        IsImmediate(parameter) && (source != Source.VariableImmediate || !MayVary(parameter))
            ? Immediate(parameter, false, !method.Name.StartsWith("Fused", StringComparison.Ordinal)) : (byte?)null);

    void InvokeEach(byte?[][] constants)
    {
        for (int i = 0; i < SourceCount; i++)
        {
            if (i == 0 || immediates.Count > 0)
                Invoke(Outputs + i * Slot, constants[i]);
            else
                Unsafe.CopyBlock(Outputs + i * Slot, Outputs, Slot);
        }
    }

    void Invoke(byte* output, byte?[] constants)
    {
        object[] arguments = new object[parameters.Length];
        for (int i = 0; i < arguments.Length; i++)
        {
            Type type = parameters[i].ParameterType;
            long constant = constants[i].GetValueOrDefault();
            byte* bytes = constants[i].HasValue ? (byte*)&constant : Inputs + i * Slot;
            arguments[i] = RuntimeHelpers.Box(ref *bytes, (type.IsPointer ? typeof(nint) : type).TypeHandle);
        }
        object value = method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
        if (value != null)
            Unsafe.CopyBlock(ref *output, ref Unsafe.As<StrongBox<byte>>(value).Value, (uint)Size(result));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Interrupt()
    {
    }

    // One call for each Source, so that operands are in memory, in registers and in spill slots.
    Action Compile(byte?[][] constants)
    {
        var caller = new DynamicMethod(method.Name, null, [typeof(byte*), typeof(byte*)], typeof(Trial));
        ILGenerator il = caller.GetILGenerator();
        LocalBuilder[] locals = Array.ConvertAll(parameters, parameter => il.DeclareLocal(parameter.ParameterType));
        foreach (Source source in Enum.GetValues<Source>())
        {
            for (int i = 0; source == Source.Locals && i < locals.Length; i++)
            {
                EmitLoad(il, i);
                il.Emit(OpCodes.Stloc, locals[i]);
            }
            if (source == Source.LocalsPastCall)
                il.Emit(OpCodes.Call, typeof(Trial).GetMethod(nameof(Interrupt)));
            EmitCall(il, source, locals, constants[(int)source]);
        }
        il.Emit(OpCodes.Ret);
        var call = caller.CreateDelegate<Caller>();
        return () => call(Inputs, Outputs);
    }

    delegate void Caller(byte* inputs, byte* outputs);

    static void EmitSlot(ILGenerator il, OpCode argument, int index)
    {
        il.Emit(argument);
        il.Emit(OpCodes.Ldc_I4, index * Slot);
        il.Emit(OpCodes.Add);
    }

    void EmitLoad(ILGenerator il, int index)
    {
        Type type = parameters[index].ParameterType;
        EmitSlot(il, OpCodes.Ldarg_0, index);
        il.Emit(OpCodes.Ldobj, type.IsPointer ? typeof(nint) : type);
    }

    // With AVX-512, the stock optimizer miscompiles a varying immediate of what gives a mask. Those vary only in the
    // calls by reflection.
    bool MayVary(ParameterInfo immediate) =>
        immediate.ParameterType != typeof(FloatComparisonMode) &&
        !method.Name.StartsWith("Classify", StringComparison.Ordinal);

    void EmitCall(ILGenerator il, Source source, LocalBuilder[] locals, byte?[] constants)
    {
        if (result != typeof(void))
            EmitSlot(il, OpCodes.Ldarg_1, (int)source);
        for (int i = 0; i < parameters.Length; i++)
        {
            if (constants[i] is byte constant)
                il.Emit(OpCodes.Ldc_I4, (int)constant);
            else if (source == Source.Memory)
                EmitLoad(il, i);
            else
                il.Emit(OpCodes.Ldloc, locals[i]);
        }
        il.Emit(OpCodes.Call, method);
        if (result != typeof(void))
            il.Emit(OpCodes.Stobj, result);
    }
}
