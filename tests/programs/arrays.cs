// Bounds, covariance, ranks, copies and the interfaces of arrays.
int[] numbers = [5, 4, 3, 2, 1];
object[] covariant = new IComparable[2];
Try(() => numbers[Opaque(-1)]);
Try(() => numbers[Opaque(1L << 32)]);
Try(() => new int[Opaque(-1)]);
Try(() => new long[Opaque(int.MaxValue)]);
Try(() => new int[Opaque(70000), Opaque(70000)]);
Try(() => covariant[0] = 1);
Try(() => covariant[1] = new object());
Try(() => covariant[2] = new object());
Try(() => { ref object slot = ref covariant[0]; slot = null; });
Try(() => new Span<object>(covariant).Length);
Try(() => new ReadOnlySpan<object>(covariant).Length);
var cube = new (byte, string)[2, 3, 4];
cube[1, 2, 3] = (7, Fresh("corner"));
cube[0, 1, 0].Item1 += 9;
Churn();
Show((cube[1, 2, 3], cube.GetValue(0, 1, 0), cube.Length, cube.GetUpperBound(2), cube.GetType()));
Try(() => cube[0, 3, 0]);
var shifted = (double[,])Array.CreateInstance(typeof(double), [2, 2], [-5, 10]);
shifted[-4, 11] = 2.5;
Show((shifted[-4, 11], ((double[,])shifted.Clone())[-4, 11], shifted.GetLowerBound(0)));
Try(() => shifted[0, 10]);
Try(() => ((object[,])Opaque<object>(new string[1, 1]))[0, 0] = 1);
Array.Copy(numbers, 0, numbers, 1, 4);
Show(string.Join(",", numbers));
Try(() => { var wide = new double[5]; numbers.CopyTo(wide, 0); return wide[4]; });
Try(() => { var boxes = new object[5]; numbers.CopyTo(boxes, 0); return boxes[2]; });
Try(() => Array.Copy(numbers, new short[5], 5));
Try(() => Array.Copy(new object[] { "a", 1 }, new string[2], 2));
IList<int> list = numbers;
Show((list.Count, list[2], list.IndexOf(2), list.Contains(1), ((IReadOnlyList<object>)covariant)[0]));
Try(() => list.Add(1));
Try(() => list[5]);
Hot(() => Outcome(() => Window(numbers, 1, 4)));
Show((Outcome(() => Window(numbers, 3, 5)), Outcome(() => Window(numbers, -1, 2)), Outcome(() => Window(null, 1, 0))));

static int Window(int[] values, int first, int last)
{
    int sum = 0;
    for (int index = first; index <= last; index++)
        sum += values[index];
    return sum;
}
