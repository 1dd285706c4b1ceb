#include "gc/marker.h"

#include "abi/lifetime.h"
#include "gc/evacuation.h"
#include "gc/rescans.h"
#include "gc/slots.h"

/* An entry of the work list is an object that has been marked and prefetched, or this plus an address in a large array
 * from which to go on. */
enum { WORK_RESUME = 1 };

enum { PIPELINE_LENGTH = 8, ARRAY_SLICE_SIZE = 1024, ARRAY_BYTES_PER_UNIT = 16, RESCAN_SEARCH_COST = 4 };

/* Belongs to the holder. */
static _Alignas(64) struct {
    Mutex lock;
    WorkStack stack;
    WorkStack arrivals; /* taken from the inbox, and not looked at so far */
    ptrdiff_t allowance;
    size_t bytes;
} marker;

static _Alignas(64) struct {
    Mutex lock;
    WorkStack objects;
    _Atomic bool has_work;  /* here or in the marker; changes under the lock */
    _Atomic bool is_wanted; /* by marker_hold */
    _Atomic size_t bytes_marked;
} inbox;

void marker_shade(Object *object)
{
    mutex_lock(&inbox.lock);
    work_stack_push(&inbox.objects, (uintptr_t)object);
    inbox.has_work = true;
    mutex_unlock(&inbox.lock);
}

void marker_shade_all(WorkStack *objects)
{
    if (work_stack_is_empty(objects))
        return;
    mutex_lock(&inbox.lock);
    work_stack_transfer(&inbox.objects, objects, work_stack_depth(objects));
    inbox.has_work = true;
    mutex_unlock(&inbox.lock);
    work_stack_trim(objects);
}

void marker_announce_rescans(void)
{
    mutex_lock(&inbox.lock);
    rescans_publish();
    inbox.has_work = true;
    mutex_unlock(&inbox.lock);
}

bool marker_is_idle(void)
{
    return !inbox.has_work;
}

size_t marker_bytes_marked(void)
{
    return inbox.bytes_marked;
}

bool marker_try_hold(void)
{
    return !inbox.is_wanted && mutex_try_lock(&marker.lock);
}

void marker_hold(void)
{
    inbox.is_wanted = true;
    mutex_lock(&marker.lock);
    inbox.is_wanted = false;
}

void marker_release(void)
{
    mutex_unlock(&marker.lock);
}

HOT void mark(Object *object)
{
    if (heap_is_marked(object))
        return;
    bit_set(heap.marks, object);
    __builtin_prefetch(object);
    work_stack_push(&marker.stack, (uintptr_t)object);
}

/* The program may be storing to the slots. What it stores after they were read here is found through their cards. */
HOT void visit_slots(MAYBE_UNUSED void *context, Object **slot, Object **end)
{
    for (; slot < end; slot++) {
        Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        unsigned state = state_of(object);
        if (state & STATE_SNAPSHOT)
            mark(object);
        if (UNLIKELY(state & STATE_CANDIDATE))
            evacuation_remember(slot, object);
    }
}

static void scan_array(Object *array, const uint8_t *from)
{
    size_t size = object_size(array);
    const uint8_t *to = from + (size < LARGE_OBJECT_SIZE ? size : ARRAY_SLICE_SIZE);
    if (to < (uint8_t *)array + size)
        work_stack_push(&marker.stack, (uintptr_t)to + WORK_RESUME);
    slots_between(array, from, to, visit_slots, NULL);
    marker.allowance -= (to - from) / ARRAY_BYTES_PER_UNIT;
}

HOT void scan(Object *object)
{
    const MethodTable *table = object_table(object);
    size_t size = object_size(object);
    marker.bytes += size;
    if (LIKELY(size < LARGE_OBJECT_SIZE)) {
        heap.unmarked_bytes[block_of(object)] -= (uint32_t)size;
        heap_set_lines(object, size, LINE_MARKED);
    }
    const Lifetime *lifetime = lifetime_at(table);
    if (UNLIKELY(lifetime) && (state_of(lifetime->key) & STATE_SNAPSHOT))
        mark(lifetime->key);
    if (!table->references)
        return;
    if (table->flags & TABLE_HAS_ELEMENTS)
        scan_array(object, (uint8_t *)object);
    else
        slots_of_fields(object, table->references, visit_slots, NULL);
}

