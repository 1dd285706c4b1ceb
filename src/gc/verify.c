#include "gc/verify.h"

#include <string.h>

#include "gc/finalizable.h"
#include "gc/handle_table.h"
#include "gc/roots.h"
#include "os/memory.h"

typedef struct Verifier {
    const char *moment;
    size_t extent;      /* the bytes of heap that have been used */
    uint8_t *is_object; /* a bit for each word of those */
    size_t small_bytes[AGE_COUNT];
    size_t large_bytes;
} Verifier;

typedef void (*ObjectCheck)(Verifier *verifier, const Object *object);

#define FAIL(verifier, format, ...) \
    fatal("the heap is corrupt %s a collection: " format, (verifier)->moment, __VA_ARGS__)

static size_t offset_of(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap.base;
}

static const Block *block_around(const void *address)
{
    return &heap.blocks[offset_of(address) / BLOCK_SIZE];
}

static bool is_young(const Object *object)
{
    return object && block_around(object)->age != AGE_OLD;
}

static size_t checked_size(const Verifier *verifier, const Object *object, const uint8_t *limit)
{
    Bytes types = space_range(SPACE_LOADER);
    if ((uintptr_t)object->type - (uintptr_t)types.data >= types.size || object->type % 8 != 0)
        FAIL(verifier, "the object at %p has the type id %#x, which is no type", (const void *)object, object->type);
    size_t size = object_size(object);
    if (size < 16 || size > (size_t)(limit - (const uint8_t *)object))
        FAIL(verifier, "the object at %p, of type %#x, claims %zu bytes", (const void *)object, object->type, size);
    return size;
}

static void walk_indexed(Verifier *verifier, const uint8_t *start, ObjectCheck check)
{
    const uint64_t *bits = heap.starts + offset_of(start) / 8 / 64;
    const uint8_t *previous_end = start;
    for (size_t word = 0; word < BITMAP_WORDS_PER_BLOCK; word++) {
        for (uint64_t rest = bits[word]; rest; rest &= rest - 1) {
            const uint8_t *at = start + (word * 64 + (size_t)__builtin_ctzll(rest)) * 8;
            if (at < previous_end)
                FAIL(verifier, "the object at %p overlaps the one before it", (const void *)at);
            previous_end = at + checked_size(verifier, (const Object *)at, start + BLOCK_SIZE);
            check(verifier, (const Object *)at);
        }
    }
}

static void walk_heap(Verifier *verifier, ObjectCheck check)
{
    for (const uint8_t *start = heap.base; start < heap.base + verifier->extent; start += BLOCK_SIZE) {
        const Block *block = block_around(start);
        if (block->kind == BLOCK_LARGE) {
            checked_size(verifier, (const Object *)start, start + (size_t)block->span * BLOCK_SIZE);
            check(verifier, (const Object *)start);
        } else if (block->kind == BLOCK_SMALL && block->is_indexed) {
            walk_indexed(verifier, start, check);
        } else if (block->kind == BLOCK_SMALL) {
            for (const uint8_t *at = start; at < start + block->top;) {
                const Object *object = (const Object *)at;
                at += checked_size(verifier, object, start + block->top);
                check(verifier, object);
            }
        }
    }
}

static void note_object(Verifier *verifier, const Object *object)
{
    size_t word = offset_of(object) / 8;
    verifier->is_object[word / 8] |= (uint8_t)(1u << word % 8);
    if ((heap.marks[word / 64] >> word % 64) & 1)
        FAIL(verifier, "the object at %p is still marked", (const void *)object);
    const Block *block = block_around(object);
    if (block->kind == BLOCK_LARGE)
        verifier->large_bytes += object_size(object);
    else
        verifier->small_bytes[block->age] += object_size(object);
}

static bool is_reference(const Verifier *verifier, const void *value)
{
    size_t offset = offset_of(value);
    if (!value)
        return true;
    return offset < verifier->extent && offset % 8 == 0 && (verifier->is_object[offset / 64] >> (offset / 8 % 8)) & 1;
}

static void check_field(const Verifier *verifier, const Object *holder, Object *const *slot)
{
    const char *fault = NULL;
    if (!is_reference(verifier, *slot))
        fault = "is not an object";
    else if (is_young(*slot) && !is_young(holder) && gc_card_table.cards[offset_of(slot) >> CARD_SHIFT] != CARD_DIRTY)
        fault = "is young, but the slot's card is clean: a store had no barrier";
    if (fault)
        FAIL(verifier, "the object at %p, of type %#x, holds %p at offset %td, which %s", (const void *)holder,
             holder->type, (void *)*slot, (const uint8_t *)slot - (const uint8_t *)holder, fault);
}

