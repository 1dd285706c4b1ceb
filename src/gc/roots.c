#include "gc/roots.h"

#include "gc/trace.h"

/* Walking a stack to a slot costs about as much as examining this many bytes of heap. */
enum { THREAD_ROOT_COST = 256 };

Roots roots;

static GcRoots *spare_blocks;
static Arena thread_root_arena;

GcRoots *gc_add_roots(void *block, const SlotMap *map)
{
    if (!map || map->run_count == 0)
        return NULL;
    mutex_lock(&heap.lock);
    GcRoots *added = spare_blocks;
    if (added)
        spare_blocks = added->next;
    else
        added = ARENA_NEW(&heap.arena, GcRoots);
    *added = (GcRoots){.next = roots.blocks, .link = &roots.blocks, .block = block, .map = map};
    added->owner = lifetime_at(block);
    if (added->next)
        added->next->link = &added->next;
    roots.blocks = added;
    mutex_unlock(&heap.lock);
    return added;
}

void gc_remove_roots(GcRoots *removed)
{
    if (!removed)
        return;
    mutex_lock(&heap.lock);
    *removed->link = removed->next;
    if (removed->next)
        removed->next->link = removed->link;
    removed->next = spare_blocks;
    spare_blocks = removed;
    mutex_unlock(&heap.lock);
}

static bool is_byref(SlotKind kind)
{
    return kind == SLOT_BYREF || kind == SLOT_PINNED_BYREF;
}

static void gather(void *context, void **slot, SlotKind kind)
{
    if (*slot)
        VECTOR_PUSH(context, &roots.threads, (ThreadRoot){.slot = slot, .kind = kind});
}

void roots_gather(const GcCallbacks *callbacks)
{
    if (!roots.threads.items)
        thread_root_arena = arena_open();
    roots.threads.count = 0;
    callbacks->visit_thread_roots(gather, &thread_root_arena);
}

static Object *find_target(const ThreadRoot *root)
{
    Object *object = *root->slot;
    if (is_byref(root->kind))
        object = heap_find_object((uint8_t *)object - 1);
    else if (gc_contains(object) && heap.blocks[block_of(object)].kind == BLOCK_FREE)
        fatal("the root at %p holds %p, which an earlier collection moved or freed", (void *)root->slot, *root->slot);
    return state_of(object) & (STATE_CONDEMNED | STATE_SNAPSHOT) ? object : NULL;
}

void roots_pin(void)
{
    VECTOR_EACH(root, &roots.threads) {
        root->object = find_target(root);
        root->offset = (uintptr_t)*root->slot - (uintptr_t)root->object;
        if (root->kind == SLOT_PINNED_REFERENCE || root->kind == SLOT_PINNED_BYREF)
            trace_pin(root->object);
    }
    trace_counts.bytes_examined += (size_t)roots.threads.count * THREAD_ROOT_COST;
}

void roots_trace(void)
{
    VECTOR_EACH(root, &roots.threads) {
        if (root->object) {
            Object *before = root->object;
            trace_root(&root->object);
            if (root->object != before) /* native code may be reading a slot that is pinned */
                *root->slot = (uint8_t *)root->object + root->offset;
        }
    }
    for (const GcRoots *block = roots.blocks; block; block = block->next) {
        if (!block->is_waiting)
            trace_roots(block->block, block->map, block->owner ? trace_doubtful_root : trace_root);
    }
}

void roots_trace_immortals(void)
{
    VECTOR_EACH(object, &roots.immortals)
        trace_root(object);
}
