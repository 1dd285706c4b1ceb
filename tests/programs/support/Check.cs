// What every test program can use without asking.
global using System;
global using System.Collections.Generic;
global using System.Runtime.CompilerServices;
global using System.Runtime.InteropServices;
global using System.Threading;
global using static Check;
global using static System.Runtime.CompilerServices.MethodImplOptions;

static class Check
{
    // Prints an expression as it was written, and its value.
    public static void Show<T>(T value, [CallerArgumentExpression(nameof(value))] string text = null) =>
        Console.WriteLine(text + " -> " + (value is null ? "null" : value.ToString()));

    // The same for the body of a lambda that may throw.
    public static void Try<T>(Func<T> body, [CallerArgumentExpression(nameof(body))] string text = null) =>
        Show(Outcome(body), text.Replace("() => ", ""));

    public static void Try(Action body, [CallerArgumentExpression(nameof(body))] string text = null) =>
        Try(() => { body(); return "done"; }, text);

    public static string Outcome<T>(Func<T> body)
    {
        try { return body()?.ToString() ?? "null"; }
        catch (Exception error) { return error.GetType().Name; }
    }

    // Hides a value from the optimizer.
    [MethodImpl(NoInlining)]
    public static T Opaque<T>(T value) => value;

    // Runs a body often enough, and with pauses, for a background compiler to replace it. Results must not change.
    public static void Hot<T>(Func<T> body, [CallerArgumentExpression(nameof(body))] string text = null)
    {
        T first = body();
        for (int call = 1; call <= 6000; call++)
        {
            T result = body();
            if (!EqualityComparer<T>.Default.Equals(result, first))
                throw new Exception($"{text}: call {call} gave {result}, not {first}");
            if (call % 1500 == 0)
                Thread.Sleep(5);
        }
        Show(first, text.Replace("() => ", ""));
    }

    // Runs a body on that many threads, each with its index, and waits for them. All exist before the first starts.
    public static void Together(int count, Action<int> body)
    {
        var threads = new Thread[count];
        for (int index = 0; index < count; index++)
            threads[index] = new Thread(state => body((int)state));
        for (int index = 0; index < count; index++)
            threads[index].Start(index);
        Array.ForEach(threads, thread => thread.Join());
    }

    // A young string, which a collection will move.
    [MethodImpl(NoInlining)]
    public static string Fresh(string text) => new(text.AsSpan());

    // Collects, then overwrites the vacated memory so that a stale reference shows.
    public static void Churn()
    {
        GC.Collect(0);
        for (int index = 0; index < 8; index++)
            Opaque(new byte[1024]).AsSpan().Fill(0xCD);
    }

    public static void CollectAll()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }
}

// A hash of many results, for tables that are too large to print.
struct Digest
{
    ulong state;

    public void Add(long value) => state = ((state << 5 | state >> 59) ^ (ulong)value) * 0x9E3779B97F4A7C15 + 1;
    public void Add(double value) => Add(double.IsNaN(value) ? -1 : BitConverter.DoubleToInt64Bits(value));
    public override readonly string ToString() => state.ToString("x16");
}
