// Damaged IL compiles or throws, and never brings the compiler down. The mutants are compiled but not run.
// Arguments, for a longer hunt: the first seed and the number of mutants. Each seed is then printed on stderr.
// stock: it does not survive all damaged IL.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

public struct Pair { public long Number; public string Text; }

public struct Wide { public Pair First, Second; public double Real; public decimal Money; }

public class Node
{
    public static int Count;
    public volatile Node Next;
    public Pair Pair;
    public virtual int Weigh(float scale) => 1;
}

public static unsafe class Originals
{
    public static int Handlers(Node node, int limit)
    {
        int sum = 0;
        for (int i = 0; i < limit; i++)
        {
            try
            {
                try { if (node.Weigh(i) > 3) return sum; }
                catch (ArgumentException e) when (e.Message.Length > i) { continue; }
                finally { try { Node.Count++; } catch { sum--; throw; } }
            }
            catch (Exception) { break; }
            finally { sum += i; }
        }
        return sum;
    }

    public static double Numbers(int a, long b, float c, double d)
    {
        switch (a & 3) { case 0: b <<= a; break; case 1: b /= a; break; case 2: c = -c % a; break; }
        return (a > b ? c : d) * checked((byte)(b + (uint)a)) + (ulong)d + Math.Sqrt(d) + (a < 0 || c >= d ? ~a : a >> 2);
    }

    public static Wide Structs(Wide wide, ref Pair pair, Node node, object boxed)
    {
        Pair copy = boxed is Pair found ? found : default;
        node.Next.Pair = pair.Number > 0 ? copy : wide.Second;
        pair = (Pair)boxed;
        wide.Money += new decimal(copy.GetHashCode());
        int? maybe = boxed as int?;
        wide.First.Text = maybe.ToString() + (object)wide.Real;
        return wide;
    }

    public static object Arrays(int[] numbers, string[] texts, Pair[,] grid, List<string> list)
    {
        var pairs = new Pair[numbers.Length];
        for (int i = 0; i < numbers.Length; i++)
        {
            pairs[i] = grid[i, numbers[i]++];
            texts[i] = pairs[i].Text ?? "none";
        }
        foreach (string text in list)
            Node.Count += text[0];
        return typeof(Pair) == list.GetType() ? new Func<float, int>(new Node().Weigh) : pairs;
    }

    public static long Pointers(byte* bytes, Span<long> span, nint offset)
    {
        int* scratch = stackalloc int[4];
        fixed (long* first = span)
            scratch[1] = (int)first[offset] + bytes[2];
        Unsafe.Add(ref span[1], 2) = Unsafe.As<int, short>(ref scratch[1]) + sizeof(Guid);
        System.Threading.Interlocked.Increment(ref span[0]);
        return span.Slice(1).Length + *scratch;
    }
}

record Instruction(int Offset, OpCode Code)
{
    public int Operand => Offset + Code.Size;
    public bool HasToken => Code.OperandType is OperandType.InlineField or OperandType.InlineMethod or
        OperandType.InlineType or OperandType.InlineTok or OperandType.InlineString;
}

class Mutant
{
    const int ClauseWords = 6;

