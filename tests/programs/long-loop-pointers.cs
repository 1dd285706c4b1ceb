// A running loop is replaced while a pointer to one of its variables is held out of plain sight.
unsafe class Program
{
    const int Trips = 100_000;

    static long* hidden;

    [InlineArray(3)]
    struct Three
    {
        int element;
    }

    class Keeper
    {
        public long* Pointer;

        public Keeper(ref long variable) => Keep(ref variable);

        public void Keep(ref long variable) => Pointer = (long*)Unsafe.AsPointer(ref variable);
    }

    static long KeptByCallees()
    {
        long first = 0;
        long second = 0;
        Keeper one = new(ref first);
        Keeper other = new(ref first);
        other.Keep(ref second);
        for (int trip = 0; trip < Trips; trip++)
        {
            *one.Pointer += 1;
            *other.Pointer += 2;
            first += second & 7;
        }
        return first + second;
    }

    static long FromComputedByref(bool choice)
    {
        long first = 0;
        long second = 0;
        hidden = (long*)Unsafe.AsPointer(ref choice ? ref first : ref second);
        for (int trip = 0; trip < Trips; trip++)
        {
            *hidden += 1;
            first++;
        }
        return first + second;
    }

    static int PastTheEnd()
    {
        Three three = default;
        ref int end = ref Unsafe.Add(ref Unsafe.As<Three, int>(ref three), 3);
        for (int trip = 0; trip < Trips; trip++)
        {
            Unsafe.Subtract(ref end, 1)++;
            three[2]++;
        }
        return three[2];
    }

    static void Main()
    {
        Show(KeptByCallees());
        Show(FromComputedByref(true));
        Show(PastTheEnd());
    }
}
