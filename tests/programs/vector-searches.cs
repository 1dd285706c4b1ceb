// Searches whose usual path the optimizer repeats once it has a profile. Each must find its needle on any trip, also
// after false candidates, which leave that path and come back.
using System.Linq;
using System.Runtime.Intrinsics;

const int Length = 400;
char[] text = [.. Enumerable.Repeat('x', 4000)];
"neXXle".CopyTo(text.AsSpan(2000));
Hot(() => text.AsSpan().IndexOf("needle") + CountMarks(text));

int found = 0, counted = 0;
for (int place = 0; place <= Length - 6; place++)
{
    char[] line = [.. Enumerable.Repeat('x', Length)];
    if (place >= 12)
        "neXXle".CopyTo(line.AsSpan(place / 2));
    "needle".CopyTo(line.AsSpan(place));
    found += line.AsSpan().IndexOf("needle") == place ? 1 : 0;
    counted += CountMarks(line) == line.Select((letter, index) => letter == 'e' ? index : 0).Sum() ? 1 : 0;
}
Console.WriteLine($"{found} found, {counted} counted");

// The sum of the places of each 'e'.
[MethodImpl(NoInlining)]
static int CountMarks(char[] text)
{
    int sum = 0;
    for (int start = 0; start + 8 <= text.Length; start += 8)
    {
        var letters = Vector128.LoadUnsafe(ref Unsafe.As<char, ushort>(ref text[start]));
        uint marks = Vector128.Equals(letters, Vector128.Create((ushort)'e')).ExtractMostSignificantBits();
        for (; marks != 0; marks &= marks - 1)
            sum += start + (int)uint.TrailingZeroCount(marks);
    }
    return sum;
}
