// Objects that escape analysis keeps out of the heap must behave as if they were in it.
// stress: yes
Hot(() => Cases.EscapesRarely(3));
Show(Cases.EscapesRarely(-1));
Show(Cases.Kept.Name + Cases.Kept.Count);
Hot(() => Cases.Identity(1));
Show(Cases.Identity(-1));
Hot(() => Cases.SeenByHandler(2));
Show(Cases.SeenByHandler(0));
Show(Cases.EachTripItsOwn(Opaque(4)));
Hot(() => Cases.Closure(5));
Show(Cases.References(Opaque(1)));
Try(() => Cases.References(Opaque(3)));
Hot(() => Cases.Sum(Cases.Numbers, 99));
Try(() => Cases.Sum(Cases.Numbers, 2));
Show(Cases.Sum(new List<int>(), 99));
Show(Cases.Sum(new[] { 4, 5 }, 99));
Hot(() => Cases.Count(new Tracked(3), 99));
Try(() => Cases.Count(new Tracked(3), 2));
Show(Tracked.DisposedAt);

sealed class Cell
{
    public int Count;
    public string Name;
    public (string Left, string Right) Pair;
}

sealed class Tracked(int length)
{
    public static int DisposedAt;

    public Steps GetEnumerator() => length == 0 ? Opaque(new Steps(0)) : new Steps(length);

    public sealed class Steps(int length) : IDisposable
    {
        public int Current { get; private set; }
        public bool MoveNext() => ++Current <= length;
        public void Dispose() => DisposedAt = Current;
    }
}

static class Cases
{
    public static Cell Kept;
    public static readonly List<int> Numbers = [1, 2, 3];

    [MethodImpl(NoInlining)]
    public static int EscapesRarely(int count)
    {
        var cell = new Cell { Count = count, Name = Fresh("cell") };
        if (count < 0)
        {
            Churn();
            Kept = cell;
            Opaque(Kept).Count -= 10;
            Churn();
            return cell.Count + cell.Name.Length;
        }
        return cell.Count;
    }

    [MethodImpl(NoInlining)]
    public static bool Identity(int count)
    {
        var cell = new Cell { Count = count };
        if (cell == Kept || cell == new Cell())
            return false;
        if (cell.Count >= 0)
            return true;
        int hash = cell.GetHashCode();
        lock (cell)
            return Opaque(cell).GetHashCode() == hash && Monitor.IsEntered(Opaque(cell)) && Opaque(cell) == cell;
    }

    [MethodImpl(NoInlining)]
    public static string SeenByHandler(int divisor)
    {
        string name = Fresh("name");
        var cell = new Cell();
        try
        {
            try
            {
                cell.Pair = (name, name);
                cell.Count = 7;
                cell.Count /= divisor;
                return cell.Pair.Right + cell.Count;
            }
            finally { cell.Count++; }
        }
        catch (DivideByZeroException)
        {
            Churn();
            return Opaque(cell).Pair.Left + cell.Count;
        }
    }

    // The handler must see the object of the trip before, though the next has been allocated.
    [MethodImpl(NoInlining)]
    public static int EachTripItsOwn(int trips)
    {
        Cell last = null;
        try
        {
            for (int trip = trips; ; trip--)
                last = new Cell { Count = 60 / trip };
        }
        catch (DivideByZeroException) { return last.Count; }
    }

    [MethodImpl(NoInlining)]
    public static int Closure(int start)
    {
        int total = start;
        Action<int> add = amount => total += amount;
        add(1);
        total *= 2;
        add(3);
        return total;
    }

    [MethodImpl(NoInlining)]
    public static string References(int index)
    {
        string[] names = [Fresh("a"), Fresh("b"), Fresh("c")];
        Churn();
        names[index] += "!";
        Churn();
        return names[0] + names[index];
    }

    [MethodImpl(NoInlining)]
    public static int Sum(IEnumerable<int> numbers, int forbidden)
    {
        int sum = 0;
        foreach (int number in numbers)
            sum += number + 1 / (number - forbidden);
        return sum;
    }

    [MethodImpl(NoInlining)]
    public static int Count(Tracked steps, int forbidden)
    {
        int sum = 0;
        foreach (int step in steps)
            sum += step + 1 / (step - forbidden);
        return sum;
    }
}
