// What shadow_stack_test.py runs. The first argument says what to do.
using System;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IShape { int Sides(); }
struct Square : IShape { public int Sides() => 4; }
class Triangle : IShape { [MethodImpl(NoInlining)] public virtual int Sides() => 3; }

static unsafe class Guarded
{
    const int TracerSignal = 12;
    static readonly Exception Failure = new InvalidOperationException();
    static readonly Func<int, int, int> TailCalls = EmitTailCalls();
    static int finallies;

    [DllImport("libc")] static extern nint pthread_self();
    [DllImport("libc")] static extern int pthread_sigqueue(nint thread, int signal, nint value);
    [DllImport("libc")] static extern void qsort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);

    static void Main(string[] args)
    {
        switch (args[0])
        {
            case "paths":
                var thread = new Thread(() => Console.WriteLine(Paths(0)));
                thread.Start();
                thread.Join();
                Console.WriteLine(Paths(0));
                break;
            case "many":
                for (int i = 0; i < 20_000; i++)
                    Catch(i % 2 == 0 ? &FailCast : &ReadNull);
                break;
            case "traced":
                Paths(0);
                Console.WriteLine(Paths((nint)NativeMemory.AllocZeroed(1 << 16)));
                break;
            default:
                Attack(args[0]);
                break;
        }
    }

    // The tracer follows this thread from the first mark that names memory for its model, until a mark of -1.
    [MethodImpl(NoInlining)]
    static void Mark(nint value)
    {
        nint thread = pthread_self();
        pthread_sigqueue(thread, value != 0 ? TracerSignal : 0, value);
    }

    // Each way of leaving frames other than by returning from them one by one.
    [MethodImpl(NoInlining)]
    static int Paths(nint model)
    {
        var paths = stackalloc delegate*<int>[]
        {
            &Throw, &FailCast, &ReadNull, &IndexOutside, &ThrowFromDeep, &ThrowThroughFinallies, &ThrowInFilter,
            &ThrowThroughRuntime, &FailInRuntime, &FailToCompile, &CallNull, &MakeTailCalls, &TailCallNull, &CallBack, &Dispatch,
        };
        int sum = 0;
        Mark(model);
        for (int i = 0; i < 15; i++)
        {
            sum += Catch(paths[i]);
            Mark(model);
        }
        Mark(model != 0 ? -1 : 0);
        return sum + LoopLong();
    }

    [MethodImpl(NoInlining)]
    static int Catch(delegate*<int> path)
    {
        try { return path(); }
        catch (Exception) { return 1000; }
    }

    [MethodImpl(NoInlining)] static T Opaque<T>(T value) => value;
    [MethodImpl(NoInlining)] static int Throw() => throw Failure;
    static int FailCast() => ((string)Opaque<object>(Failure)).Length;
    static int ReadNull() => Opaque<string>(null).Length;
    static int IndexOutside() => Opaque(new int[1])[Opaque(1)];
    [MethodImpl(NoInlining)] static int Descend(int depth) => depth == 0 ? Throw() : Descend(depth - 1) + 1;
    static int ThrowFromDeep() => Descend(300);
    static int ThrowThroughFinallies() => DescendCarefully(3);
    static int FailInRuntime() => Array.CreateInstance(typeof(void), 1).Length;
    static int CallNull() => ((delegate*<int>)Opaque<nint>(0))();
    static int MakeTailCalls() => TailCalls(50, 1);
    static int TailCallNull() => TailCalls(2, 0);
    static int Dispatch() => Opaque<IShape>(new Square()).Sides() + Opaque<IShape>(new Triangle()).Sides();

    [MethodImpl(NoInlining)]
    static int DescendCarefully(int depth)
    {
        try { return depth == 0 ? Throw() : DescendCarefully(depth - 1) + 1; }
        finally { finallies++; }
    }

    static int ThrowInFilter()
    {
        try { return Throw(); }
        catch (Exception) when (Throw() > 0) { return -1; }
        catch (Exception error) when (error.Data.Count > *(int*)Opaque<nint>(0)) { return -1; }
        catch (Exception) when (Catch(&Throw) > 0) { return 1; }
    }

    // The runtime calls a class constructor itself.
    static class Broken { public static readonly int Value; static Broken() => Value = Throw(); }
    static int ThrowThroughRuntime() => Broken.Value;

    [MethodImpl(InternalCall)] static extern int HasNoBody();
    static int FailToCompile() => ((delegate*<int>)Opaque((nint)(delegate*<int>)&HasNoBody))();

    [UnmanagedCallersOnly] static int Compare(int* left, int* right) => Catch(&Throw) * (*left - *right);

    static int CallBack()
    {
        int* items = stackalloc int[] { 2, 1 };
        qsort(items, 2, sizeof(int), &Compare);
        return items[0];
    }

    [MethodImpl(NoInlining)]
    static int LoopLong()
    {
        int sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += i % 100_000 == 99_999 ? Catch(&Throw) : 0;
        return sum;
    }

    // narrow(n, ends) and wide(n, ends, and 10 more) jump to each other. Unless `ends`, the last jump is to null.
    static Func<int, int, int> EmitTailCalls()
    {
        var narrow = new DynamicMethod("Narrow", typeof(int), [typeof(int), typeof(int)]);
        var wide = new DynamicMethod("Wide", typeof(int), Enumerable.Repeat(typeof(int), 12).ToArray());
        ILGenerator il = narrow.GetILGenerator();
        Label again = il.DefineLabel(), done = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Brtrue, again);
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Brtrue, done);
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Conv_I);
        il.Emit(OpCodes.Tailcall);
        il.EmitCalli(OpCodes.Calli, System.Reflection.CallingConventions.Standard, typeof(int), [], null);
        il.Emit(OpCodes.Ret);
        il.MarkLabel(done);
        il.Emit(OpCodes.Ldc_I4_5);
        il.Emit(OpCodes.Ret);
        il.MarkLabel(again);
        for (int i = 0; i < 12; i++)
            il.Emit(i == 0 ? OpCodes.Ldarg_0 : OpCodes.Ldarg_1);
        il.Emit(OpCodes.Tailcall);
        il.Emit(OpCodes.Call, wide);
        il.Emit(OpCodes.Ret);
        il = wide.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Tailcall);
        il.Emit(OpCodes.Call, narrow);
        il.Emit(OpCodes.Ret);
        return narrow.CreateDelegate<Func<int, int, int>>();
    }

    [MethodImpl(NoInlining)] static int Victim() => Opaque(7) + 1;

    // A managed function pointer is the address of a word that holds the code's.
    static byte** CellOf(delegate*<int> function) => (byte**)Opaque((nint)function);

    // The return address is the first word above the local that points into the caller's code. It may be signed.
    [MethodImpl(NoInlining)]
    static int Overwrite(byte* caller, bool throws)
    {
        byte* local = null;
        byte** word = (byte**)Opaque((nint)(&local));
        while (((ulong)*word << 16 >> 16) - (ulong)caller - 1 >= 255)
            word++;
        *word = caller + 4;
        return throws ? Throw() : 0;
    }

    static bool overwriteThrows;
    [MethodImpl(NoInlining)] static int CallOverwrite() => Overwrite(*CellOf(&CallOverwrite), overwriteThrows) + 1;

    [MethodImpl(NoInlining)]
    static void Attack(string kind)
    {
        Victim();
        Dispatch();
        byte* middle = *CellOf(&Victim) + 8;
        byte* getpid = (byte*)NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "getpid");
        overwriteThrows = kind == "unwind";
        switch (kind)
        {
            case "return" or "unwind": Catch(&CallOverwrite); break;
            case "middle": ((delegate*<int>)middle)(); break;
            case "forged-cell": ((delegate*<int>)&middle)(); break;
            case "constant": ((delegate*<int>)((byte*)(delegate*<int>)&Victim + 5))(); break;
            case "changed-cell":
                Catch(&Victim);
                *CellOf(&Victim) = middle;
                Catch(&Victim);
                break;
            case "changed-interface":
                *(byte**)typeof(Triangle).GetMethod("Sides").MethodHandle.GetFunctionPointer() = middle;
                Dispatch();
                break;
            case "native-middle": ((delegate* unmanaged<int>)(getpid + 5))(); break;
            case "native-into-method": ((delegate* unmanaged<int>)middle)(); break;
            case "callback-into-method":
                qsort((int*)NativeMemory.AllocZeroed(8), 2, sizeof(int), (delegate* unmanaged<int*, int*, int>)middle);
                break;
            case "native-data": ((delegate* unmanaged<int>)NativeMemory.AllocZeroed(16))(); break;
            case "native-function": ((delegate* unmanaged<int>)getpid)(); break;
        }
        Console.WriteLine("survived");
    }
}
