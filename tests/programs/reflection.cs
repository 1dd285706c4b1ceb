// Types, members and late-bound calls.
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;

Type open = typeof(Box<>), closed = open.MakeGenericType(typeof(long));
Show((closed == typeof(Box<long>), closed.GetGenericTypeDefinition() == open, closed.BaseType, open.GetInterfaces()[0]));
Show(open.GetGenericArguments()[0].GenericParameterAttributes);
Try(() => open.MakeGenericType(typeof(string)));
Show(Type.GetType("Box`1+Lid[[System.Byte]][,]&"));
Show((typeof(int).MakePointerType(), typeof(int).MakeArrayType(1), typeof(Span<int>).IsByRefLike, Enum.GetUnderlyingType(typeof(DayOfWeek))));
const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static;
foreach (string member in closed.GetMembers(Declared).Select(member => member.ToString()).Order(StringComparer.Ordinal))
    Console.WriteLine("  " + member);
object box = Activator.CreateInstance(closed, 5L);
closed.GetField("Content").SetValue(box, 6);
closed.GetField("Label").SetValue(null, "shared");
Show((closed.GetField("Content").GetValue(box), Box<long>.Label, Box<int>.Label, closed.GetField("Limit").GetRawConstantValue()));
MethodInfo swap = closed.GetMethod("Swap").MakeGenericMethod(typeof(string));
for (int call = 0; call < 3; call++)
{
    object[] arguments = [40L + call, "tag", Type.Missing];
    Show((swap.Invoke(box, arguments), arguments[0]));
}
Try(() => swap.Invoke(null, [1L, "", null]));
Try(() => swap.Invoke(box, ["wrong", "", null]));
Try(() => closed.GetMethod("CompareTo").Invoke(box, [1L]));
Try(() => Activator.CreateInstance(closed));
Show(closed.GetInterfaceMap(typeof(IComparable<long>)).TargetMethods[0]);
Show(((Box<long>)RuntimeHelpers.GetUninitializedObject(closed)).Content);
Expression<Func<Box<long>, int, string>> tree = (target, scale) => (target.Content * scale).ToString();
Show(tree.Compile()((Box<long>)box, 3));

public class Box<T>(T content) : IComparable<T> where T : struct
{
    public const int Limit = 9;
    public static string Label;
    public T Content = content;
    public T[] this[int count] => new T[count];
    public int CompareTo(T other) => throw new NotSupportedException();
    public class Lid;

    public (T, U, int?) Swap<U>(ref T other, U tag, int? extra = 3)
    {
        (Content, other) = (other, Content);
        return (Content, tag, extra);
    }
}
