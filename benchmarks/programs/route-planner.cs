// Graph search: shortest routes over a road map, by Dijkstra's algorithm with a generic binary heap.
using System;
using System.Collections.Generic;

sealed class Town
{
    public readonly List<Road> Roads = new();
    public int Distance, Search;
    public Town Previous;
}

readonly struct Road(Town end, int length)
{
    public Town End => end;
    public int Length => length;
}

sealed class Heap<TKey, TItem> where TKey : IComparable<TKey>
{
    readonly List<KeyValuePair<TKey, TItem>> entries = new();

    public int Count => entries.Count;

    public void Push(TKey key, TItem item)
    {
        int hole = entries.Count;
        entries.Add(default);
        for (; hole > 0 && key.CompareTo(entries[(hole - 1) / 2].Key) < 0; hole = (hole - 1) / 2)
            entries[hole] = entries[(hole - 1) / 2];
        entries[hole] = new(key, item);
    }

    public KeyValuePair<TKey, TItem> Pop()
    {
        KeyValuePair<TKey, TItem> least = entries[0], last = entries[Count - 1];
        int hole = 0;
        for (int child = 1; child < Count; hole = child, child = 2 * hole + 1)
        {
            if (child + 1 < Count && entries[child + 1].Key.CompareTo(entries[child].Key) < 0)
                child++;
            if (last.Key.CompareTo(entries[child].Key) <= 0)
                break;
            entries[hole] = entries[child];
        }
        entries[hole] = last;
        entries.RemoveAt(Count - 1);
        return least;
    }
}

static class Program
{
    const int Side = 250, Searches = 260;

    static readonly Random random = new(11);

    static void Connect(Town one, Town other)
    {
        int length = 10 + random.Next(90);
        one.Roads.Add(new Road(other, length));
        other.Roads.Add(new Road(one, length));
    }

    static Town[] BuildMap()
    {
        var towns = new Town[Side * Side];
        for (int index = 0; index < towns.Length; index++)
        {
            towns[index] = new Town();
            if (index % Side > 0)
                Connect(towns[index], towns[index - 1]);
            if (index >= Side)
                Connect(towns[index], towns[index - Side]);
        }
        return towns;
    }

    static void FindRoute(Town start, Town goal, int search)
    {
        var frontier = new Heap<int, Town>();
        (start.Distance, start.Search, start.Previous) = (0, search, null);
        frontier.Push(0, start);
        for (var next = frontier.Pop(); next.Value != goal; next = frontier.Pop())
        {
            if (next.Key > next.Value.Distance)
                continue;
            foreach (Road road in next.Value.Roads)
            {
                int distance = next.Key + road.Length;
                if (road.End.Search == search && road.End.Distance <= distance)
                    continue;
                (road.End.Distance, road.End.Search, road.End.Previous) = (distance, search, next.Value);
                frontier.Push(distance, road.End);
            }
        }
    }

    static void Main()
    {
        Town[] towns = BuildMap();
        long checksum = 0;
        for (int search = 1; search <= Searches; search++)
        {
            Town goal = towns[random.Next(towns.Length)];
            FindRoute(towns[random.Next(towns.Length)], goal, search);
            for (Town town = goal; town != null; town = town.Previous)
                checksum = checksum * 31 + town.Distance;
        }
        Console.WriteLine(checksum);
    }
}
