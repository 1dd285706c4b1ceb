#include "gc/history.h"

#include "gc/finalizable.h"
#include "gc/mutators.h"
#include "gc/policy.h"
#include "gc/trace.h"
#include "os/clock.h"

static GcStatistics totals;
static GcRecord current;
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

void history_begin(int generation, bool is_requested, uint64_t started)
{
    for (int collected = 0; collected <= generation; collected++)
        __atomic_fetch_add(&totals.collections[collected], 1, __ATOMIC_RELAXED);
    totals.requested_collections += is_requested;
    pause_start = MAX(started, origin + totals.elapsed); /* waiting for another collection belongs to that one */
    current = (GcRecord){.index = totals.collections[0], .generation = generation, .before = measure()};
}

void history_add_pass(void)
{
    totals.objects_moved += trace_counts.objects_copied;
    totals.bytes_moved += trace_counts.bytes_copied;
    current.survived = trace_counts.bytes_copied + trace_counts.bytes_marked;
    current.pinned_objects = trace_counts.objects_pinned;
}

void history_end(void)
{
    uint64_t now = clock_nanoseconds();
    current.pause = now - pause_start;
    current.interval = now - origin - totals.elapsed;
    current.pending_finalizers = finalizable_pending();
    current.after = measure();
    totals.elapsed = now - origin;
    totals.total_pause += current.pause;
    totals.longest_pause = MAX(totals.longest_pause, current.pause);
    if (current.generation == GC_MAX_GENERATION)
        totals.last_full = current;
    else
        totals.last_nursery = current;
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
    statistics->heap_limit = policy.limit;
    statistics->nursery_budget = policy.nursery_budget;
    statistics->old_budget = policy.old_budget;
    statistics->now = measure();
    mutex_unlock(&heap.lock);
}
