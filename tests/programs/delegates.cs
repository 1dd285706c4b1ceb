// Open and closed, static and instance, single and multicast.
using System.Reflection;

Func<string> virtualCall = Opaque<Animal>(new Dog()).Sound, extension = Fresh("abc").Twice, boxed = new Tally().Next;
Func<string> generic = Opaque<Animal>(new Dog()).Likes<int>, viaInterface = Opaque<IPet>(new Dog()).Sound;
Churn();
Show((virtualCall(), extension(), boxed(), boxed(), generic(), viaInterface()));
Show((virtualCall.Method.DeclaringType, extension.Target, boxed.Target, generic.Method, virtualCall == viaInterface));
MethodInfo sound = typeof(Animal).GetMethod("Sound");
Show(sound.CreateDelegate<Func<Animal, string>>()(new Dog()));
Show(typeof(IPet).GetMethod("Sound").CreateDelegate<Func<IPet, string>>()(new Animal()));
Show(typeof(Extensions).GetMethod("Twice").CreateDelegate<Func<string>>(null)());
Tally tally = default;
Show((typeof(Tally).GetMethod("Next").CreateDelegate<ByReference>()(ref tally), tally.Next()));
Try(() => sound.CreateDelegate<Func<int, string>>());
Try(() => sound.CreateDelegate<Func<Animal, string>>()(null));
Try(() => new Func<string>(Opaque<Animal>(null).Sound));
Func<string> chain = boxed + extension + boxed;
Show((chain(), chain.GetInvocationList().Length, (chain - boxed)(), chain - chain, chain == boxed + extension + boxed));
Show(new Func<object>(chain)());
Many many = Extensions.Many;
Show(many(1, 2, 3, 4, 5, 6, 7, (8, 9, 10, 11, Fresh("twelve")), 13, 14, 15.5));
Show((many + many).DynamicInvoke(1, 2, 3, 4, 5, 6, 7, (8L, 9L, 10L, 11L, "twelve"), 13, 14, 15.5));

delegate string ByReference(ref Tally tally);
delegate (long, long, long, long, string) Many(int a, int b, int c, int d, int e, int f, int g, (long, long, long, long, string) h, int i, int j, double k);
interface IPet { string Sound(); }
class Animal : IPet { public virtual string Sound() => "..."; public virtual string Likes<T>() => "nothing"; }
class Dog : Animal { public override string Sound() => "woof"; public override string Likes<T>() => typeof(T).Name; }
struct Tally { int count; public string Next() => "#" + ++count; }

static class Extensions
{
    public static string Twice(this string text) => $"<{text}{text}>";

    public static (long, long, long, long, string) Many(int a, int b, int c, int d, int e, int f, int g, (long, long, long, long, string) h, int i, int j, double k)
    {
        Churn();
        return (a + b * c, d + e * f, g + h.Item1 * h.Item4, i * 100 + j, h.Item5 + k);
    }
}
