#include "gc/tracer.h"

#include <string.h>

#include "abi/lifetime.h"
#include "gc/copying.h"
#include "gc/evacuation.h"
#include "gc/marker.h"
#include "gc/slots.h"

/* An entry of the work list is an address plus one of these. What is pushed has been prefetched but not touched, so
 * that cache misses overlap other work. */
enum {
    WORK_SLOT = 0,   /* a heap slot whose target has to be evacuated */
    WORK_MARKED = 1, /* an object that stays where it is */
    WORK_COPIED = 2, /* a copy that was made for a root */
    WORK_RESUME = 3, /* where to go on in a large array */
    WORK_TAG_MASK = 7,
};

enum { PIPELINE_LENGTH = 8, ARRAY_SLICE_SIZE = 4096, ENTRIES_BETWEEN_OFFERS = 64, LEAST_SHARED_DEPTH = 4 };

TraceCounts trace_counts;

static Tracer tracers[LARGEST_TEAM];
static Tracer *const leader = &tracers[0];

/* Constant while tracers run. */
static _Alignas(64) struct Pass {
    unsigned team_size;
    unsigned pipeline_length;
    bool follows_types;
    bool is_closing;
} pass;

/* Marking */

HOT void mark(Tracer *tracer, Object *object)
{
    if (!tracer->has_team)
        bit_set(heap.marks, object);
    else if (!bit_claim(heap.marks, object))
        return;
    __builtin_prefetch(object);
    work_stack_push(&tracer->stack, (uintptr_t)object + WORK_MARKED);
}

HOT void account_for_marked(Tracer *tracer, const Object *object, bool has_team)
{
    size_t size = object_size(object);
    Block *block = &heap.blocks[block_of(object)];
    tracer->counts.bytes_marked += size;
    if (block->kind != BLOCK_SMALL)
        return;
    if (has_team)
        __atomic_fetch_add(&block->live_bytes, size, __ATOMIC_RELAXED);
    else
        block->live_bytes += size;
    heap_set_lines(object, size, LINE_USED);
}

/* Deals with an object that stays where it is, or returns false. `slot` is null for a root. */
HOT bool keep_in_place(Tracer *tracer, Object **slot, Object *object, unsigned state)
{
    if (state & STATE_EVACUATE)
        return (state & STATE_MARK) && bit_test(heap.marks, object);
    if ((state & STATE_MARK) && !bit_test(heap.marks, object))
        mark(tracer, object);
    unsigned pending = state & tracer->cycle_states;
    if ((pending & STATE_SNAPSHOT) && !heap_is_marked(object))
        work_stack_push(&tracer->shaded, (uintptr_t)object);
    if (UNLIKELY(pending & STATE_CANDIDATE) && slot)
        evacuation_remember(slot, object);
    return true;
}

/* Scanning */

/* Another tracer may clean the card at any moment, and then looks for the objects on it (see cards.c). So the card must
 * not be seen before the start bit of an object that this tracer has just promoted. */
HOT void remember_if_young(Object **slot, unsigned state)
{
    if (state & STATE_YOUNG)
        __atomic_store_n(&gc_card_table.biased_cards[(uintptr_t)slot >> CARD_SHIFT], CARD_DIRTY, __ATOMIC_RELEASE);
}

HOT void visit_slots(void *context, Object **slot, Object **end)
{
    Tracer *tracer = context;
    unsigned notable_states = STATE_YOUNG | STATE_CONDEMNED | tracer->cycle_states;
    for (; slot < end; slot++) {
        Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        unsigned state = state_of(object);
        if (!(state & notable_states))
            continue;
        if (keep_in_place(tracer, slot, object, state)) {
            remember_if_young(slot, state);
        } else {
            __builtin_prefetch(object, 1);
            work_stack_push(&tracer->stack, (uintptr_t)slot + WORK_SLOT);
        }
    }
}

static void visit_part(Tracer *tracer, Object *object, const uint8_t *from, const uint8_t *to)
{
    slots_between(object, from, to, visit_slots, tracer);
}

/* An unmarked object of the snapshot may well be dead, and must then keep nothing from the marker, which will see its
 * slots if it is not. Once marking has closed it is dead, and may refer to memory that has been swept. */
static void visit_unmarked(Tracer *tracer, Object *object, const uint8_t *from, const uint8_t *to)
{
    if (heap.phase != PHASE_MARKING)
        return;
    unsigned cycle_states = tracer->cycle_states;
    tracer->cycle_states = 0;
    visit_part(tracer, object, from, to);
    tracer->cycle_states = cycle_states;
}

void tracer_visit_old(Tracer *tracer, Object *object, const uint8_t *from, const uint8_t *to)
{
    if ((state_of(object) & STATE_SNAPSHOT) && !heap_is_marked(object))
        visit_unmarked(tracer, object, from, to);
    else
        visit_part(tracer, object, from, to);
}

