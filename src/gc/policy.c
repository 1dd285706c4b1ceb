#include "gc/policy.h"

#include "abi/lifetime.h"
#include "base/options.h"
#include "gc/background.h"
#include "gc/evacuation.h"
#include "gc/marker.h"
#include "gc/mutators.h"
#include "gc/old_space.h"
#include "gc/pacer.h"
#include "gc/trace.h"
#include "os/limits.h"

enum {
    SMALLEST_LIMIT = 4 * MEGABYTE,
    SMALLEST_NURSERY = 4 * MEGABYTE,
    CACHED_NURSERY = 16 * MEGABYTE,
    LARGEST_NURSERY = 64 * MEGABYTE,
    SMALLEST_OLD_GROWTH = 32 * MEGABYTE,
    DOUBLING_OLD_SPACE = 256 * MEGABYTE, /* what is alive beyond this lets the old space grow by less */
    SMALLEST_PRESSURE_GROWTH = 4 * MEGABYTE,
    PRESSURE_SLACK = 64 * MEGABYTE, /* that may come and go, again and again, without a collection */
    SURVIVOR_SAMPLE = 4 * BLOCK_SIZE,
    AUTOMATIC_EVACUATION = 16 * MEGABYTE,
    TOLERATED_FRAGMENTATION = 4 * MEGABYTE,
    PREPARED_MARGIN = 8 * MEGABYTE,
    GRACE = MEGABYTE,
    EXAMINED_PER_COPIED = 4, /* copying a byte costs about as much as examining this many */
    BUSY_FRACTION = 32,      /* the nursery grows if a collection's work is more than this part of it, */
    IDLE_FRACTION = 512,     /* and shrinks if it is less than this part */
    IDLE_COLLECTIONS = 16,   /* so many times in a row */
    STRESS_FULL_INTERVAL = 32,
    VERIFIED_STRESS_FULL_INTERVAL = 2,
    VERIFIED_STRESS_CYCLE_INTERVAL = 8, /* in full collections */
    STRESS_CYCLE_INTERVAL = 2,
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
    policy.runway = policy.old_growth / 4;
    policy.nursery_wanted = clamp_nursery(0);
    policy.nursery_budget = policy.nursery_wanted;
    policy.survivor_room = policy.nursery_budget / 2;
}

static size_t used_bytes(void)
{
    return heap.used_blocks << BLOCK_SHIFT;
}

/* Without the holes that are going to be filled. */
static size_t old_footprint(void)
{
    return ((heap.used_blocks - heap.young_blocks) << BLOCK_SHIFT) - movable_space.hole_bytes;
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
    policy.nursery_wanted = clamp_nursery(policy.nursery_wanted);
    policy.nursery_budget = MIN(policy.nursery_budget, policy.nursery_wanted);
    return true;
}

/* The size of the old space at which a full collection begins. A cycle that is still evacuating gets some more time. */
static size_t old_trigger(void)
{
    size_t runway = heap.phase == PHASE_EVACUATING ? policy.runway / 2 : policy.runway;
    return policy.old_budget - (pacer_is_concurrent() ? runway : 0);
}