static void check_fields(Verifier *verifier, const Object *object)
{
    const MethodTable *table = object_table(object);
    const SlotMap *map = table->references;
    bool is_array = (table->flags & TABLE_HAS_ELEMENTS) != 0;
    const uint8_t *value = is_array ? array_data((const Array *)object) : object_data(object);
    for (size_t left = is_array ? ((const Array *)object)->length : 1; map && left > 0; left--) {
        for (uint32_t run = 0; run < map->run_count; run++) {
            for (uint32_t index = 0; index < map->runs[run].count; index++)
                check_field(verifier, object, (Object *const *)(value + map->runs[run].offset) + index);
        }
        value += table->flags & TABLE_ELEMENT_SIZE_MASK;
    }
}

static void check_roots(const Verifier *verifier, const char *what, Object *const *slots, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (!is_reference(verifier, slots[index]))
            FAIL(verifier, "the %s at %p holds %p, which is not an object", what, (const void *)&slots[index],
                 (void *)slots[index]);
    }
}

/* A byref may point anywhere outside the heap, but inside it only into an object or at its end. */
static void check_byref(const Verifier *verifier, void **slot)
{
    const uint8_t *byte = (uint8_t *)*slot - 1;
    if (offset_of(byte) >= verifier->extent)
        return;
    const Block *block = block_around(byte);
    const uint8_t *first = byte - offset_of(byte) % BLOCK_SIZE;
    const uint8_t *at = byte - offset_of(byte) % 8;
    if (block->kind == BLOCK_LARGE_TAIL)
        at = first - (size_t)block->span * BLOCK_SIZE;
    while (at > first && !is_reference(verifier, at))
        at -= 8;
    if (!is_reference(verifier, at) || byte >= at + object_size((const Object *)at))
        FAIL(verifier, "the byref at %p holds %p, which is in the heap but in no object", (void *)slot, *slot);
}

static void check_threads_and_statics(const Verifier *verifier)
{
    VECTOR_EACH(root, &roots.threads) {
        if (root->kind == SLOT_REFERENCE || root->kind == SLOT_PINNED_REFERENCE)
            check_roots(verifier, "thread's root", (Object **)root->slot, 1);
        else
            check_byref(verifier, root->slot);
    }
    for (const GcRoots *statics = roots.blocks; statics; statics = statics->next) {
        for (const SlotRun *run = statics->map->runs; run < statics->map->runs + statics->map->run_count; run++)
            check_roots(verifier, "static field", (Object **)(statics->block + run->offset), run->count);
    }
    check_roots(verifier, "entry for an immortal object", roots.immortals.items, roots.immortals.count);
}

static void check_handles(const Verifier *verifier, const HandleChunk *chunk)
{
    check_roots(verifier, "handle", chunk->slots, HANDLE_CHUNK_SLOTS);
    for (size_t index = 0; index < HANDLE_CHUNK_SLOTS; index++) {
        if (is_young(chunk->slots[index]) && !chunk->is_young)
            FAIL(verifier, "the handle %p was given a young object directly", (const void *)&chunk->slots[index]);
    }
}

static void check_finalization(const Verifier *verifier)
{
    check_roots(verifier, "finalization entry", finalizable.young.items, finalizable.young.count);
    check_roots(verifier, "finalization entry", finalizable.old.items, finalizable.old.count);
    for (const ObjectQueue *queue = finalizable.queues; queue < finalizable.queues + QUEUE_COUNT; queue++)
        check_roots(verifier, "queue entry", queue->objects.items + queue->head, queue->objects.count - queue->head);
}

static void check_totals(const Verifier *verifier)
{
    for (int age = 0; age < AGE_COUNT; age++) {
        if (verifier->small_bytes[age] != heap.small_bytes[age])
            FAIL(verifier, "generation %d has %zu bytes of objects, but %zu were counted", age,
                 verifier->small_bytes[age], heap.small_bytes[age]);
    }
    if (verifier->large_bytes != heap.large_bytes)
        FAIL(verifier, "large objects take %zu bytes, but %zu were counted", verifier->large_bytes, heap.large_bytes);
}

void verify_heap(const char *moment)
{
    static uint8_t *bitmap; /* kept, since under stress this runs for every allocation */
    if (!bitmap)
        bitmap = memory_map(heap.size / 64);
    if (!bitmap)
        fatal("out of memory while verifying the heap");
    Verifier verifier = {.moment = moment, .extent = (size_t)heap.frontier * BLOCK_SIZE, .is_object = bitmap};
    memset(bitmap, 0, verifier.extent / 64);
    walk_heap(&verifier, note_object);
    walk_heap(&verifier, check_fields);
    check_threads_and_statics(&verifier);
    for (int kind = 0; kind < GC_HANDLE_KIND_COUNT; kind++) {
        VECTOR_EACH(chunk, &handle_tables[kind].all)
            check_handles(&verifier, *chunk);
    }
    check_finalization(&verifier);
    check_totals(&verifier);
}
