#include "gc/watch.h"

#include "gc/collect.h"
#include "gc/policy.h"

#include <pthread.h>
#include <stdlib.h>

enum { HINT_SHIFT = 9, HINT_COUNT = 256 };

/* Where a walk through a packed block may start. It holds until some block is released. */
typedef struct Hint {
    const uint8_t *object;
    size_t releases;
} Hint;

static _Thread_local Hint latest;

static pthread_key_t hints_key;

static void make_hints_key(void)
{
    pthread_key_create(&hints_key, free);
}

/* Each thread has a table, which is too large for the thread-local storage of a library. */
static Hint *hint_for(const void *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_hints_key);
    Hint *hints = pthread_getspecific(hints_key);
    if (!hints) {
        hints = calloc(HINT_COUNT, sizeof *hints);
        pthread_setspecific(hints_key, hints);
    }
    return hints ? &hints[(heap_offset(address) >> HINT_SHIFT) % HINT_COUNT] : &latest;
}

static const Block *block_around(const void *address)
{
    return heap_offset(address) < (size_t)heap.frontier << BLOCK_SHIFT ? &heap.blocks[block_of(address)] : NULL;
}

static const uint8_t *follow_hint(const Hint *hint, const uint8_t *from, const uint8_t *address)
{
    return hint->releases == heap.releases && hint->object > from && hint->object <= address ? hint->object : from;
}

/* The block may be some thread's allocation buffer, which cannot be indexed yet. It is zero past its last object. */
static Object *search_packed(const Block *block, const uint8_t *address)
{
    Hint *hint = hint_for(address);
    const uint8_t *start = block_start(block_of(address));
    if (block->top && address >= start + block->top)
        return NULL;
    const uint8_t *at = follow_hint(hint, follow_hint(&latest, start, address), address);
    while (((const Object *)at)->type) {
        const uint8_t *end = at + object_size((const Object *)at);
        if (end > address) {
            latest = (Hint){at, heap.releases};
            if (follow_hint(hint, start, address) == start)
                *hint = latest;
            return (Object *)at;
        }
        at = end;
    }
    return NULL;
}

Object *gc_object_at(const void *address)
{
    const Block *block = block_around(address);
    if (block && block->kind == BLOCK_SMALL && !block->is_indexed)
        return search_packed(block, address);
    return heap_find_object(address);
}

bool gc_is_reference_slot(const Object *object, const void *address)
{
    const MethodTable *table = object_table(object);
    if (!table->references)
        return false;
    bool is_array = table->flags & TABLE_HAS_ELEMENTS;
    const uint8_t *data = is_array ? array_data((const Array *)object) : object_data(object);
    if ((const uint8_t *)address < data)
        return false;
    size_t offset = (size_t)((const uint8_t *)address - data);
    if (is_array)
        offset %= table->flags & TABLE_ELEMENT_SIZE_MASK;
    for (uint32_t index = 0; index < table->references->run_count; index++) {
        SlotRun run = table->references->runs[index];
        if (offset - run.offset < run.count * sizeof(Object *))
            return true;
    }
    return false;
}

bool gc_watch(const Object *object)
{
    Block *block = &heap.blocks[block_of(object)];
    if (block->is_fixed || object_size(object) + BASE_SIZE_BIAS >= STOCK_LARGE_OBJECT_SIZE)
        return false;
    if (!block->is_watched)
        block->is_watched = true;
    return true;
}

void gc_collect_watched(Mutator *self)
{
    if (policy.extension == 0)
        collect_for_room(self, GC_COLLECT_ALL);
}

bool gc_is_sealed(const void *address)
{
    const Block *block = block_around(address);
    return block && block->kind == BLOCK_FREE && block->is_watched;
}

bool gc_is_vacant(const void *address)
{
    const Block *block = block_around(address);
    return block && block->is_watched && !gc_object_at(address);
}
