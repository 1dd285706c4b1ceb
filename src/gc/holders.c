#include "gc/holders.h"

#include "gc/handle_table.h"
#include "gc/roots.h"

static void visit_slots(HolderVisitor *visitor, HolderKind kind, Object *const *slots, size_t count,
                        const Object *owner)
{
    for (size_t index = 0; index < count; index++) {
        if (slots[index])
            visitor->visit(visitor, kind, &slots[index], owner);
    }
}

static void visit_statics(HolderVisitor *visitor)
{
    for (const GcRoots *statics = roots.blocks; statics; statics = statics->next) {
        if (statics->owner && lifetime_has_ended(statics->owner))
            continue;
        const Object *owner = statics->owner ? statics->owner->key : NULL;
        for (const SlotRun *run = statics->map->runs; run < statics->map->runs + statics->map->run_count; run++)
            visit_slots(visitor, HOLDER_STATIC, (Object **)(statics->block + run->offset), run->count, owner);
    }
}

static void visit_handles(HolderVisitor *visitor)
{
    for (GcHandleKind kind = GC_HANDLE_STRONG; kind <= GC_HANDLE_PINNED; kind++) {
        VECTOR_EACH(chunk, &handle_tables[kind].all)
            visit_slots(visitor, HOLDER_HANDLE, (*chunk)->slots, HANDLE_CHUNK_SLOTS, NULL);
    }
    VECTOR_EACH(chunk, &handle_tables[GC_HANDLE_DEPENDENT].all) {
        for (Object **pair = (*chunk)->slots; pair < (*chunk)->slots + HANDLE_CHUNK_SLOTS; pair += 2) {
            if (pair[0])
                visit_slots(visitor, HOLDER_DEPENDENT, pair + 1, 1, pair[0]);
        }
    }
}

void gc_visit_holders(HolderVisitor *visitor)
{
    mutex_lock(&heap.lock);
    visit_statics(visitor);
    visit_handles(visitor);
    visit_slots(visitor, HOLDER_IMMORTAL, roots.immortals.items, roots.immortals.count, NULL);
    mutex_unlock(&heap.lock);
}