_Static_assert(BITS_PER_WORD << WORD_SHIFT == 1 << CARD_SHIFT, "a word of a bitmap covers a card");

void tracer_visit_cards(Tracer *tracer, const uint8_t *from, const uint8_t *to)
{
    bool is_in_snapshot = tracer->cycle_states && (heap.states[block_of(from)] & STATE_SNAPSHOT);
    Object *object = heap_previous_object(from);
    if (object && (uint8_t *)object < from)
        tracer_visit_old(tracer, object, from, to);
    for (const uint8_t *card = from; card < to; card += 1 << CARD_SHIFT) {
        uint64_t starts = __atomic_load_n(&heap.starts[heap_offset(card) >> CARD_SHIFT], __ATOMIC_ACQUIRE);
        for (; starts; starts &= starts - 1) {
            object = (Object *)card + __builtin_ctzll(starts);
            if (is_in_snapshot && !heap_is_marked(object))
                visit_unmarked(tracer, object, from, to);
            else if (object_table(object)->flags & TABLE_HAS_ELEMENTS)
                visit_part(tracer, object, from, to);
            else if (object_table(object)->references)
                slots_of_fields(object, object_table(object)->references, visit_slots, tracer);
        }
    }
}

/* A slice at a time, so that a large array does not flood the work list. */
static void scan_array(Tracer *tracer, Object *array, const uint8_t *from)
{
    size_t size = object_size(array);
    const uint8_t *to = from + (size < LARGE_OBJECT_SIZE ? size : ARRAY_SLICE_SIZE);
    if (to < (uint8_t *)array + size)
        work_stack_push(&tracer->stack, (uintptr_t)to + WORK_RESUME);
    if (size >= LARGE_OBJECT_SIZE)
        tracer->counts.bytes_scanned += ARRAY_SLICE_SIZE;
    visit_part(tracer, array, from, to);
}

static void keep_type(Tracer *tracer, const MethodTable *table)
{
    const Lifetime *lifetime = lifetime_at(table);
    if (UNLIKELY(lifetime))
        keep_in_place(tracer, NULL, lifetime->key, state_of(lifetime->key));
}

HOT void scan(Tracer *tracer, Object *object)
{
    const MethodTable *table = object_table(object);
    if (UNLIKELY(pass.follows_types))
        keep_type(tracer, table);
    if (!table->references)
        return;
    if (table->flags & TABLE_HAS_ELEMENTS)
        scan_array(tracer, object, (uint8_t *)object);
    else
        slots_of_fields(object, table->references, visit_slots, tracer);
}

/* Returns the copy if it has to be scanned. */
HOT Object *update_slot(Tracer *tracer, Object **slot, bool has_team)
{
    Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    unsigned state = heap.states[block_of(object)];
    if (UNLIKELY(!(state & STATE_EVACUATE))) { /* the slot was on the list twice */
        remember_if_young(slot, state);
        return NULL;
    }
    bool is_new = evacuate(tracer, &object, state, has_team);
    __atomic_store_n(slot, object, __ATOMIC_RELEASE);
    remember_if_young(slot, heap.states[block_of(object)]);
    return is_new ? object : NULL;
}

HOT void process(Tracer *tracer, uintptr_t entry, bool has_team)
{
    uintptr_t tag = entry & WORK_TAG_MASK;
    Object *object = (Object *)(entry - tag);
    if (LIKELY(tag == WORK_SLOT))
        object = update_slot(tracer, (Object **)entry, has_team);
    else if (tag == WORK_MARKED)
        account_for_marked(tracer, object, has_team);
    if (UNLIKELY(tag == WORK_RESUME))
        scan_array(tracer, heap_large_object(object), (uint8_t *)object);
    else if (object)
        scan(tracer, object);
}

/* Entries pass through a short queue, so that each seldom depends on the one before and the processor overlaps them. */
HOT void drain(Tracer *tracer, bool has_team)
{
    uintptr_t queue[PIPELINE_LENGTH];
    size_t length = pass.pipeline_length;
    for (size_t added = 0, taken = 0;; taken++) {
        while (added - taken < length && !work_stack_is_empty(&tracer->stack))
            queue[added++ % PIPELINE_LENGTH] = work_stack_pop(&tracer->stack);
        if (added == taken)
            return;
        process(tracer, queue[taken % PIPELINE_LENGTH], has_team);
        if (has_team && taken % ENTRIES_BETWEEN_OFFERS == 0 && team_is_hungry &&
            work_stack_depth(&tracer->stack) >= LEAST_SHARED_DEPTH)
            team_offer(&tracer->stack);
    }
}

/* The loop is compiled twice, so that a thread which works alone needs no atomic operations. */
void tracer_drain(Tracer *tracer)
{
    if (tracer->has_team)
        drain(tracer, true);
    else
        drain(tracer, false);
}

/* What a collection calls */

