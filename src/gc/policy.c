#include "gc/policy.h"

#include "abi/lifetime.h"
#include "base/options.h"
#include "gc/mutators.h"
#include "gc/trace.h"
#include "os/limits.h"

enum {
    SMALLEST_LIMIT = 4 * MEGABYTE,
    SMALLEST_NURSERY = 4 * MEGABYTE,
    CACHED_NURSERY = 16 * MEGABYTE,
    LARGEST_NURSERY = 64 * MEGABYTE,
    SMALLEST_OLD_GROWTH = 32 * MEGABYTE,
    SMALLEST_PRESSURE_GROWTH = 4 * MEGABYTE,
    PRESSURE_SLACK = 64 * MEGABYTE, /* that may come and go, again and again, without a collection */
    SURVIVOR_SAMPLE = 4 * BLOCK_SIZE,
    AUTOMATIC_EVACUATION = 16 * MEGABYTE,
    TOLERATED_FRAGMENTATION = 4 * MEGABYTE,
    GRACE = MEGABYTE,
    EXAMINED_PER_COPIED = 4, /* copying a byte costs about as much as examining this many */
    BUSY_FRACTION = 32,      /* the nursery grows if a collection's work is more than this part of it, */
    IDLE_FRACTION = 512,     /* and shrinks if it is less than this part */
    IDLE_COLLECTIONS = 16,   /* so many times in a row */
    STRESS_FULL_INTERVAL = 32,
    VERIFIED_STRESS_FULL_INTERVAL = 2,
    STRESS_BYTES_PER_NURSERY_COLLECTION = 4096,
};

Policy policy;

bool policy_choose_limit(size_t configured, size_t *limit, Error *err)
{
    if (configured && configured < SMALLEST_LIMIT)
        return error_set(err, ERR_ARGUMENT, "a heap limit of %zu bytes is too small: the least is 4 MB", configured);
    /* In a container the rest of the process needs room too. */
    size_t available = limits_memory_is_restricted() ? limits_memory() / 4 * 3 : limits_memory();
    *limit = configured ? configured : MAX(available, (size_t)SMALLEST_LIMIT);
    return true;
}

static size_t clamp_nursery(size_t size)
{
    size = MIN(MAX(size, (size_t)SMALLEST_NURSERY), (size_t)LARGEST_NURSERY);
    return MIN(size, policy.limit / 8);
}

void policy_start(size_t limit)
{
    policy = (Policy){.limit = limit, .old_budget = SMALLEST_OLD_GROWTH, .pressure_budget = SMALLEST_PRESSURE_GROWTH};
    policy.old_growth = policy.old_budget;
    policy.nursery_budget = clamp_nursery(0);
    policy.survivor_room = policy.nursery_budget / 2;
}

static size_t used_bytes(void)
{
    return heap.used_blocks << BLOCK_SHIFT;
}

static size_t old_footprint(void)
{
    return (heap.used_blocks - heap.young_blocks) << BLOCK_SHIFT;
}

static size_t live_bytes(void)
{
    return heap.small_bytes[AGE_SURVIVOR] + heap.small_bytes[AGE_OLD] + heap.large_bytes;
}

bool policy_change_limit(size_t limit)
{
    if (limit < policy.limit && limit < used_bytes())
        return false;
    policy.limit = limit;
    policy.nursery_budget = clamp_nursery(policy.nursery_budget);
    return true;
}

bool policy_full_is_near(int percentage)
{
    size_t left = policy.old_budget - MIN(policy.old_budget, old_footprint());
    return left <= policy.old_growth / 100 * (size_t)percentage || policy.pressure > policy.pressure_budget;
}

bool policy_within_budget(size_t size)
{
    size_t idle_buffers = mutators.count * BLOCK_SIZE; /* a thread that allocates little still takes a block */
    return policy.allocated + size <= policy.nursery_budget + policy.extension + idle_buffers;
}

bool policy_within_limit(size_t size)
{
    return used_bytes() + align_up(size, BLOCK_SIZE) <= policy.limit + policy.grace;
}

/* A full collection costs in proportion to what is alive, so a large heap waits for more. */
static int64_t doubled_pressure(size_t least_growth)
{
    int64_t growth = (int64_t)MAX(live_bytes(), least_growth);
    return policy.pressure + MAX(policy.pressure, growth);
}

void policy_note_lower_pressure(void)
{
    int64_t budget = doubled_pressure(PRESSURE_SLACK);
    policy.pressure_budget = MIN(policy.pressure_budget, budget);
}

void policy_note_out_of_memory(void)
{
    if (policy.grace == 0)
        policy.grace = GRACE + (used_bytes() > policy.limit ? used_bytes() - policy.limit : 0);
}

/* Their growth counts as the old space's. It has a limit of its own too, since their addresses are few, and a load
 * context may take three collections to go. */
bool policy_wants_unloading(void)
{
    size_t grown = lifetimes.grown;
    return grown > 0 && !policy.avoids_full &&
           (old_footprint() + grown > policy.old_budget || grown > lifetimes.space.size / 6);
}

