/* gc/verify.c: the heap verifier's checks of objects, references and roots. */
#include "gc/verify.h"

#include <string.h>

#include "gc/finalizable.h"
#include "gc/handle_table.h"
#include "gc/roots.h"
#include "gc/verifier.h"
#include "os/memory.h"

enum { BYTES_PER_BITMAP_BYTE = 64, BYTES_PER_BITMAP_WORD = 512 };

typedef uint64_t __attribute__((may_alias)) BitmapWord;

static const BitmapWord *found_bits(const Verifier *verifier, size_t offset)
{
    return (const BitmapWord *)verifier->is_object + offset / BYTES_PER_BITMAP_WORD;
}

const Object *verifier_object_before(const Verifier *verifier, const void *byte)
{
    size_t offset = verifier_offset(byte);
    if (offset >= verifier->walked || verifier_block(byte)->kind == BLOCK_FREE)
        return NULL;
    const Block *block = verifier_block(byte);
    size_t first = offset - offset % BLOCK_SIZE;
    if (block->kind == BLOCK_LARGE_TAIL) {
        first -= (size_t)block->span * BLOCK_SIZE;
        offset = first + heap.blocks[first / BLOCK_SIZE].inset;
    }
    uint64_t bits = *found_bits(verifier, offset) & ~(uint64_t)0 >> (63 - offset / 8 % 64);
    for (offset -= offset % BYTES_PER_BITMAP_WORD; !bits && offset > first;) {
        offset -= BYTES_PER_BITMAP_WORD;
        bits = *found_bits(verifier, offset);
    }
    return bits ? (const Object *)(heap.base + offset) + (63 - __builtin_clzll(bits)) : NULL;
}

const Object *verifier_object_around(const Verifier *verifier, const void *byte)
{
    const Object *object = verifier_object_before(verifier, byte);
    return object && (const uint8_t *)byte < (const uint8_t *)object + object_size(object) ? object : NULL;
}

/* Finding the objects */

static bool can_be_type(LowPointer type, Bytes permanent)
{
    const Lifetime *lifetime = lifetime_at(low_pointer_target(type));
    bool is_loaded = lifetime ? !lifetime_has_ended(lifetime) : type - (uintptr_t)permanent.data < permanent.size;
    return is_loaded && type % 8 == 0;
}

static bool is_marked(const void *object)
{
    size_t word = verifier_offset(object) / 8;
    return (heap.marks[word / 64] >> word % 64) & 1;
}

static bool is_unswept(const void *address)
{
    return heap.phase == PHASE_SWEEPING && (heap.states[verifier_offset(address) / BLOCK_SIZE] & STATE_SNAPSHOT);
}

/* Such an object counts as gone. So the check of references also checks that the marker missed nothing. */
static bool is_left_for_sweep(const void *object)
{
    return is_unswept(object) && !is_marked(object) && heap.lines[verifier_offset(object) / LINE_SIZE] != LINE_FRESH;
}

/* Returns its end, which must not be past `limit`. */
static const uint8_t *note_object(Verifier *verifier, const uint8_t *start, const uint8_t *limit, Bytes types)
{
    const Object *object = (const Object *)start;
    Suspects suspects = {.object = object};
    if (!can_be_type(object->type, types))
        verifier_fail(verifier, suspects, "the header at %p has the type id %#x, which is no type", suspects.object,
                      object->type);
    size_t size = object_size(object);
    if (size < 16 || size > (size_t)(limit - start))
        verifier_fail(verifier, suspects, "the object at %p claims %zu bytes", suspects.object, size);
    size_t word = verifier_offset(object) / 8;
    verifier->is_object[word / 8] |= (uint8_t)(1u << word % 8);
    if (is_marked(object) && !(heap.states[verifier_offset(object) / BLOCK_SIZE] & STATE_SNAPSHOT))
        verifier_fail(verifier, suspects, "the object at %p is still marked", suspects.object);
    const Block *block = verifier_block(object);
    *(block->kind == BLOCK_LARGE ? &verifier->large_bytes : &verifier->small_bytes[block->age]) += size;
    return start + size;
}