    static readonly OpCode[] Codes = [.. typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null))
        .Where(code => code.OpCodeType != OpCodeType.Nternal).OrderBy(code => code.Value)];
    static readonly Dictionary<short, OpCode> CodesByValue = Codes.ToDictionary(code => code.Value);

    readonly DynamicMethod method;
    readonly DynamicILInfo info;
    readonly byte[] code;
    readonly int[] clauses;
    readonly List<Instruction> instructions = [];

    public Mutant(MethodInfo original)
    {
        MethodBody body = original.GetMethodBody();
        method = new DynamicMethod("Mutant", original.ReturnType, [.. original.GetParameters().Select(p => p.ParameterType)]);
        info = method.GetDynamicILInfo();
        code = [.. body.GetILAsByteArray()];
        Decode();
        foreach (Instruction instruction in instructions.Where(i => i.HasToken))
            BitConverter.TryWriteBytes(code.AsSpan(instruction.Operand), Import(BitConverter.ToInt32(code, instruction.Operand)));
        SignatureHelper locals = SignatureHelper.GetLocalVarSigHelper();
        foreach (LocalVariableInfo local in body.LocalVariables)
            locals.AddArgument(local.LocalType, local.IsPinned);
        info.SetLocalSignature(locals.GetSignature());
        clauses = [.. body.ExceptionHandlingClauses.SelectMany(Encode)];
    }

    int[] Encode(ExceptionHandlingClause clause) =>
    [
        (int)clause.Flags, clause.TryOffset, clause.TryLength, clause.HandlerOffset, clause.HandlerLength,
        clause.Flags switch
        {
            ExceptionHandlingClauseOptions.Clause => info.GetTokenFor(clause.CatchType.TypeHandle),
            ExceptionHandlingClauseOptions.Filter => clause.FilterOffset,
            _ => 0,
        },
    ];

    static int OperandSize(OpCode code) => code.OperandType switch
    {
        OperandType.InlineNone => 0,
        OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
        OperandType.InlineVar => 2,
        OperandType.InlineI8 or OperandType.InlineR => 8,
        _ => 4,
    };

    void Decode()
    {
        for (int offset = 0; offset < code.Length;)
        {
            var instruction = new Instruction(offset, CodesByValue[(short)(code[offset] == 0xFE ? 0xFE00 | code[offset + 1] : code[offset])]);
            instructions.Add(instruction);
            offset = instruction.Operand + OperandSize(instruction.Code);
            if (instruction.Code == OpCodes.Switch)
                offset += 4 * BitConverter.ToInt32(code, instruction.Operand);
        }
    }

    int Import(int token) => token >> 24 == 0x70
        ? info.GetTokenFor(typeof(Mutant).Module.ResolveString(token))
        : typeof(Mutant).Module.ResolveMember(token) switch
        {
            Type type => info.GetTokenFor(type.TypeHandle),
            FieldInfo field => info.GetTokenFor(field.FieldHandle, field.DeclaringType.TypeHandle),
            var member => info.GetTokenFor(((MethodBase)member).MethodHandle, member.DeclaringType.TypeHandle),
        };

    static T Pick<T>(Random random, IEnumerable<T> choices)
    {
        T[] all = [.. choices];
        return all[random.Next(all.Length)];
    }

    // An opcode that leaves the stack as deep as before gets further into the compiler.
    void ReplaceOpcode(Random random, Instruction victim, bool keepsDepth)
    {
        static (int, int) Effect(OpCode c) => (Depth(c.StackBehaviourPop), Depth(c.StackBehaviourPush));
        static int Depth(StackBehaviour b) => b is StackBehaviour.Pop0 or StackBehaviour.Push0 ? 0 : b.ToString().Split('_').Length;
        OpCode other = Pick(random, Codes.Where(c => c.Size == victim.Code.Size && OperandSize(c) == OperandSize(victim.Code) &&
            (!keepsDepth || (c.OperandType == victim.Code.OperandType && Effect(c) == Effect(victim.Code)))));
        code[victim.Operand - 1] = (byte)other.Value;
    }

    public void Mutate(Random random)
    {
        Instruction victim = Pick(random, instructions);
        int place = Pick(random, instructions).Offset;
        switch (random.Next(8))
        {
            case 0:
                code[random.Next(code.Length)] = (byte)random.Next(256);
                break;
            case 1 when instructions.Any(i => i.Code.OperandType == OperandType.ShortInlineBrTarget):
                victim = Pick(random, instructions.Where(i => i.Code.OperandType == OperandType.ShortInlineBrTarget));
                code[victim.Operand] = (byte)(place - victim.Operand - 1);
                break;
            case 2 when clauses.Length > 0:
                int word = random.Next(clauses.Length);
                clauses[word] = (word % ClauseWords) switch { 0 => random.Next(5), 2 or 4 => place - clauses[word - 1], _ => place };
                break;
            case 3:
                victim = Pick(random, instructions.Where(i => i.HasToken));
                Instruction donor = Pick(random, instructions.Where(i => i.Code.OperandType == victim.Code.OperandType));
                Array.Copy(code, donor.Operand, code, victim.Operand, 4);
                break;
            default:
                ReplaceOpcode(random, victim, keepsDepth: random.Next(4) > 0);
                break;
        }
    }

    public void Compile()
    {
        const int FatClauses = 0x41;
        info.SetCode(code, 16);
        if (clauses.Length > 0)
            info.SetExceptions([.. clauses.Prepend(FatClauses | (4 + 4 * clauses.Length) << 8).SelectMany(BitConverter.GetBytes)]);
        var handle = typeof(DynamicMethod).GetMethod("GetMethodDescriptor", BindingFlags.NonPublic | BindingFlags.Instance).Invoke(method, null);
        RuntimeHelpers.PrepareMethod((RuntimeMethodHandle)handle);
        GC.KeepAlive(method);
    }
}

static class Program
{
    static void Main(string[] arguments)
    {
        MethodInfo[] originals = [.. typeof(Originals).GetMethods().Where(method => method.IsStatic).OrderBy(method => method.Name)];
        foreach (MethodInfo original in originals)
            new Mutant(original).Compile();
        int first = arguments.Length > 0 ? int.Parse(arguments[0]) : 0;
        int count = arguments.Length > 1 ? int.Parse(arguments[1]) : 1500;
        TextWriter log = arguments.Length > 0 ? Console.Error : TextWriter.Null;
        int refused = 0;
        for (int seed = first; seed < first + count; seed++)
        {
            log.WriteLine(seed);
            var random = new Random(seed);
            var mutant = new Mutant(originals[seed % originals.Length]);
            for (int changes = random.Next(1, 3); changes > 0; changes--)
                mutant.Mutate(random);
            try { mutant.Compile(); }
            catch (Exception e) when (e is InvalidProgramException or BadImageFormatException or TypeLoadException) { refused++; }
            catch (InvalidCastException) { refused++; } // from the class library, for a token of the wrong kind
            catch (Exception e) { Console.WriteLine($"seed {seed}: {e.GetType().Name}: {e.Message}"); }
        }
        Console.WriteLine($"some refused: {refused > count / 10}; some compiled: {count - refused > count / 10}");
    }
}
