#include "vm/monitor_table.h"

#include "os/memory.h"

enum { MONITOR_LIMIT = 1 << 24, FIRST_SWEEP = 256 };

Monitor *monitor_table;

static Mutex table_lock;
static Monitor *spare;
static uint32_t table_count;
static uint32_t next_sweep = FIRST_SWEEP;

static void make_spare(Monitor *monitor)
{
    gc_handle_free(monitor->object);
    monitor->object = NULL;
    monitor->next_spare = spare;
    spare = monitor;
}

/* Runs only when no monitor is spare. Unless it frees half of them the table may double first, so the cost for each
 * inflation is constant, and collections need not know about monitors. */
static void sweep(void)
{
    uint32_t live = 0;
    for (Monitor *monitor = monitor_table; monitor < monitor_table + table_count; monitor++) {
        if (gc_handle_get(monitor->object))
            live++;
        else
            make_spare(monitor);
    }
    next_sweep = MIN(MAX(2 * live, table_count), (uint32_t)MONITOR_LIMIT);
}

static Monitor *new_monitor(void)
{
    if (!monitor_table)
        monitor_table = memory_map(MONITOR_LIMIT * sizeof(Monitor));
    if (!spare && table_count >= next_sweep)
        sweep();
    Monitor *monitor = spare;
    if (monitor) {
        spare = monitor->next_spare;
        return monitor;
    }
    if (!monitor_table || table_count == MONITOR_LIMIT)
        fatal("out of memory for monitors, with %u in use", table_count);
    return &monitor_table[table_count++];
}

static Monitor *attach_monitor(Object *object)
{
    Monitor *monitor = new_monitor();
    monitor->object = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, object);
    uint32_t inflated = SYNC_INFLATED | (uint32_t)(monitor - monitor_table);
    uint32_t sync = object->sync;
    do {
        uint32_t value = sync & SYNC_VALUE_MASK;
        bool is_hashed = (sync & SYNC_TAG_MASK) == SYNC_HASHED;
        monitor->hash = is_hashed ? (int32_t)value : 0;
        monitor->reentries = is_hashed ? 0 : value / THIN_REENTRY;
        monitor->owner = is_hashed ? 0 : (int32_t)(value & THIN_OWNER_MASK);
    } while (!atomic_compare_exchange_weak(&object->sync, &sync, (sync & SYNC_COLLECTOR_BITS) | inflated));
    return monitor;
}

Monitor *monitor_inflate(Object *object)
{
    Monitor *monitor = monitor_of(object->sync);
    if (monitor)
        return monitor;
    mutex_lock(&table_lock);
    monitor = monitor_of(object->sync);
    if (!monitor)
        monitor = attach_monitor(object);
    mutex_unlock(&table_lock);
    return monitor;
}
