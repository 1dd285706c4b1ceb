#include "gc/census.h"

#include "gc/finalizable.h"
#include "gc/handle_table.h"
#include "gc/roots.h"

static void report(Census *census, RootKind kind, Object *const *slots, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (slots[index])
            census->root(census, kind, slots[index]);
    }
}

static void report_statics(Census *census)
{
    for (const GcRoots *statics = roots.blocks; statics; statics = statics->next) {
        if (statics->owner && lifetime_has_ended(statics->owner))
            continue;
        for (const SlotRun *run = statics->map->runs; run < statics->map->runs + statics->map->run_count; run++)
            report(census, ROOT_STATIC, (Object **)(statics->block + run->offset), run->count);
    }
    for (const Lifetime *lifetime = lifetimes.living; lifetime; lifetime = lifetime->next)
        report(census, ROOT_STATIC, &lifetime->key, 1);
    report(census, ROOT_STATIC, roots.immortals.items, roots.immortals.count);
}

static void report_handles(Census *census)
{
    VECTOR_EACH(chunk, &handle_tables[GC_HANDLE_STRONG].all)
        report(census, ROOT_HANDLE, (*chunk)->slots, HANDLE_CHUNK_SLOTS);
    VECTOR_EACH(chunk, &handle_tables[GC_HANDLE_PINNED].all)
        report(census, ROOT_PINNING_HANDLE, (*chunk)->slots, HANDLE_CHUNK_SLOTS);
    VECTOR_EACH(chunk, &handle_tables[GC_HANDLE_DEPENDENT].all) {
        for (Object **pair = (*chunk)->slots; pair < (*chunk)->slots + HANDLE_CHUNK_SLOTS; pair += 2) {
            if (pair[0] && pair[1])
                census->dependent(census, pair[0], pair[1]);
        }
    }
}

void gc_take_census(Census *census)
{
    mutex_lock(&heap.lock);
    VECTOR_EACH(root, &roots.threads)
        report(census, ROOT_STACK, &root->object, 1);
    report_statics(census);
    report_handles(census);
    for (const ObjectQueue *queue = finalizable.queues; queue < finalizable.queues + QUEUE_COUNT; queue++)
        report(census, ROOT_FINALIZER, queue->objects.items + queue->head, queue->objects.count - queue->head);
    mutex_unlock(&heap.lock);
}
