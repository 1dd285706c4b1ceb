// Which method a call reaches: overrides, reimplementation, default methods, variance, generic and static virtuals.
// stress: yes
foreach (Root item in (Root[])[new Root(), new Middle(), new Hiding(), new Leaf()])
    Console.WriteLine($"{item.Name()} {((INamed)item).Name()} {((INamed)item).Title()} {item.Clone().GetType()} {item.Of<int>()} {item.Of<Root[]>()}");
Show(Opaque<Hiding>(new Leaf()).Name());
Show(Opaque<ISource<object>>(new Source<string>()).Kind());
Show(Opaque<ISink<Leaf>>(new Sink()).Take(null));
Show((Opaque<ISource<int>>(new Both()).Kind(), Opaque<ISource<long>>(new Both()).Kind()));
Show((Constrained(new Named()), Constrained<INamed>(new Named()), Constrained(new Leaf())));
Show((Describe(5), Describe(new Named()), Describe(DayOfWeek.Monday), Describe<int?>(null)));
Show((Make<Apple>(), Make<Pear>(), Make<Crate<Crate<Apple>>>()));
Show(Nest<byte>(4));
Counter<string>.Count += 2;
Counter<object>.Count += 3;
Show((Counter<string>.Count, Counter<object>.Count, Counter<Root>.Count));
Try(() => Opaque<INamed>(null).Title());
Try(() => Opaque<Root>(null).Of<long>());

static string Constrained<T>(T value) where T : INamed => value.Name() + value.Title();
static string Describe<T>(T value) => value.ToString();
static string Make<T>() where T : IMade<T>, new() => T.Label + T.Join(new T(), 1.5);
static string Nest<T>(int depth) => depth == 0 ? typeof(T).ToString() : Nest<Tuple<T>[]>(depth - 1);

interface INamed { string Name(); string Title() => "<" + Name() + ">"; }
interface ILoud : INamed { string INamed.Title() => Name() + "!"; }
class Root : INamed
{
    public virtual string Name() => "root";
    public virtual Root Clone() => new();
    public virtual string Of<T>() => "root:" + typeof(T).Name;
}
class Middle : Root { public override string Name() => "middle"; public override Middle Clone() => new(); }
class Hiding : Middle { public new virtual string Name() => "hiding"; public override string Of<T>() => base.Of<T[]>(); }
sealed class Leaf : Hiding, ILoud { public override string Name() => "leaf"; public override Leaf Clone() => new(); }
struct Named : INamed { public string Name() => "value"; }
interface ISource<out T> { string Kind(); }
interface ISink<in T> { string Take(T value) => typeof(T).Name; }
class Source<T> : ISource<T> { public string Kind() => typeof(T).Name; }
class Sink : ISink<Root>;
class Both : Source<int>, ISource<long> { string ISource<long>.Kind() => "explicit"; }
interface IMade<T> where T : IMade<T> { static abstract string Label { get; } static virtual string Join<U>(T made, U extra) => "+" + extra; }
struct Apple : IMade<Apple> { public static string Label => "apple"; }
class Pear : IMade<Pear> { public static string Label => "pear"; static string IMade<Pear>.Join<U>(Pear made, U extra) => typeof(U).Name; }
struct Crate<T> : IMade<Crate<T>> where T : IMade<T> { public static string Label => "crate of " + T.Label; }
static class Counter<T> { public static int Count; }
