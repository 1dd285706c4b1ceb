// An EventListener hears the runtime's own events.
using System;
using System.Collections.Concurrent;
using System.Diagnostics.Tracing;
using System.Threading;

static class Program
{
    sealed class Listener : EventListener
    {
        const EventKeywords Collections = (EventKeywords)0x1, Threading = (EventKeywords)0x10000;
        const EventKeywords Exceptions = (EventKeywords)0x8000;

        readonly BlockingCollection<EventWrittenEventArgs> heard = new();

        public EventWrittenEventArgs Await(string name)
        {
            while (true)
            {
                EventWrittenEventArgs next = heard.Take();
                if (next.EventName == name)
                    return next;
            }
        }

        protected override void OnEventSourceCreated(EventSource source)
        {
            if (source.Name == "Microsoft-Windows-DotNETRuntime")
                EnableEvents(source, EventLevel.Informational, Collections | Threading | Exceptions);
        }

        protected override void OnEventWritten(EventWrittenEventArgs written) => heard.Add(written);
    }

    static void Main()
    {
        using var listener = new Listener();
        GC.Collect();
        EventWrittenEventArgs start;
        do
            start = listener.Await("GCStart_V2");
        while ((uint)start.Payload[1] != 2 || (uint)start.Payload[2] != 1);
        Console.WriteLine($"ended: {listener.Await("GCEnd_V1").Payload[0].Equals(start.Payload[0])}");
        Console.WriteLine($"recent: {(DateTime.UtcNow - start.TimeStamp).Duration() < TimeSpan.FromMinutes(10)}");
        try
        {
            throw new FormatException("bad pear");
        }
        catch (FormatException)
        {
            EventWrittenEventArgs thrown = listener.Await("ExceptionThrown_V1");
            Console.WriteLine($"{thrown.Payload[0]}: {thrown.Payload[1]} {thrown.Payload[3]:X}");
        }
        ThreadPool.QueueUserWorkItem(_ => { });
        Console.WriteLine($"workers: {(uint)listener.Await("ThreadPoolWorkerThreadStart").Payload[0] > 0}");
    }
}
