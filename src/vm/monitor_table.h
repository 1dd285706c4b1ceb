/* vm/monitor_table.h: how Object.sync changes, and the inflated monitors that it can name. Private to monitors.
 * Invariants:
 *  - The word goes from unused to a thin lock and back, from unused to a hash, and from any of these to a monitor.
 *    Each step is one compare-and-swap, so any thread may inflate a lock that another holds.
 *  - A monitor is reused only after its object is gone for good.
 * Threads: any in MODE_MANAGED. Nothing here is a safepoint. */
#pragma once

#include "abi/sync_word.h"
#include "gc/handles.h"
#include "os/sync.h"
#include "vm/wait_queue.h"

typedef struct Monitor {
    _Alignas(64) _Atomic int32_t owner; /* a managed id, or 0 */
    uint32_t reentries;
    _Atomic int32_t hash;
    Mutex lock; /* of the queues */
    WaitQueue entering;
    WaitQueue waiting;
    GcHandle object; /* weak; null while the monitor is spare */
    struct Monitor *next_spare;
} Monitor;

extern Monitor *monitor_table;

/* Null unless the word names a monitor. */
static inline Monitor *monitor_of(uint32_t sync)
{
    return (sync & SYNC_TAG_MASK) == SYNC_INFLATED ? &monitor_table[sync & SYNC_VALUE_MASK] : NULL;
}

/* The object's monitor, which is made if need be, taking over its lock or hash. */
Monitor *monitor_inflate(Object *object);
