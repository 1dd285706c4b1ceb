// The usual target of a hot delegate call is another delegate's Invoke.
class Program
{
    [MethodImpl(NoInlining)]
    static int Apply(Func<int, int> function, int argument) => function(argument) + 1;

    static void Main()
    {
        Func<int, int> inner = number => number * 2;
        Func<int, int> outer = inner.Invoke;
        for (int round = 0; round < 4; round++)
            Hot(() => Apply(outer, round));
    }
}