void trace_drain(void)
{
    if (!pass.is_closing) {
        tracer_drain(leader);
        return;
    }
    marker_shade_all(&leader->shaded);
    marker_run();
}

static void work_in_team(unsigned member)
{
    Tracer *tracer = &tracers[member];
    tracer_drain(tracer);
    cards_trace(tracer);
    while (team_take(member, &tracer->stack))
        tracer_drain(tracer);
}

void trace_drain_with_cards(void)
{
    cards_begin();
    if (pass.team_size == 1) {
        tracer_drain(leader);
        cards_trace(leader);
    } else {
        for (unsigned member = 0; member < pass.team_size; member++)
            tracers[member].has_team = true;
        team_run(work_in_team, pass.team_size);
        leader->has_team = false;
    }
    cards_end();
}

void trace_follow_types(void)
{
    pass.follows_types = true;
}

void trace_pin(Object *object)
{
    unsigned state = state_of(object);
    if (!(state & STATE_CONDEMNED)) {
        keep_in_place(leader, NULL, object, state);
        return;
    }
    BlockIndex index = block_of(object);
    if (!(state & STATE_MARK)) {
        heap.states[index] |= STATE_MARK;
        heap.blocks[index].live_bytes = 0;
        memset(block_lines(index), LINE_FREE, LINES_PER_BLOCK);
    }
    if (!bit_test(heap.marks, object)) {
        mark(leader, object);
        leader->counts.objects_pinned++;
    }
}

void trace_root(Object **slot)
{
    leader->counts.bytes_examined += sizeof(Object *);
    unsigned state = state_of(*slot);
    if (!keep_in_place(leader, NULL, *slot, state) && evacuate(leader, slot, state, false))
        work_stack_push(&leader->stack, (uintptr_t)*slot + WORK_COPIED);
}

void trace_doubtful_root(Object **slot)
{
    if (pass.is_closing || (state_of(*slot) & STATE_CONDEMNED))
        trace_root(slot);
}

void trace_roots(uint8_t *data, const SlotMap *map, void (*trace)(Object **slot))
{
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        for (uint32_t index = 0; index < run->count; index++) {
            Object **slot = (Object **)(data + run->offset) + index;
            if (*slot)
                trace(slot);
        }
    }
}

Object *trace_survivor(Object *object)
{
    unsigned state = state_of(object);
    if (pass.is_closing)
        return !(state & STATE_SNAPSHOT) || heap_is_marked(object) ? object : NULL;
    if (!(state & STATE_CONDEMNED) || ((state & STATE_MARK) && bit_test(heap.marks, object)))
        return object;
    HeaderWord header = state & STATE_EVACUATE ? *(const HeaderWord *)object : 0;
    return header & FORWARDED ? (Object *)(header - FORWARDED) : NULL;
}

void trace_begin(const Plan *plan)
{
    trace_counts = (TraceCounts){0};
    copying_survivor_room = (ptrdiff_t)MIN(plan->survivor_room, (size_t)PTRDIFF_MAX);
    pass = (struct Pass){
        .team_size = plan->team_size,
        .pipeline_length = plan->copies_depth_first ? 1 : PIPELINE_LENGTH,
        .follows_types = heap.phase == PHASE_MARKING && lifetimes.living,
    };
    for (unsigned member = 0; member < pass.team_size; member++) {
        tracers[member].promotion = old_space_cursor(&movable_space, member);
        tracers[member].cycle_states = STATE_CANDIDATE | (heap.phase == PHASE_MARKING ? STATE_SNAPSHOT : 0);
    }
}

void trace_begin_closing(void)
{
    trace_counts = (TraceCounts){0};
    pass = (struct Pass){.team_size = 1, .is_closing = true};
    leader->cycle_states = STATE_SNAPSHOT;
}

static void add_counts(const TraceCounts *counts)
{
    trace_counts.objects_copied += counts->objects_copied;
    trace_counts.bytes_copied += counts->bytes_copied;
    trace_counts.bytes_promoted += counts->bytes_promoted;
    trace_counts.bytes_marked += counts->bytes_marked;
    trace_counts.survivor_bytes_kept += counts->survivor_bytes_kept;
    trace_counts.objects_pinned += counts->objects_pinned;
    trace_counts.bytes_examined += counts->bytes_examined;
    trace_counts.bytes_rescanned += counts->bytes_rescanned;
    trace_counts.bytes_scanned += counts->bytes_scanned;
}

void trace_end(void)
{
    for (Tracer *tracer = tracers; tracer < tracers + pass.team_size; tracer++) {
        copying_close_survivor_block(tracer);
        marker_shade_all(&tracer->shaded);
        work_stack_trim(&tracer->stack);
        add_counts(&tracer->counts);
        tracer->counts = (TraceCounts){0};
    }
    heap.small_bytes[AGE_OLD] += trace_counts.bytes_promoted;
}