static void note_indexed(Verifier *verifier, const uint8_t *start, Bytes types)
{
    const uint64_t *bits = heap.starts + verifier_offset(start) / BYTES_PER_BITMAP_WORD;
    const uint8_t *previous_end = start;
    for (size_t word = 0; word < BITMAP_WORDS_PER_BLOCK; word++) {
        for (uint64_t rest = bits[word]; rest; rest &= rest - 1) {
            const uint8_t *at = start + (word * 64 + (size_t)__builtin_ctzll(rest)) * 8;
            if (at < previous_end)
                verifier_fail(verifier, (Suspects){.object = at}, "the object at %p overlaps the one before it",
                              (const void *)at);
            if (!is_left_for_sweep(at))
                previous_end = note_object(verifier, at, start + BLOCK_SIZE, types);
        }
    }
    if (is_unswept(start))
        verifier->small_bytes[AGE_OLD] += heap.unmarked_bytes[verifier_offset(start) / BLOCK_SIZE];
}

static void note_objects(Verifier *verifier)
{
    Bytes types = space_range(SPACE_LOADER);
    for (const uint8_t *start = heap.base; start < heap.base + verifier->extent; start += BLOCK_SIZE) {
        const Block *block = verifier_block(start);
        verifier->walked += BLOCK_SIZE;
        if (block->kind != BLOCK_SMALL && block->kind != BLOCK_LARGE)
            continue;
        memset(verifier->is_object + verifier_offset(start) / BYTES_PER_BITMAP_BYTE, 0,
               BLOCK_SIZE / BYTES_PER_BITMAP_BYTE);
        if (block->kind == BLOCK_LARGE && is_left_for_sweep(start + block->inset)) {
            verifier->large_bytes += block->live_bytes;
        } else if (block->kind == BLOCK_LARGE) {
            note_object(verifier, start + block->inset, start + (size_t)block->span * BLOCK_SIZE, types);
        } else if (block->is_indexed) {
            note_indexed(verifier, start, types);
        } else {
            for (const uint8_t *at = start; at < start + block->top;)
                at = note_object(verifier, at, start + block->top, types);
        }
    }
}

/* References */

static bool is_young(const Object *object)
{
    return object && verifier_block(object)->age != AGE_OLD;
}

static inline void check_reference(const Verifier *verifier, const char *what, Object *const *slot)
{
    if (*slot && !verifier_is_object(verifier, *slot))
        verifier_fail(verifier, (Suspects){*slot, slot}, "the %s at %p holds %p, which is not an object", what,
                      (const void *)slot, (void *)*slot);
}

static void check_fields(const Verifier *verifier, Object *const *slot, uint32_t count, bool is_old)
{
    for (; count > 0; count--, slot++) {
        check_reference(verifier, "field", slot);
        if (is_old && is_young(*slot) && gc_card_table.cards[verifier_offset(slot) >> CARD_SHIFT] != CARD_DIRTY)
            verifier_fail(verifier, (Suspects){*slot, slot},
                          "the old field at %p holds a young object, but its card is clean: a store had no barrier",
                          (const void *)slot);
    }
}

static void check_object(const Verifier *verifier, const Object *object)
{
    const MethodTable *table = object_table(object);
    const SlotMap *map = table->references;
    if (!map)
        return;
    bool is_old = !is_young(object);
    if (is_old && !(heap.states[verifier_offset(object) / BLOCK_SIZE] & STATE_CARDS))
        verifier_fail(verifier, (Suspects){.object = object},
                      "an old object has references, but its cards are ignored");
    bool is_array = (table->flags & TABLE_HAS_ELEMENTS) != 0;
    const uint8_t *value = is_array ? array_data((const Array *)object) : object_data(object);
    for (size_t left = is_array ? ((const Array *)object)->length : 1; left > 0; left--) {
        for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++)
            check_fields(verifier, (Object *const *)(value + run->offset), run->count, is_old);
        value += table->flags & TABLE_ELEMENT_SIZE_MASK;
    }
}

/* How far into the block an object may start. */
static size_t starts_extent(const Block *block)
{
    if (block->kind == BLOCK_LARGE)
        return block->inset + 1;
    return block->kind == BLOCK_SMALL ? BLOCK_SIZE : 0;
}

