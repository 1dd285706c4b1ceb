/* vm/monitor_hash.c: identity hashes, which live in the header so that they move with their objects. */
#include "vm/monitor.h"

#include "base/map.h"
#include "vm/monitor_table.h"

/* Each thread scrambles a counter of its own, so the threads share no cache line and a run can be repeated. */
static int32_t new_hash(void)
{
    static _Atomic uint64_t streams;
    static _Thread_local uint64_t counter;
    if (counter == 0)
        counter = (atomic_fetch_add(&streams, 1) + 1) << 40;
    counter++;
    int32_t hash = (int32_t)(hash_combine(hash_combine(0, counter), 0) & SYNC_VALUE_MASK);
    return hash ? hash : 1;
}

int32_t monitor_existing_hash(Object *object)
{
    uint32_t sync = object->sync;
    if ((sync & SYNC_TAG_MASK) == SYNC_HASHED)
        return (int32_t)(sync & SYNC_VALUE_MASK);
    const Monitor *monitor = monitor_of(sync);
    return monitor ? monitor->hash : 0;
}

int32_t monitor_hash(Object *object)
{
    int32_t existing = monitor_existing_hash(object);
    if (existing)
        return existing;
    int32_t hash = new_hash();
    uint32_t unused = object->sync & SYNC_COLLECTOR_BITS;
    if (atomic_compare_exchange_strong(&object->sync, &unused, unused | SYNC_HASHED | (uint32_t)hash))
        return hash;
    return atomic_compare_exchange_strong(&monitor_inflate(object)->hash, &existing, hash) ? hash : existing;
}
