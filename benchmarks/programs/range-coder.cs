// Compression through streams: an adaptive binary arithmetic coder packs made-up prose, and unpacks it again.
using System;
using System.IO;
using System.Linq;

// Predicts each bit from the bits before it in its byte, and from the two bytes before that.
abstract class Coder(Stream stream)
{
    const int Precision = 12, Inertia = 4;

    readonly ushort[] chances = Enumerable.Repeat((ushort)(1 << Precision - 1), 1 << 18).ToArray();
    uint low, high = uint.MaxValue, history;

    protected Stream Stream => stream;

    protected uint Low => low;

    protected abstract bool Choose(uint middle, bool wanted);

    protected abstract void Settle(byte leading);

    public byte Code(byte symbol)
    {
        int context = (int)((history & 0xFFFF) * 0x9E3779B1 >> 22) << 8, bits = 1;
        for (int place = 7; place >= 0; place--)
        {
            ref ushort chance = ref chances[context | bits];
            uint middle = low + (uint)((ulong)(high - low) * chance >> Precision);
            bool isSet = Choose(middle, (symbol >> place & 1) != 0);
            if (isSet)
                (high, chance) = (middle, (ushort)(chance + ((1 << Precision) - chance >> Inertia)));
            else
                (low, chance) = (middle + 1, (ushort)(chance - (chance >> Inertia)));
            bits = bits * 2 + (isSet ? 1 : 0);
            for (; (low ^ high) >> 24 == 0; low <<= 8, high = high << 8 | 0xFF)
                Settle((byte)(low >> 24));
        }
        history = history << 8 | (byte)bits;
        return (byte)bits;
    }
}

sealed class Packer(Stream output) : Coder(output), IDisposable
{
    protected override bool Choose(uint middle, bool wanted) => wanted;

    protected override void Settle(byte leading) => Stream.WriteByte(leading);

    public void Dispose()
    {
        for (int shift = 24; shift >= 0; shift -= 8)
            Settle((byte)(Low >> shift));
    }
}

sealed class Unpacker : Coder
{
    uint window;

    public Unpacker(Stream input) : base(input)
    {
        for (int filled = 0; filled < sizeof(uint); filled++)
            Settle(0);
    }

    protected override bool Choose(uint middle, bool wanted) => window <= middle;

    protected override void Settle(byte leading) => window = window << 8 | (byte)Stream.ReadByte();
}

static class Program
{
    const int Length = 1 << 20, Rounds = 9;

    static byte[] Prose(Random random)
    {
        byte[][] words = [.. Enumerable.Range(0, 3000).Select(_ =>
            Enumerable.Range(0, 2 + random.Next(8)).Select(_ => (byte)('a' + random.Next(26))).ToArray())];
        var text = new MemoryStream();
        while (text.Length < Length)
        {
            byte[] word = words[random.Next(1 + random.Next(1 + random.Next(words.Length)))];
            text.Write(word, 0, word.Length);
            text.WriteByte((byte)' ');
        }
        return text.ToArray();
    }

    static void Main()
    {
        long total = 0;
        for (int round = 0; round < Rounds; round++)
        {
            byte[] text = Prose(new Random(round));
            var packed = new MemoryStream();
            using (var packer = new Packer(packed))
            {
                foreach (byte symbol in text)
                    packer.Code(symbol);
            }
            packed.Position = 0;
            var unpacker = new Unpacker(packed);
            foreach (byte symbol in text)
            {
                if (unpacker.Code(0) != symbol)
                    throw new InvalidDataException("the text did not survive");
            }
            total += packed.Length;
        }
        Console.WriteLine(total);
    }
}
