#include "gc/trace.h"

#include <string.h>

#include "abi/lifetime.h"
#include "gc/old_space.h"
#include "os/memory.h"

#define HOT static inline __attribute__((always_inline))

/* The header of a copied object is its new address plus this. A type id is even. */
enum { FORWARDED = 1 };

/* An entry of the work list is an address plus one of these. What is pushed has been prefetched but not touched, so
 * that cache misses overlap other work. */
enum {
    WORK_SLOT = 0,   /* a heap slot whose target has to be evacuated */
    WORK_MARKED = 1, /* an object that stays where it is */
    WORK_COPIED = 2, /* a copy that was made for a root */
    WORK_RESUME = 3, /* a long array; the entry below is the address to go on from */
    WORK_TAG_MASK = 7,
};

enum { PIPELINE_LENGTH = 8, ARRAY_SLICE_SIZE = 4096, FIRST_STACK_SIZE = 64 * 1024, KEPT_STACK_SIZE = MEGABYTE };

typedef uintptr_t __attribute__((may_alias)) HeaderWord;

TraceCounts trace_counts;

static struct {
    uintptr_t *top;
    uintptr_t *end;
    uintptr_t *bottom;
} stack;

static Region survivors;
static size_t survivor_room_left;
static bool follows_types;

static size_t stack_size(void)
{
    return (size_t)(stack.end - stack.bottom) * sizeof(uintptr_t);
}

static void resize_stack(size_t size)
{
    uintptr_t *bottom = memory_map(size);
    if (!bottom)
        fatal("out of memory while collecting garbage");
    size_t depth = (size_t)(stack.top - stack.bottom);
    if (stack.bottom) {
        memcpy(bottom, stack.bottom, depth * sizeof(uintptr_t));
        memory_unmap(stack.bottom, stack_size());
    }
    stack.bottom = bottom;
    stack.top = bottom + depth;
    stack.end = bottom + size / sizeof(uintptr_t);
}

HOT void push(uintptr_t entry)
{
    if (UNLIKELY(stack.top == stack.end))
        resize_stack(MAX(2 * stack_size(), (size_t)FIRST_STACK_SIZE));
    *stack.top++ = entry;
}

static void close_survivor_block(void)
{
    if (survivors.end) {
        BlockIndex index = block_of(survivors.end - 1);
        heap.blocks[index].top = (uint32_t)(survivors.next - block_start(index));
        heap.small_bytes[AGE_SURVIVOR] += heap.blocks[index].top;
    }
    survivors = (Region){0};
}

/* Null if the object has to be promoted. */
static uint8_t *refill_survivors(size_t size)
{
    BlockIndex index = heap_acquire_small(AGE_SURVIVOR);
    survivor_room_left -= MIN(survivor_room_left, (size_t)BLOCK_SIZE);
    if (index == NO_BLOCK)
        return NULL;
    close_survivor_block();
    survivors = (Region){block_start(index), block_start(index + 1)};
    return region_take(&survivors, size);
}

HOT uint8_t *allocate_copy(size_t size, unsigned state)
{
    uint8_t *copy = NULL;
    if (state & STATE_YOUNG) {
        copy = region_take(&survivors, size);
        if (UNLIKELY(!copy) && survivor_room_left)
            copy = refill_survivors(size);
    } else {
        trace_counts.survivor_bytes_kept += size;
    }
    if (!copy)
        copy = old_space_allocate(&movable_space, size);
    if (UNLIKELY(!copy)) /* the reservation is far larger than the limit, so the system has refused */
        fatal("out of memory while collecting garbage");
    return copy;
}

/* Most objects are a few words long, and all are at least 16 bytes. */
HOT void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size <= 64) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else {
        memcpy(to, from, size);
    }
}

/* Null unless the object has been copied. */
HOT Object *forwarding_address(const Object *object)
{
    HeaderWord header = *(const HeaderWord *)object;
    return header & FORWARDED ? (Object *)(header - FORWARDED) : NULL;
}