static void check_objects(const Verifier *verifier)
{
    for (size_t first = 0; first < verifier->extent; first += BLOCK_SIZE) {
        size_t end = first + starts_extent(&heap.blocks[first / BLOCK_SIZE]);
        for (size_t offset = first; offset < end; offset += BYTES_PER_BITMAP_WORD) {
            for (uint64_t rest = *found_bits(verifier, offset); rest; rest &= rest - 1)
                check_object(verifier, (const Object *)(heap.base + offset) + __builtin_ctzll(rest));
        }
    }
}

/* Roots */

static void check_roots(const Verifier *verifier, const char *what, Object *const *slots, size_t count)
{
    for (size_t index = 0; index < count; index++)
        check_reference(verifier, what, &slots[index]);
}

/* A byref may point anywhere outside the heap, but inside it only into an object or at its end. */
static void check_byref(const Verifier *verifier, void **slot)
{
    const uint8_t *byte = (uint8_t *)*slot - 1;
    if (verifier_offset(byte) < verifier->extent && !verifier_object_around(verifier, byte))
        verifier_fail(verifier, (Suspects){*slot, slot},
                      "the byref at %p holds %p, which is in the heap but in no object", (void *)slot, *slot);
}

static void check_threads_and_statics(const Verifier *verifier)
{
    VECTOR_EACH(root, &roots.threads) {
        if (root->kind == SLOT_REFERENCE || root->kind == SLOT_PINNED_REFERENCE)
            check_reference(verifier, "thread's root", (Object **)root->slot);
        else
            check_byref(verifier, root->slot);
    }
    for (const GcRoots *statics = roots.blocks; statics; statics = statics->next) {
        for (const SlotRun *run = statics->map->runs; run < statics->map->runs + statics->map->run_count; run++)
            check_roots(verifier, "static field", (Object **)(statics->block + run->offset), run->count);
    }
    for (const Lifetime *lifetime = lifetimes.living; lifetime; lifetime = lifetime->next)
        check_roots(verifier, "key of a lifetime", &lifetime->key, 1);
    check_roots(verifier, "entry for an immortal object", roots.immortals.items, roots.immortals.count);
}

static void check_handles(const Verifier *verifier, const HandleTable *table)
{
    VECTOR_EACH(chunk, &table->all) {
        for (Object *const *slot = (*chunk)->slots; slot < (*chunk)->slots + HANDLE_CHUNK_SLOTS; slot++) {
            check_reference(verifier, "handle", slot);
            if (is_young(*slot) && !(*chunk)->is_young)
                verifier_fail(verifier, (Suspects){*slot, slot}, "the handle %p was given a young object directly",
                              (const void *)slot);
        }
    }
    VECTOR_EACH(handle, &table->free) {
        if (**handle)
            verifier_fail(verifier, (Suspects){**handle, *handle},
                          "the handle %p is on the free list, but has a target", (void *)*handle);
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
            verifier_fail(verifier, (Suspects){0}, "generation %d has %zu bytes of objects, but %zu were counted", age,
                          verifier->small_bytes[age], heap.small_bytes[age]);
    }
    if (verifier->large_bytes != heap.large_bytes)
        verifier_fail(verifier, (Suspects){0}, "large objects take %zu bytes, but %zu were counted",
                      verifier->large_bytes, heap.large_bytes);
}

void verify_heap(const GcCallbacks *runtime, const char *moment)
{
    static uint8_t *bitmap; /* kept, since under stress this runs for every allocation */
    if (!bitmap)
        bitmap = memory_map(heap.size / BYTES_PER_BITMAP_BYTE);
    if (!bitmap)
        fatal("out of memory while verifying the heap");
    Verifier verifier = {
        .moment = moment, .runtime = runtime, .extent = (size_t)heap.frontier * BLOCK_SIZE, .is_object = bitmap};
    verifier_check_blocks(&verifier);
    note_objects(&verifier);
    verifier_check_free_space(&verifier);
    check_objects(&verifier);
    check_threads_and_statics(&verifier);
    for (int kind = 0; kind < GC_HANDLE_KIND_COUNT; kind++)
        check_handles(&verifier, &handle_tables[kind]);
    check_finalization(&verifier);
    check_totals(&verifier);
}