/* Entries pass through a short queue, so that their cache misses overlap. */
static void drain(void)
{
    uintptr_t queue[PIPELINE_LENGTH];
    for (size_t added = 0, taken = 0;; marker.allowance--) {
        while (added - taken < PIPELINE_LENGTH && !work_stack_is_empty(&marker.stack) && marker.allowance > 0)
            queue[added++ % PIPELINE_LENGTH] = work_stack_pop(&marker.stack);
        if (added == taken)
            return;
        uintptr_t entry = queue[taken++ % PIPELINE_LENGTH];
        if (UNLIKELY(entry & WORK_RESUME))
            scan_array(heap_large_object((void *)entry), (uint8_t *)(entry - WORK_RESUME));
        else
            scan((Object *)entry);
    }
}

/* Arrivals get half of each step, or else they would pile up for as long as a large structure takes. */
static void mark_arrivals(void)
{
    ptrdiff_t reserved = marker.allowance / 2;
    for (; marker.allowance > reserved && !work_stack_is_empty(&marker.arrivals); marker.allowance--)
        mark((Object *)work_stack_pop(&marker.arrivals));
}

/* An object that is still unmarked will be scanned if it ever is marked. */
static void rescan_object(Object *object, const uint8_t *from, const uint8_t *to)
{
    if (object && (!(state_of(object) & STATE_SNAPSHOT) || heap_is_marked(object)))
        slots_between(object, from, to, visit_slots, NULL);
}

/* A collection may be promoting objects into the block, but sets each start bit last. */
static void rescan_cards(const uint8_t *from, const uint8_t *to)
{
    marker.allowance -= (to - from) / ARRAY_BYTES_PER_UNIT;
    if (heap.blocks[block_of(from)].kind != BLOCK_SMALL) {
        rescan_object(heap_large_object(from), from, to);
        return;
    }
    rescan_object(heap_previous_object(from), from, to);
    for (Object *object = heap_next_object(from + sizeof(Object), to); object;
         object = heap_next_object((uint8_t *)(object + 1), to))
        rescan_object(object, from, to);
}

static void rescan_next_block(void)
{
    BlockIndex index = 0;
    CardSet cards = rescans_take(&index);
    marker.allowance -= RESCAN_SEARCH_COST;
    for (unsigned first = card_set_find(cards, 0); first < CARDS_PER_BLOCK;) {
        unsigned end = card_set_find(~cards, first);
        rescan_cards(block_start(index) + (first << CARD_SHIFT), block_start(index) + (end << CARD_SHIFT));
        first = card_set_find(cards, end);
    }
}

/* Refills the arrivals once they are used up. Returns whether there is any work. */
static bool find_work(void)
{
    if (!work_stack_is_empty(&marker.arrivals))
        return true;
    mutex_lock(&inbox.lock);
    WorkStack empty = marker.arrivals;
    marker.arrivals = inbox.objects;
    inbox.objects = empty;
    bool has_work =
        !work_stack_is_empty(&marker.arrivals) || !work_stack_is_empty(&marker.stack) || rescans_are_pending();
    inbox.has_work = has_work;
    mutex_unlock(&inbox.lock);
    return has_work;
}

void marker_allow(size_t work)
{
    marker.allowance = (ptrdiff_t)MIN(work, (size_t)PTRDIFF_MAX);
}

void marker_run(void)
{
    while (inbox.has_work && find_work() && marker.allowance > 0) {
        mark_arrivals();
        drain();
        while (marker.allowance > 0 && work_stack_is_empty(&marker.arrivals) && rescans_are_pending()) {
            rescan_next_block();
            drain();
        }
    }
    atomic_store_explicit(&inbox.bytes_marked, marker.bytes, memory_order_relaxed);
}

bool marker_try_step(size_t work)
{
    if (!marker_try_hold())
        return false;
    marker_allow(work);
    marker_run();
    marker_release();
    return true;
}

void marker_reset(void)
{
    WorkStack *stacks[] = {&marker.stack, &marker.arrivals, &inbox.objects};
    mutex_lock(&inbox.lock);
    for (size_t index = 0; index < COUNT_OF(stacks); index++) {
        stacks[index]->top = stacks[index]->bottom;
        work_stack_trim(stacks[index]);
    }
    rescans_clear();
    marker.bytes = 0;
    inbox.bytes_marked = 0;
    inbox.has_work = false;
    mutex_unlock(&inbox.lock);
}