HOT Object *evacuate(Object *object, unsigned state)
{
    size_t size = object_size(object);
    uint8_t *copy = allocate_copy(size, state);
    copy_bytes(copy, (uint8_t *)object, size);
    *(HeaderWord *)object = (uintptr_t)copy + FORWARDED;
    trace_counts.objects_copied++;
    trace_counts.bytes_copied += size;
    return (Object *)copy;
}

HOT void mark(Object *object)
{
    bit_set(heap.marks, object);
    __builtin_prefetch(object);
    push((uintptr_t)object + WORK_MARKED);
}

/* Deals with an object that stays where it is, or returns false. */
HOT bool keep_in_place(Object *object, unsigned state)
{
    if (state & STATE_EVACUATE)
        return (state & STATE_MARK) && bit_test(heap.marks, object);
    if ((state & STATE_MARK) && !bit_test(heap.marks, object))
        mark(object);
    return true;
}

HOT void remember_if_young(Object **slot, unsigned state)
{
    if (state & STATE_YOUNG)
        gc_card_table.biased_cards[(uintptr_t)slot >> CARD_SHIFT] = CARD_DIRTY;
}

HOT void visit_fields(Object **slot, Object **end)
{
    for (; slot < end; slot++) {
        Object *object = *slot;
        unsigned state = state_of(object);
        if (keep_in_place(object, state)) {
            remember_if_young(slot, state);
        } else {
            __builtin_prefetch(object, 1);
            push((uintptr_t)slot + WORK_SLOT);
        }
    }
}

HOT void visit_value(uint8_t *data, const SlotMap *map, const uint8_t *from, const uint8_t *to)
{
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        Object **first = (Object **)(data + run->offset);
        visit_fields(MAX(first, (Object **)from), MIN(first + run->count, (Object **)to));
    }
}

static void visit_elements(Array *array, const uint8_t *from, const uint8_t *to)
{
    const MethodTable *table = object_table(&array->header);
    size_t stride = table->flags & TABLE_ELEMENT_SIZE_MASK;
    uint8_t *element = array_data(array);
    to = MIN(to, element + stride * array->length);
    if (stride == sizeof(Object *)) {
        visit_fields((Object **)MAX(from, element), (Object **)to);
        return;
    }
    if (from > element)
        element += (size_t)(from - element) / stride * stride;
    for (; element < to; element += stride)
        visit_value(element, table->references, from, to);
}

void trace_part(Object *object, const uint8_t *from, const uint8_t *to)
{
    const MethodTable *table = object_table(object);
    if (!table->references)
        return;
    if (table->flags & TABLE_HAS_ELEMENTS)
        visit_elements((Array *)object, from, to);
    else
        visit_value(object_data(object), table->references, from, to);
}

/* A slice at a time, so that a long array does not flood the work list. */
static void scan_array(Object *array, const uint8_t *from)
{
    const uint8_t *to = from + ARRAY_SLICE_SIZE;
    if (to < (uint8_t *)array + object_size(array)) {
        push((uintptr_t)to);
        push((uintptr_t)array + WORK_RESUME);
    }
    visit_elements((Array *)array, from, to);
}

HOT void scan(Object *object)
{
    const MethodTable *table = object_table(object);
    const SlotMap *map = table->references;
    if (!map)
        return;
    if (table->flags & TABLE_HAS_ELEMENTS) {
        scan_array(object, (uint8_t *)object);
        return;
    }
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        Object **first = (Object **)(object_data(object) + run->offset);
        visit_fields(first, first + run->count);
    }
}

HOT void account_for_marked(const Object *object)
{
    size_t size = object_size(object);
    Block *block = &heap.blocks[block_of(object)];
    trace_counts.bytes_marked += size;
    if (block->kind != BLOCK_SMALL)
        return;
    block->live_bytes += size;
    size_t first = heap_offset(object) >> LINE_SHIFT;
    size_t last = (heap_offset(object) + size - 1) >> LINE_SHIFT;
    heap.lines[first] = 1;
    heap.lines[last] = 1;
    if (UNLIKELY(last - first > 1))
        memset(heap.lines + first, 1, last - first);
}

