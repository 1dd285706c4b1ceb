// The longest stall that a program sees while it keeps changing a large live heap.
// Arguments: the shape (array, queue, dictionary, tree, rewiring or threads), megabytes to keep alive, and seconds.
// It prints the shape, the longest and the 99.9th percentile of the times for a batch of changes, and their number.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;

string name = args.Length > 0 ? args[0] : "array";
int count = (args.Length > 1 ? int.Parse(args[1]) : 500) * ((1 << 20) / Item.Size);
double seconds = args.Length > 2 ? double.Parse(args[2], CultureInfo.InvariantCulture) : 4;

int threadCount = name == "threads" ? 2 : 1;
Shape[] shapes = [.. Enumerable.Range(0, threadCount).Select(_ => Shape.Create(name, count / threadCount))];
float[][] gaps = new float[threadCount][];
Thread[] threads = [.. shapes.Select((shape, index) => new Thread(() => gaps[index] = Time(shape, seconds)))];
Array.ForEach(threads, thread => thread.Start());
Array.ForEach(threads, thread => thread.Join());

float[] all = [.. gaps.SelectMany(part => part).Order()];
Console.WriteLine(string.Create(CultureInfo.InvariantCulture,
    $"{name}: worst {all[^1]:F2} ms, p99.9 {all[(int)(all.Length * 0.999)]:F2} ms, {all.Length} batches"));

static float[] Time(Shape shape, double seconds)
{
    const int Batch = 100;
    var gaps = new float[2_000_000];
    int done = 0;
    long start = Stopwatch.GetTimestamp(), previous = start;
    while (done < gaps.Length && previous - start < seconds * Stopwatch.Frequency)
    {
        for (int step = 0; step < Batch; step++)
        {
            shape.Change();
            shape.Garbage = new byte[200];
        }
        long now = Stopwatch.GetTimestamp();
        gaps[done++] = (now - previous) * 1000f / Stopwatch.Frequency;
        previous = now;
    }
    return gaps[..done];
}

sealed class Item
{
    public const int Size = 128; // roughly, with its payload

    public Item Left, Right;
    public readonly byte[] Payload = new byte[64];
}

abstract class Shape
{
    protected readonly Random random = new(1);

    public object Garbage;

    public abstract void Change();

    public static Shape Create(string name, int count) => name switch
    {
        "array" => new OneArray(count),
        "queue" => new LinkedQueue(count),
        "dictionary" => new Table(count),
        "tree" or "threads" => new Tree(count),
        "rewiring" => new Rewiring(count),
        _ => throw new ArgumentException($"there is no shape called {name}"),
    };
}

// Items die at random, which leaves the old space full of small holes.
class OneArray(int count) : Shape
{
    protected readonly Item[] items = [.. Enumerable.Range(0, count).Select(_ => new Item())];

    protected ref Item Any => ref items[random.Next(items.Length)];

    public override void Change() => Any = new Item();
}

// Old objects are made to refer to one another, far more often than anything is promoted.
sealed class Rewiring(int count) : OneArray(count)
{
    public override void Change() => Any.Left = Any;
}

// One chain, which no number of threads can mark faster.
sealed class LinkedQueue : Shape
{
    Item head = new(), tail;

    public LinkedQueue(int count)
    {
        tail = head;
        for (int index = 0; index < count; index++)
            tail = tail.Left = new Item();
    }

    public override void Change()
    {
        tail = tail.Left = new Item();
        head = head.Left;
    }
}

sealed class Table(int count) : Shape
{
    readonly Dictionary<int, Item> items = Enumerable.Range(0, count).ToDictionary(key => key, _ => new Item());

    public override void Change() => items[random.Next(items.Count)] = new Item();
}

// An immutable tree: a change copies the path to a leaf.
sealed class Tree(int count) : Shape
{
    Item root = Grow(count);

    static Item Grow(int count) =>
        count == 0 ? null : new Item { Left = Grow(count / 2), Right = Grow((count - 1) / 2) };

    static Item Replace(Item item, int path) => item == null ? null : new Item
    {
        Left = path % 2 == 0 ? Replace(item.Left, path / 2) : item.Left,
        Right = path % 2 == 0 ? item.Right : Replace(item.Right, path / 2),
    };

    public override void Change() => root = Replace(root, random.Next());
}
