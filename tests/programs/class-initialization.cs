// When class constructors run: once, in order, through cycles, after failure and under contention.
Show(Chicken.Value);
Show(Egg.Value);
Show(Lazily(false));
Show(Lazily(true));
_ = new Derived();
Show(default(Valued).Field);
Show(default(Valued).Method());
Show((Generic<int>.Name, Generic<string>.Name, Generic<int>.Name));
for (int attempt = 0; attempt < 2; attempt++)
    try { Broken.Touch(); }
    catch (TypeInitializationException error) { Console.WriteLine($"{error.TypeName}: {error.InnerException.Message}"); }
var seen = new int[4];
Together(4, index => seen[index] = Slow.Value + ++Slow.PerThread);
Show(string.Join(",", seen));
RuntimeHelpers.RunClassConstructor(typeof(Generic<byte>).TypeHandle);

static int Lazily(bool wanted)
{
    int sum = 0;
    for (int turn = 0; turn < 30_000; turn++)
        if (wanted && turn >= 29_998) { Console.WriteLine("turn " + turn); sum += Late.Value; }
    return sum;
}

static class Module { [ModuleInitializer] internal static void Start() => Console.WriteLine("module"); }
class Chicken { public static readonly int Value; static Chicken() { Value = 1; Value = Egg.Value + 10; } }
class Egg { public static readonly int Value; static Egg() => Value = Chicken.Value + 100; }
class Late { public static int Value = 4; static Late() => Console.WriteLine("Late"); }
class Base { static Base() => Console.WriteLine("Base"); }
class Derived : Base { static Derived() => Console.WriteLine("Derived"); }
struct Valued(int field) { public int Field = field; static Valued() => Console.WriteLine("Valued"); public int Method() => 1; }
class Generic<T> { public static string Name = typeof(T).Name; static Generic() => Console.WriteLine("Generic " + Name); }
class Broken { static int runs; static Broken() => throw new Exception("run " + ++runs); public static void Touch() { } }
class Slow
{
    public static int Value;
    [ThreadStatic] public static int PerThread;
    static Slow() { Thread.Sleep(50); GC.Collect(); Value += 5; }
}