/* Returns the copy if it is new, and so has to be scanned. */
HOT Object *update_slot(Object **slot)
{
    Object *object = *slot;
    unsigned state = heap.states[block_of(object)];
    if (UNLIKELY(!(state & STATE_EVACUATE))) /* the slot was on the list twice */
        return NULL;
    Object *earlier = forwarding_address(object);
    Object *copy = earlier ? earlier : evacuate(object, state);
    *slot = copy;
    remember_if_young(slot, heap.states[block_of(copy)]);
    return earlier ? NULL : copy;
}

HOT void keep_type(const Object *object)
{
    const Lifetime *lifetime = lifetime_at(object_table(object));
    if (UNLIKELY(lifetime))
        keep_in_place(lifetime->key, state_of(lifetime->key));
}

HOT void process(uintptr_t entry, bool with_types)
{
    uintptr_t tag = entry & WORK_TAG_MASK;
    Object *object = (Object *)(entry - tag);
    if (tag == WORK_SLOT)
        object = update_slot((Object **)entry);
    else if (tag == WORK_MARKED)
        account_for_marked(object);
    if (object && with_types)
        keep_type(object);
    if (object)
        scan(object);
}

/* Entries pass through a short queue, so that each seldom depends on the one before and the processor overlaps them. */
HOT void drain(bool with_types)
{
    uintptr_t queue[PIPELINE_LENGTH];
    size_t added = 0;
    size_t taken = 0;
    for (;;) {
        while (added - taken < PIPELINE_LENGTH && stack.top != stack.bottom) {
            uintptr_t entry = *--stack.top;
            if (LIKELY((entry & WORK_TAG_MASK) != WORK_RESUME)) {
                queue[added++ % PIPELINE_LENGTH] = entry;
                continue;
            }
            stack.top--;
            scan_array((Object *)(entry - WORK_RESUME), (uint8_t *)*stack.top);
        }
        if (added == taken)
            return;
        process(queue[taken++ % PIPELINE_LENGTH], with_types);
    }
}

/* The loop is compiled twice, so that only a full collection with something to unload looks at types' owners. */
void trace_drain(void)
{
    if (follows_types)
        drain(true);
    else
        drain(false);
}

void trace_follow_types(void)
{
    follows_types = true;
}

void trace_pin(Object *object)
{
    unsigned state = state_of(object);
    if (!(state & STATE_CONDEMNED))
        return;
    BlockIndex index = block_of(object);
    if (!(state & STATE_MARK)) {
        heap.states[index] |= STATE_MARK;
        heap.blocks[index].live_bytes = 0;
        memset(block_lines(index), 0, LINES_PER_BLOCK);
    }
    if (!bit_test(heap.marks, object)) {
        mark(object);
        trace_counts.objects_pinned++;
    }
}

void trace_root(Object **slot)
{
    trace_counts.bytes_examined += sizeof(Object *);
    Object *object = *slot;
    unsigned state = state_of(object);
    if (keep_in_place(object, state))
        return;
    Object *copy = forwarding_address(object);
    if (!copy) {
        copy = evacuate(object, state);
        push((uintptr_t)copy + WORK_COPIED);
    }
    *slot = copy;
}

void trace_roots(uint8_t *data, const SlotMap *map)
{
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        for (uint32_t index = 0; index < run->count; index++)
            trace_root((Object **)(data + run->offset) + index);
    }
}

Object *trace_survivor(Object *object)
{
    unsigned state = state_of(object);
    if (!(state & STATE_CONDEMNED) || ((state & STATE_MARK) && bit_test(heap.marks, object)))
        return object;
    return state & STATE_EVACUATE ? forwarding_address(object) : NULL;
}

void trace_begin(size_t survivor_room)
{
    trace_counts = (TraceCounts){0};
    survivor_room_left = survivor_room;
}

void trace_end(void)
{
    ASSERT(stack.top == stack.bottom);
    follows_types = false;
    close_survivor_block();
    if (stack_size() > KEPT_STACK_SIZE)
        resize_stack(KEPT_STACK_SIZE);
}
