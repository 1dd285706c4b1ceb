// Call sites get hot on one receiver, and then meet the others.
Shape[] shapes = [new Square(), new Cube(), new Scaled<int>(), new Scaled<string>(), new Failing(), null];
foreach (Shape shape in shapes)
    Console.WriteLine(Outcome(() => { Hot(() => Measure(shape, 3)); return "stable"; }));
ISized[] sized = [new Square(), new Boxed(5), new Cube(), new Boxed(6)];
foreach (ISized item in sized)
    Hot(() => Size(item));
Func<int, int>[] functions = [x => x + 1, Math.Abs, new Cube().Area, new Boxed(2).Times];
foreach (Func<int, int> function in functions)
    Hot(() => Apply(function));
IEnumerable<int>[] sequences = [new List<int> { 1, 2 }, new[] { 3, 4 }, new HashSet<int> { 5 }];
foreach (IEnumerable<int> sequence in sequences)
    Hot(() => Sum(sequence));
Hot(() => Rarely(5));
Show((Rarely(-5), Rarely(1000)));

[MethodImpl(NoInlining)] static int Measure(Shape shape, int side) => shape.Area(side) + (shape is Square ? 1000 : 0);
[MethodImpl(NoInlining)] static int Size(ISized item) => item.Size();
[MethodImpl(NoInlining)] static int Apply(Func<int, int> function) => function(-4);
[MethodImpl(NoInlining)] static int Sum(IEnumerable<int> items) { int sum = 0; foreach (int item in items) sum += item; return sum; }
[MethodImpl(NoInlining)] static int Rarely(int value) => value < 0 ? Cold.Table[0] : value > 100 ? new Cube().Area(value) : value;

interface ISized { int Size(); }
abstract class Shape { public abstract int Area(int side); }
class Square : Shape, ISized { public override int Area(int side) => side * side; public virtual int Size() => 2; }
class Cube : Square { public override int Area(int side) => 6 * base.Area(side); public override int Size() => 3; }
class Scaled<T> : Shape { public override int Area(int side) => side * Unsafe.SizeOf<T>(); }
class Failing : Shape { public override int Area(int side) => throw new NotSupportedException(); }
struct Boxed(int size) : ISized { public int Size() => size; public int Times(int value) => value * size; }
static class Cold { public static readonly int[] Table; static Cold() => Table = [77]; }
