// Code where inlining, reuse of loads, hoisting or check removal would be wrong.
Hot(() => { int x = Opaque(1); return Subtract(x, x++) * 100 + Subtract(x += 5, x); });
Hot(() => { int x = Opaque(5); return CountDown(x) + x; });
Hot(() => { int x = Opaque(1); return ReadAfterWrite(x, ref x); });
Hot(() => { int sum = 0; for (int turn = 0; turn < 3; turn++) sum += StartsAtZero(); return sum; });
Hot(() => Narrow(Opaque(0x1FF)) + Narrow(0x180));
Hot(() => { var cell = new Cell(); return Aliased(cell, Opaque(cell)); });
Hot(() => { var cell = new Cell(); return ThroughByref(cell, ref Opaque(cell).Value); });
Hot(() => { int[] values = [1, 2]; return Punned(values, (uint[])(object)values); });
Hot(() => { var cell = new Cell(); return cell.Value + cell.Bump() + cell.Value; });
Hot(() => NeverRuns(null, 0, Opaque(0)));
Hot(() => { var cell = new Cell(); return Outcome(() => StoreThenFault(cell, Opaque(0))) + cell.Value; });
Hot(() => Outcome(() => Shrinks(new int[4])));
Hot(() => Outcome(() => Wraps(new int[4], Opaque(int.MaxValue))));
Hot(() => Outcome(() => Remainder(new int[4], Opaque(-3))));
Hot(() => Outcome(() => Unused(Opaque(new int[1]), Opaque(1))));
Hot(() => Rotates(Opaque(7)));
Hot(() => { float real = Opaque(1f); Unsafe.As<float, int>(ref real) += 1 << 23; return real; });
Hot(() => { (int A, int B) pair = (Opaque(1), 2); Unsafe.Add(ref pair.A, 1) = 9; return pair; });
Hot(() => { object first = Opaque(1), second = Opaque(1); return (first == second, first.Equals(second)); });
Show(Disguised(Opaque(new int[2]), Opaque(0)));
Hot(() => (Kind<int>(), Kind<int?>(), Kind<string>(), Kind<DayOfWeek>()));

static int Disguised(int[] values, int index)
{
    Words words = Unsafe.As<Words>(values);
    int before = words.First;
    values[index] = 7;
    return before * 10 + words.First;
}

static int Subtract(int left, int right) => left - right;
static int CountDown(int left) { int sum = 0; while (left > 0) sum += left--; return sum; }
static int ReadAfterWrite(int copy, ref int original) { original = 50; return copy; }
static int StartsAtZero() { Unsafe.SkipInit(out int local); return ++local; }
static sbyte Narrow(int value) => (sbyte)value;
static int Aliased(Cell a, Cell b) { a.Value = 1; b.Value = 2; return a.Value; }
static int ThroughByref(Cell cell, ref int value) { int sum = 0; for (; value < 4; value++) sum += cell.Value; return sum; }
static int Punned(int[] signed, uint[] unsigned) { int before = signed[0]; unsigned[0] = 7; return before + signed[0]; }
static int NeverRuns(Cell cell, int divisor, int turns) { int sum = 0; while (turns-- > 0) sum += cell.Value / divisor; return sum; }
static int StoreThenFault(Cell cell, int divisor) { for (int turn = 1; turn < 9; turn++) { cell.Value = turn; cell.Value = 8 / divisor; } return 0; }
static int Shrinks(int[] values) { int sum = 0; for (int index = 0; index < values.Length; index++) { if (index == 2) values = new int[1]; sum += values[index]; } return sum; }
static int Wraps(int[] values, int index) => index >= 0 && index + 1 < values.Length ? values[index + 1] : -1;
static int Remainder(int[] values, int hash) => values[hash % values.Length];
static int Unused(int[] values, int index) => values[index] * 0;
static (int, int, int) Rotates(int turns) { int a = 1, b = 2, c = 3, last = 0; while (turns-- > 0) { last = a; (a, b, c) = (b, c, a); } return (a, b, last); }
static string Kind<T>() => default(T) is null ? typeof(T).IsValueType ? "nullable" : "class" : default(T) is int ? "int" : "other";

class Cell { public int Value; public int Bump() => Value += 10; }

// Laid over an int[], First is its first element.
[StructLayout(LayoutKind.Sequential)]
class Words
{
    public int Length, Padding, First;
}
