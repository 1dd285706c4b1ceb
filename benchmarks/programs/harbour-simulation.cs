// Discrete-event simulation: ships are iterators that wait for time and for berths, on a sorted agenda, with events.
using System;
using System.Collections.Generic;

abstract class Wait;

sealed class Delay(int minutes) : Wait
{
    public int Minutes => minutes;
}

sealed class Resource(int free) : Wait
{
    readonly Queue<IEnumerator<Wait>> waiting = new();

    public event Action<int> Queued;

    public bool TryTake(IEnumerator<Wait> process)
    {
        if (free > 0)
        {
            free--;
            return true;
        }
        waiting.Enqueue(process);
        Queued?.Invoke(waiting.Count);
        return false;
    }

    public void Release(Agenda agenda)
    {
        if (waiting.Count > 0)
            agenda.Schedule(waiting.Dequeue(), 0);
        else
            free++;
    }
}

sealed class Agenda
{
    // The low bits of a key keep simultaneous entries in order.
    const int TicketBits = 28;

    readonly SortedDictionary<long, IEnumerator<Wait>> entries = new();
    long tickets;

    public long Now { get; private set; }

    public void Schedule(IEnumerator<Wait> process, int delay) =>
        entries.Add(Now + delay << TicketBits | tickets++, process);

    void Resume(IEnumerator<Wait> process)
    {
        while (process.MoveNext())
        {
            switch (process.Current)
            {
                case Delay delay:
                    Schedule(process, delay.Minutes);
                    return;
                case Resource resource when !resource.TryTake(process):
                    return;
            }
        }
    }

    public void Run()
    {
        for (var first = entries.GetEnumerator(); first.MoveNext(); first = entries.GetEnumerator())
        {
            KeyValuePair<long, IEnumerator<Wait>> entry = first.Current;
            entries.Remove(entry.Key);
            Now = entry.Key >> TicketBits;
            Resume(entry.Value);
        }
    }
}

static class Program
{
    const int Ships = 300, Voyages = 1700;

    static readonly Random random = new(9);
    static readonly Agenda agenda = new();
    static readonly Resource tugs = new(6), berths = new(40), cranes = new(25);

    static IEnumerable<Wait> Use(Resource resource, int minutes)
    {
        try
        {
            yield return resource;
            yield return new Delay(minutes);
        }
        finally
        {
            resource.Release(agenda);
        }
    }

    static IEnumerator<Wait> Ship()
    {
        for (int voyage = 0; voyage < Voyages; voyage++)
        {
            yield return new Delay(2000 + random.Next(4000));
            yield return berths;
            foreach (Wait wait in Use(tugs, 20 + random.Next(30)))
                yield return wait;
            for (int holds = 1 + random.Next(5); holds > 0; holds--)
            {
                foreach (Wait wait in Use(cranes, 60 + random.Next(100)))
                    yield return wait;
            }
            berths.Release(agenda);
        }
    }

    static void Main()
    {
        long waits = 0, longestQueue = 0;
        foreach (Resource resource in new[] { tugs, berths, cranes })
        {
            resource.Queued += _ => waits++;
            resource.Queued += length => longestQueue = Math.Max(longestQueue, length);
        }
        for (int ship = 0; ship < Ships; ship++)
            agenda.Schedule(Ship(), ship);
        agenda.Run();
        Console.WriteLine($"{agenda.Now} {waits} {longestQueue}");
    }
}
