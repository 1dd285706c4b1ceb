#include "gc/cycle.h"

#include "abi/lifetime.h"
#include "base/options.h"
#include "gc/evacuation.h"
#include "gc/marker.h"
#include "gc/old_space.h"
#include "gc/pacer.h"
#include "gc/policy.h"

enum {
    PATIENT_TRIES = 4, /* each later try at closing may do twice the work of the one before */
    STRESS_STEPS = 4,  /* roughly, in each phase */
    STRESS_OBJECT_SIZE = 64,
};

static struct {
    size_t snapshot_bytes;
    BlockIndex snapshot_end;
    _Atomic BlockIndex unswept; /* the blocks from this one up have been swept */
    unsigned closing_tries;
} cycle;

bool cycle_has_unswept(void)
{
    return cycle.unswept > 0;
}

/* From the top, so that the lowest holes are filled first. */
void cycle_sweep(size_t count)
{
    BlockIndex index = cycle.unswept;
    while (index > 0 && count > 0) {
        if (heap.states[--index] & STATE_SNAPSHOT) {
            sweep_snapshot_block(index);
            count--;
        }
    }
    cycle.unswept = index;
}

void cycle_note_allocation(const Object *object)
{
    const Lifetime *lifetime = lifetime_at(object_table(object));
    if (lifetime && (state_of(lifetime->key) & STATE_SNAPSHOT) && !heap_is_marked(lifetime->key))
        marker_shade(lifetime->key);
}

static void take_snapshot(void)
{
    cycle.snapshot_bytes = 0;
    cycle.snapshot_end = heap.frontier;
    for (BlockIndex index = 0; index < heap.frontier; index++) {
        const Block *block = &heap.blocks[index];
        if (block->age != AGE_OLD)
            continue;
        heap.states[index] |= STATE_SNAPSHOT;
        heap.unmarked_bytes[index] = (uint32_t)block->live_bytes;
        cycle.snapshot_bytes += block->live_bytes;
    }
}

void cycle_begin(void)
{
    ASSERT(heap.phase != PHASE_MARKING);
    cycle_abandon();
    old_space_close_cursors();
    take_snapshot();
    policy_begin_cycle(cycle.snapshot_bytes);
    cycle.closing_tries = 0;
    heap.phase = PHASE_MARKING;
}

bool cycle_try_closing(bool was_idle, bool is_overdue)
{
    if (is_overdue)
        marker_hold();
    else if (!was_idle || !marker_try_hold())
        return false;
    unsigned doublings = cycle.closing_tries - MIN(cycle.closing_tries, (unsigned)PATIENT_TRIES);
    size_t work = options.gc_stress ? STRESS_OBJECT_SIZE : pacer_closing_work();
    marker_allow(is_overdue ? SIZE_MAX : work << MIN(doublings, 24u));
    cycle.closing_tries++;
    return true;
}

void cycle_postpone_closing(void)
{
    marker_release();
}

size_t cycle_close(void)
{
    size_t marked = marker_bytes_marked();
    marker_reset();
    marker_release();
    policy_close_cycle(marked);
    old_space_reset();
    heap.phase = PHASE_SWEEPING;
    cycle.unswept = cycle.snapshot_end;
    return cycle.snapshot_bytes - marked;
}

static void finish_sweeping(void)
{
    cycle_sweep(SIZE_MAX);
    policy_finish_cycle();
    heap.phase = PHASE_EVACUATING;
}

void cycle_advance(void)
{
    if (options.gc_stress && heap.phase == PHASE_MARKING)
        marker_try_step(cycle.snapshot_bytes / STRESS_OBJECT_SIZE / STRESS_STEPS + 1);
    if (heap.phase == PHASE_SWEEPING && cycle.unswept == 0)
        finish_sweeping();
    if (options.gc_stress)
        cycle_sweep(heap.used_blocks / STRESS_STEPS + 1);
    if (heap.phase == PHASE_EVACUATING && evacuation_is_done())
        heap.phase = PHASE_IDLE;
}

/* The lines stay as they are: the collection that follows marks them anew. */
static void abandon_marking(void)
{
    marker_hold();
    marker_reset();
    marker_release();
    for (BlockIndex index = 0; index < cycle.snapshot_end; index++) {
        if (heap.states[index] & STATE_SNAPSHOT)
            memset(block_bits(heap.marks, index), 0, BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
        heap.states[index] &= ~STATE_SNAPSHOT;
    }
}

void cycle_abandon(void)
{
    if (heap.phase == PHASE_MARKING)
        abandon_marking();
    else if (heap.phase == PHASE_SWEEPING)
        finish_sweeping();
    evacuation_cancel();
    heap.phase = PHASE_IDLE;
}
