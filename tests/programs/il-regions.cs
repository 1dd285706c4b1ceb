// Control enters and leaves protected regions only as ECMA-335 I.12.4.2 allows, and prefixes suit their instructions.
// stock: it does not survive all of these.
using System;
using System.Linq;
using System.Reflection.Emit;

static class Program
{
    const byte Nop = 0x00, Zero = 0x16, Pop = 0x26, Ret = 0x2A, Br = 0x2B, BrTrue = 0x2D, Leave = 0xDE, EndFinally = 0xDC;
    const byte Long = 0xFE, EndFilter = 0x11, Volatile = 0x13, Tail = 0x14, LoadInt = 0x4A;
    const int Catch = 0, Filter = 1, Finally = 2;

    // A clause is its kind, where its try block starts and ends, where its handler does, and where its filter starts.
    static void Show(string label, byte[] code, params int[][] clauses)
    {
        var method = new DynamicMethod("Shape", null, null);
        DynamicILInfo info = method.GetDynamicILInfo();
        info.SetCode(code, 8);
        info.SetLocalSignature(SignatureHelper.GetLocalVarSigHelper().GetSignature());
        int caught = info.GetTokenFor(typeof(object).TypeHandle);
        var words = clauses.SelectMany(c => new[] { c[0], c[1], c[2] - c[1], c[3], c[4] - c[3], c[0] == Filter ? c[5] : caught });
        if (clauses.Length > 0)
            info.SetExceptions([.. words.Prepend(0x41 | (4 + 24 * clauses.Length) << 8).SelectMany(BitConverter.GetBytes)]);
        try
        {
            method.CreateDelegate<Action>()();
            Console.WriteLine($"{label}: ran");
        }
        catch (InvalidProgramException)
        {
            Console.WriteLine($"{label}: refused");
        }
    }

    static void Main()
    {
        Show("try and finally", [Leave, 1, EndFinally, Ret], [Finally, 0, 2, 2, 3]);
        Show("two handlers", [Leave, 4, Leave, 2, Leave, 0, Ret], [Catch, 0, 2, 2, 4], [Catch, 0, 2, 4, 6]);
        Show("back into the try block", [Nop, Leave, 2, Leave, 0xFC, Ret], [Catch, 0, 3, 3, 5]);
        Show("filter", [Leave, 6, Pop, Zero, Long, EndFilter, Leave, 0, Ret], [Filter, 0, 2, 6, 8, 2]);
        Show("ret in try", [Ret, EndFinally], [Finally, 0, 1, 1, 2]);
        Show("ret in finally", [Leave, 1, Ret, Ret], [Finally, 0, 2, 2, 3]);
        Show("branch out of try", [Br, 1, EndFinally, Ret], [Finally, 0, 2, 2, 3]);
        Show("branch into try", [Br, 1, Nop, Leave, 1, EndFinally, Ret], [Finally, 2, 5, 5, 6]);
        Show("branch into handler", [Zero, BrTrue, 2, Leave, 1, EndFinally, Ret], [Finally, 3, 5, 5, 6]);
        Show("fall out of try", [Nop, EndFinally, Ret], [Finally, 0, 1, 1, 2]);
        Show("leave from finally", [Leave, 2, Leave, 0, Ret], [Finally, 0, 2, 2, 4]);
        Show("leave from filter", [Leave, 4, Leave, 2, Leave, 0, Ret], [Filter, 0, 2, 4, 6, 2]);
        Show("endfinally in catch", [Leave, 1, EndFinally, Ret], [Catch, 0, 2, 2, 3]);
        Show("starts in handler", [EndFinally, Leave, 0, Ret], [Finally, 1, 3, 0, 1]);
        Show("empty try", [Ret, EndFinally], [Finally, 0, 0, 1, 2]);
        Show("handler in its try", [Leave, 1, EndFinally, Ret], [Finally, 0, 3, 2, 3]);
        Show("overlap", [Nop, Nop, Leave, 2, EndFinally, EndFinally, Ret], [Finally, 0, 2, 4, 5], [Finally, 1, 4, 5, 6]);
        Show("inner first", [Leave, 2, EndFinally, EndFinally, Ret], [Finally, 0, 2, 2, 3], [Finally, 0, 3, 3, 4]);
        Show("outer first", [Leave, 2, EndFinally, EndFinally, Ret], [Finally, 0, 3, 3, 4], [Finally, 0, 2, 2, 3]);
        Show("volatile nop", [Long, Volatile, Nop, Ret]);
        Show("tail without call", [Long, Tail, Ret]);
        Show("prefix at the end", [Ret, Long, Volatile]);
        Show("prefix twice", [Zero, Long, Volatile, Long, Volatile, LoadInt, Pop, Ret]);
        Show("branch past a prefix", [Zero, Br, 2, Long, Volatile, LoadInt, Pop, Ret]);
    }
}