bool policy_full_is_near(int percentage)
{
    if (heap.phase == PHASE_SWEEPING)
        return false;
    size_t left = old_trigger() - MIN(old_trigger(), old_footprint());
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
static bool wants_unloading(void)
{
    size_t grown = lifetimes.grown;
    bool is_large = heap.phase != PHASE_SWEEPING && old_footprint() + grown > old_trigger();
    return grown > 0 && (is_large || grown > lifetimes.space.size / 6);
}

static bool is_under_pressure(void)
{
    return policy.pressure > policy.pressure_budget;
}

static size_t growth_in_cycle(void)
{
    return old_footprint() - MIN(old_footprint(), policy.cycle_start);
}

bool policy_cycle_is_overdue(void)
{
    if (options.gc_stress)
        return false;
    return growth_in_cycle() > 3 * policy.runway + policy.old_growth || is_under_pressure() ||
           lifetimes.grown > lifetimes.space.size / 4;
}

bool policy_wants_pause(void)
{
    if (heap.phase == PHASE_MARKING)
        return marker_is_idle() || policy_cycle_is_overdue();
    return !pacer_avoids_full() && (wants_unloading() || is_under_pressure());
}

/* With the verifier each collection reads the whole heap anyway. Without it, full ones are spread so thinly that their
 * cost for each allocation does not grow with the heap. */
static GcCollection choose_under_stress(void)
{
    size_t interval = options.verify_heap ? VERIFIED_STRESS_FULL_INTERVAL
                                          : STRESS_FULL_INTERVAL + live_bytes() / STRESS_BYTES_PER_NURSERY_COLLECTION;
    if (policy.since_full < interval || heap.phase != PHASE_IDLE)
        return GC_COLLECT_NURSERY;
    unsigned turns = options.verify_heap ? VERIFIED_STRESS_CYCLE_INTERVAL : STRESS_CYCLE_INTERVAL;
    return ++policy.stress_turn % turns == 0 && pacer_is_concurrent() ? GC_COLLECT_CONCURRENT : GC_COLLECT_ALL;
}

GcCollection policy_choose_collection(void)
{
    if (pacer_avoids_full() || heap.phase == PHASE_MARKING)
        return GC_COLLECT_NURSERY;
    if (options.gc_stress)
        return choose_under_stress();
    bool has_grown = heap.phase != PHASE_SWEEPING && old_footprint() > old_trigger();
    if (!has_grown && !wants_unloading() && !is_under_pressure())
        return GC_COLLECT_NURSERY;
    return pacer_is_concurrent() && live_bytes() > pacer_blocking_bytes() ? GC_COLLECT_CONCURRENT : GC_COLLECT_ALL;
}

static size_t evacuation_room(void)
{
    size_t room = policy.limit - MIN(policy.limit, used_bytes());
    return MAX(room, policy.limit / 8);
}

static Plan plan_nursery(Plan plan)
{
    plan.team_size = pacer_begin_nursery();
    plan.copies_depth_first = policy.allocated <= CACHED_NURSERY / 2;
    plan.evacuates = heap.phase == PHASE_EVACUATING;
    plan.evacuation_budget = options.gc_stress ? live_bytes() / 4 : pacer_evacuation_bytes();
    return plan;
}

Plan policy_plan(GcCollection collection, bool is_requested)
{
    Plan plan = {
        .is_full = collection >= GC_COLLECT_ALL,
        .keeps_survivors_young = collection == GC_COLLECT_NEW,
        .team_size = 1,
        .survivor_room = is_requested ? SIZE_MAX : policy.survivor_room,
        .sparse_below = BLOCK_SIZE / 2,
        .evacuation_budget = AUTOMATIC_EVACUATION,
    };
    if (!plan.is_full)
        return plan_nursery(plan);
    if (collection >= GC_COLLECT_COMPACTING || options.gc_stress) {
        plan.sparse_below = options.gc_stress ? SIZE_MAX : (size_t)BLOCK_SIZE / 8 * 7;
        plan.evacuation_budget = SIZE_MAX;
    }
    plan.evacuation_budget = MIN(plan.evacuation_budget, evacuation_room());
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
    size_t examined = trace_counts.bytes_examined + trace_counts.bytes_scanned;
    size_t work = trace_counts.bytes_copied + examined / EXAMINED_PER_COPIED;
    bool is_idle = work < policy.nursery_budget / IDLE_FRACTION;
    policy.idle_collections = is_idle ? policy.idle_collections + 1 : 0;
    /* A nursery that outgrows the processor's cache slows every allocation, so that takes more persuading. */
    size_t busy_fraction = policy.nursery_budget < CACHED_NURSERY ? BUSY_FRACTION : BUSY_FRACTION / 4;
    if (work > policy.nursery_budget / busy_fraction) {
        policy.nursery_wanted = MAX(policy.nursery_wanted, clamp_nursery(policy.nursery_budget * 2));
    } else if (policy.idle_collections >= IDLE_COLLECTIONS) {
        policy.nursery_wanted = clamp_nursery(policy.nursery_budget / 2);
        policy.idle_collections = 0;
    }
    /* While survivors go on to survive again, ageing only copies them twice. A sample tells when that ends. */
    bool is_futile = survivors_before >= BLOCK_SIZE / 2 && trace_counts.survivor_bytes_kept > survivors_before / 2;
    size_t paced = pacer_end_nursery(MAX(policy.allocated, policy.nursery_budget), is_futile);
    policy.nursery_budget = MIN(policy.nursery_wanted, paced);
    size_t sample = MIN(policy.nursery_budget / 16, (size_t)SURVIVOR_SAMPLE);
    policy.survivor_room = is_futile ? sample : policy.nursery_budget / 2;
}

/* Near the limit there is less to grow into, and a cycle that came too late would end in a blocking collection. */
static void adapt_old_space(size_t live)
{
    size_t growth = live - (live - MIN(live, (size_t)DOUBLING_OLD_SPACE)) / 3;
    growth = MAX(growth, MAX((size_t)SMALLEST_OLD_GROWTH, policy.nursery_budget));
    size_t room = policy.limit - MIN(policy.limit, old_footprint() + 2 * policy.nursery_budget);
    growth = MIN(growth, MAX(room / 4 * 3, growth / 8));
    policy.old_live = live;
    policy.old_budget = MAX(live + growth, old_footprint() + growth / 2);
    policy.old_growth = policy.old_budget - old_footprint();
    size_t expected = policy.cycle_growth ? policy.cycle_growth + policy.cycle_growth / 4 : SIZE_MAX;
    policy.runway = MIN(MAX(expected, policy.old_growth / 8), policy.old_growth / 3 * 2);
    policy.since_full = 0;
}

void policy_begin_cycle(size_t snapshot_bytes)
{
    size_t most = MIN(MAX(snapshot_bytes / 16, (size_t)AUTOMATIC_EVACUATION), evacuation_room());
    if (options.gc_stress)
        evacuation_choose(SIZE_MAX, SIZE_MAX, policy.stress_turn / VERIFIED_STRESS_CYCLE_INTERVAL % 2 * BLOCK_SIZE);
    else
        evacuation_choose(BLOCK_SIZE / 2, most, policy.runway);
    policy.cycle_start = old_footprint();
    policy.pressure_budget = doubled_pressure(SMALLEST_PRESSURE_GROWTH);
    pacer_begin_marking(policy.old_live + policy.old_live / 8, snapshot_bytes, policy.runway);
}

void policy_close_cycle(size_t marked_bytes)
{
    policy.old_live = marked_bytes;
    policy.cycle_growth = growth_in_cycle() + 1;
    policy.pressure_budget = doubled_pressure(SMALLEST_PRESSURE_GROWTH);
}

void policy_finish_cycle(void)
{
    adapt_old_space(policy.old_live);
}

/* The free memory that the program is likely to need again before long. */
static size_t memory_to_keep(GcCollection collection, bool is_requested)
{
    if (collection == GC_COLLECT_AGGRESSIVE)
        return 0;
    if (is_requested && collection >= GC_COLLECT_ALL)
        return policy.nursery_budget;
    size_t old_growth = policy.old_budget - MIN(policy.old_budget, old_footprint());
    size_t keep =
        MAX(policy.nursery_budget, policy.allocated) + policy.nursery_budget + MAX(old_growth, (size_t)PREPARED_MARGIN);
    return MIN(keep, policy.limit - MIN(policy.limit, used_bytes()));
}

/* For a heap that is growing: the next nursery, what survives it, and a margin. */
static void prepare_memory(void)
{
    size_t urgent = policy.nursery_budget + trace_counts.bytes_copied + trace_counts.bytes_copied / 2;
    size_t margin = MIN(4 * trace_counts.bytes_promoted, (size_t)PREPARED_MARGIN);
    bool is_worthwhile = old_footprint() >= SMALLEST_OLD_GROWTH && urgent <= CACHED_NURSERY;
    if (is_worthwhile && policy_within_limit(urgent + margin))
        background_prepare_memory(urgent + margin, urgent);
}

void policy_adapt(GcCollection collection, bool is_requested, size_t survivors_before)
{
    policy.since_full++;
    if (collection >= GC_COLLECT_ALL) {
        adapt_old_space(live_bytes());
        policy.pressure_budget = doubled_pressure(SMALLEST_PRESSURE_GROWTH);
    } else if (!is_requested && !options.gc_stress) {
        adapt_nursery(survivors_before);
        prepare_memory();
    }
    if (heap.phase == PHASE_MARKING)
        pacer_note_growth(growth_in_cycle(), policy.nursery_budget >> BLOCK_SHIFT);
    if (used_bytes() + GRACE <= policy.limit)
        policy.grace = 0;
    if (heap.phase != PHASE_SWEEPING) /* when the next budget is not known yet */
        heap_trim(memory_to_keep(collection, is_requested),
                  collection >= GC_COLLECT_ALL ? SIZE_MAX : pacer_trimmed_bytes());
    policy.allocated = 0;
    policy.extension = 0;
}
