#include "gc/history.h"

#include "gc/finalizable.h"
#include "gc/mutators.h"
#include "gc/policy.h"
#include "gc/trace.h"
#include "os/clock.h"

static GcStatistics totals;
static GcRecord current;
static GcRecord current_cycle;
static _Atomic uint64_t background_time;
static _Atomic uint64_t assist_time;
static uint64_t origin;
static uint64_t pause_start;

void statistics_start(void)
{
    origin = clock_nanoseconds();
}

static GcSizes measure(void)
{
    GcSizes sizes = {.large = heap.large_bytes, .committed = heap.committed_blocks << BLOCK_SHIFT};
    for (int age = 0; age < AGE_COUNT; age++)
        sizes.generations[age] = heap.small_bytes[age];
    sizes.generations[AGE_NEW] += mutators_buffered_bytes();
    sizes.fragmented = (heap.used_blocks << BLOCK_SHIFT) - gc_sizes_total(&sizes);
    return sizes;
}

void history_begin_pause(uint64_t started)
{
    pause_start = MAX(started, origin + totals.elapsed); /* waiting for another collection belongs to that one */
}

void history_end_pause(void)
{
    uint64_t now = clock_nanoseconds();
    totals.elapsed = now - origin;
    totals.total_pause += now - pause_start;
    totals.longest_pause = MAX(totals.longest_pause, now - pause_start);
}

static void count_collection(int youngest, int oldest)
{
    for (int generation = youngest; generation <= oldest; generation++)
        __atomic_fetch_add(&totals.collections[generation], 1, __ATOMIC_RELAXED);
}

void history_begin(int generation, bool is_requested)
{
    count_collection(0, generation);
    totals.requested_collections += is_requested;
    current = (GcRecord){.index = totals.collections[0], .generation = generation, .before = measure()};
}

void history_add_pass(unsigned team_size)
{
    totals.objects_moved += trace_counts.objects_copied;
    totals.bytes_moved += trace_counts.bytes_copied;
    totals.shared_collections += team_size > 1;
    current.survived = trace_counts.bytes_copied + trace_counts.bytes_marked;
    current.pinned_objects = trace_counts.objects_pinned;
}

/* Returns the length of the pause so far. */
static uint64_t complete(GcRecord *record)
{
    uint64_t now = clock_nanoseconds();
    record->interval = now - origin - totals.elapsed;
    record->pending_finalizers = finalizable_pending();
    record->after = measure();
    return now - pause_start;
}

void history_end(void)
{
    current.pause = complete(&current);
    if (current_cycle.index + 1 == current.index)
        current_cycle.pause = current.pause;
    if (current.generation == GC_MAX_GENERATION)
        totals.last_full = current;
    else
        totals.last_nursery = current;
    totals.last = current;
}

void history_begin_cycle(void)
{
    count_collection(0, 0);
    current_cycle = (GcRecord){.index = totals.collections[0], .generation = GC_MAX_GENERATION, .before = measure()};
}

static size_t dead_large_bytes(void)
{
    size_t bytes = 0;
    for (BlockIndex index = 0; heap.large_bytes > 0 && index < heap.frontier; index++) {
        const Block *block = &heap.blocks[index];
        if (block->kind == BLOCK_LARGE && heap_awaits_sweep(block_large_object(index)))
            bytes += block->live_bytes;
    }
    return bytes;
}

void history_close_cycle(size_t dead_bytes)
{
    count_collection(1, GC_MAX_GENERATION);
    totals.cycles++;
    current_cycle.closing_pause = complete(&current_cycle);
    current_cycle.pinned_objects = current.pinned_objects;
    size_t dead_large = dead_large_bytes();
    GcSizes *after = &current_cycle.after;
    after->large -= dead_large;
    after->generations[AGE_OLD] -= dead_bytes - dead_large;
    after->fragmented += dead_bytes;
    current_cycle.survived = gc_sizes_total(after);
    totals.last_cycle = current_cycle;
    totals.last = current_cycle;
}

void history_set_background_time(uint64_t nanoseconds)
{
    background_time = nanoseconds;
}

void history_add_assist_time(uint64_t nanoseconds)
{
    assist_time += nanoseconds;
}

uint64_t gc_collection_count(int generation)
{
    return __atomic_load_n(&totals.collections[generation], __ATOMIC_RELAXED);
}

void gc_statistics(GcStatistics *statistics)
{
    mutex_lock(&heap.lock);
    *statistics = totals;
    statistics->bytes_allocated = mutators.bytes_allocated + mutators_buffered_bytes();
    statistics->background_time = background_time;
    statistics->assist_time = assist_time;
    statistics->heap_limit = policy.limit;
    statistics->nursery_budget = policy.nursery_budget;
    statistics->old_budget = policy.old_budget;
    statistics->now = measure();
    mutex_unlock(&heap.lock);
}