GcCollection policy_choose_collection(void)
{
    if (policy.avoids_full)
        return GC_COLLECT_NURSERY;
    if (options.gc_stress && options.verify_heap) /* each collection reads the whole heap anyway */
        return policy.since_full >= VERIFIED_STRESS_FULL_INTERVAL ? GC_COLLECT_ALL : GC_COLLECT_NURSERY;
    if (options.gc_stress) { /* spread so thinly that their cost for each allocation does not grow with the heap */
        size_t interval = STRESS_FULL_INTERVAL + live_bytes() / STRESS_BYTES_PER_NURSERY_COLLECTION;
        return policy.since_full >= interval ? GC_COLLECT_ALL : GC_COLLECT_NURSERY;
    }
    bool is_due =
        old_footprint() > policy.old_budget || policy_wants_unloading() || policy.pressure > policy.pressure_budget;
    return is_due ? GC_COLLECT_ALL : GC_COLLECT_NURSERY;
}

Plan policy_plan(GcCollection collection, bool is_requested)
{
    Plan plan = {
        .is_full = collection >= GC_COLLECT_ALL,
        .keeps_survivors_young = collection == GC_COLLECT_NEW,
        .survivor_room = is_requested ? SIZE_MAX : policy.survivor_room,
        .sparse_below = BLOCK_SIZE / 2,
        .evacuation_budget = AUTOMATIC_EVACUATION,
    };
    if (collection >= GC_COLLECT_COMPACTING || options.gc_stress) {
        plan.sparse_below = options.gc_stress ? SIZE_MAX : (size_t)BLOCK_SIZE / 8 * 7;
        plan.evacuation_budget = SIZE_MAX;
    }
    size_t room = policy.limit - MIN(policy.limit, used_bytes());
    plan.evacuation_budget = MIN(plan.evacuation_budget, MAX(room, policy.limit / 8));
    return plan;
}

bool policy_wants_second_pass(GcCollection collection, bool is_requested)
{
    size_t wasted = used_bytes() - live_bytes();
    if (collection >= GC_COLLECT_COMPACTING)
        return wasted > live_bytes() / 8 + 4 * (size_t)BLOCK_SIZE;
    return is_requested && wasted > live_bytes() + TOLERATED_FRAGMENTATION;
}

static void adapt_nursery(size_t survivors_before)
{
    size_t work = trace_counts.bytes_copied + trace_counts.bytes_examined / EXAMINED_PER_COPIED;
    bool is_idle = work < policy.nursery_budget / IDLE_FRACTION;
    policy.idle_collections = is_idle ? policy.idle_collections + 1 : 0;
    /* A nursery that outgrows the processor's cache slows every allocation, so that takes more persuading. */
    size_t busy_fraction = policy.nursery_budget < CACHED_NURSERY ? BUSY_FRACTION : BUSY_FRACTION / 4;
    if (work > policy.nursery_budget / busy_fraction) {
        policy.nursery_budget = clamp_nursery(policy.nursery_budget * 2);
    } else if (policy.idle_collections >= IDLE_COLLECTIONS) {
        policy.nursery_budget = clamp_nursery(policy.nursery_budget / 2);
        policy.idle_collections = 0;
    }
    /* While survivors go on to survive again, ageing only copies them twice. A sample tells when that ends. */
    bool is_futile = survivors_before >= SURVIVOR_SAMPLE / 2 && trace_counts.survivor_bytes_kept > survivors_before / 2;
    policy.survivor_room = is_futile ? SURVIVOR_SAMPLE : policy.nursery_budget / 2;
}

static void adapt_old_space(void)
{
    size_t growth = MAX(live_bytes(), MAX((size_t)SMALLEST_OLD_GROWTH, policy.nursery_budget));
    policy.old_budget = MAX(live_bytes() + growth, old_footprint() + growth / 4);
    policy.old_growth = policy.old_budget - old_footprint();
    policy.pressure_budget = doubled_pressure(SMALLEST_PRESSURE_GROWTH);
    policy.since_full = 0;
}

/* The free memory that the program is likely to need again before long. */
static size_t memory_to_keep(GcCollection collection, bool is_requested)
{
    if (collection == GC_COLLECT_AGGRESSIVE)
        return 0;
    if (is_requested && collection >= GC_COLLECT_ALL)
        return policy.nursery_budget;
    size_t old_growth = policy.old_budget - MIN(policy.old_budget, old_footprint());
    size_t keep = MAX(policy.nursery_budget, policy.allocated) + policy.nursery_budget + old_growth;
    return MIN(keep, policy.limit - MIN(policy.limit, used_bytes()));
}

void policy_adapt(GcCollection collection, bool is_requested, size_t survivors_before)
{
    policy.since_full++;
    if (collection >= GC_COLLECT_ALL)
        adapt_old_space();
    else if (!is_requested && !options.gc_stress)
        adapt_nursery(survivors_before);
    if (used_bytes() + GRACE <= policy.limit)
        policy.grace = 0;
    heap_trim(memory_to_keep(collection, is_requested));
    policy.allocated = 0;
    policy.extension = 0;
}
