// Each kind of object against each kind of type, by instruction and by reflection.
using System.Collections;

object[] objects =
[
    null, 1, 1u, DayOfWeek.Friday, "text", new int[1], new uint[1], new DayOfWeek[1], new bool[1], new byte[1], new string[1],
    new object[1], new int[1, 1], new string[1][], new IComparable[1], Array.CreateInstance(typeof(int), [1], [1]),
    new List<string>(), new List<int>(), new Func<object, string>(_ => ""), new ArgumentNullException(),
];
Row<object>(); Row<ValueType>(); Row<Enum>(); Row<int>(); Row<int?>(); Row<DayOfWeek>(); Row<string>(); Row<Array>();
Row<int[]>(); Row<sbyte[]>(); Row<object[]>(); Row<object[][]>(); Row<Array[]>(); Row<uint[,]>(); Row<IComparable[]>();
Row<IList>(); Row<IList<uint>>(); Row<IList<object>>(); Row<IReadOnlyList<IComparable>>(); Row<IEnumerable<object>>();
Row<IEnumerable<IEnumerable<object>>>(); Row<IComparable<int>>(); Row<Func<string, object>>(); Row<SystemException>();

void Row<T>()
{
    string marks = "";
    foreach (object item in objects)
    {
        if (item is T != typeof(T).IsInstanceOfType(item))
            marks += "?";
        marks += (item is T ? "y" : ".") + Outcome(() => { Opaque((T)item); return "+"; })[0];
    }
    Console.WriteLine($"{marks} {typeof(T)}");
}
