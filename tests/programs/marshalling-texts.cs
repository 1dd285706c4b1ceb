// Strings, dates and HandleRefs there and back, by conversions that a trimmed CoreLib also has.
// stress: yes
foreach (string text in new[] { null, "", "größe", "a\0b" })
{
    var texts = new Texts { Narrow = text, Wide = text, Counted = text, Date = new DateTime(2001, 2, 3, 4, 5, 6) };
    nint memory = Marshal.AllocHGlobal(Marshal.SizeOf<Texts>());
    Marshal.StructureToPtr(texts, memory, fDeleteOld: false);
    Texts back = Marshal.PtrToStructure<Texts>(memory);
    Show((back.Narrow?.Length, back.Wide?.Length, back.Counted == text, back.Date == texts.Date));
    Marshal.DestroyStructure<Texts>(memory);
    Marshal.FreeHGlobal(memory);
}
Show(strlen("größe"));
Show(labs(new HandleRef(null, -7)));
bool[] flags = [true, true];
memset(flags, 0, 4);
Show((flags[0], flags[1]));

[DllImport("libc")] static extern nint strlen(string text);
[DllImport("libc")] static extern nint labs(HandleRef handle);
[DllImport("libc")] static extern nint memset([In, Out] bool[] flags, int value, nint size);

struct Texts
{
    public string Narrow;
    [MarshalAs(UnmanagedType.LPWStr)] public string Wide;
    [MarshalAs(UnmanagedType.BStr)] public string Counted;
    public DateTime Date;
}
