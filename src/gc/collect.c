/* gc/collect.c: the order of a pause, and the ways of asking for one. */
#include "gc/collect.h"

#include <errno.h>

#include "abi/runtime_events.h"
#include "base/options.h"
#include "gc/alerts.h"
#include "gc/background.h"
#include "gc/cycle.h"
#include "gc/history.h"
#include "gc/marker.h"
#include "gc/mutators.h"
#include "gc/pacer.h"
#include "gc/pass.h"
#include "gc/policy.h"
#include "gc/roots.h"
#include "gc/verify.h"
#include "os/clock.h"
#include "os/limits.h"

/* Beyond twice the limit, which leaves room for copies and for gaps between large objects. */
#define RESERVATION_SLACK ((size_t)64 * MEGABYTE)
#define LARGEST_LIMIT ((size_t)1 << 40)

typedef enum Cause { CAUSE_BUDGET, CAUSE_LIMIT, CAUSE_REQUEST } Cause;

static GcCallbacks runtime;
static size_t highest_limit; /* that the reservation allows */
static size_t largest_heap = LARGEST_LIMIT;

void gc_limit_range(size_t bytes)
{
    if (bytes)
        largest_heap = MIN(MAX(bytes, RESERVATION_SLACK), LARGEST_LIMIT);
}

bool gc_start(const GcCallbacks *callbacks, size_t heap_limit, Error *err)
{
    size_t limit = 0;
    if (!policy_choose_limit(heap_limit, &limit, err))
        return false;
    highest_limit = MIN(MAX(limit, limits_physical_memory()), largest_heap);
    while (!heap_start(2 * highest_limit + RESERVATION_SLACK, err)) { /* the process may be short of addresses */
        if (highest_limit < RESERVATION_SLACK)
            return false;
        error_clear(err);
        highest_limit /= 2;
    }
    runtime = *callbacks;
    policy_start(MIN(limit, highest_limit));
    statistics_start();
    return true;
}

static bool run_collection(GcCollection collection, Cause cause)
{
    bool is_requested = cause == CAUSE_REQUEST;
    size_t survivors_before = heap.small_bytes[AGE_SURVIVOR];
    Plan plan = policy_plan(collection, is_requested);
    bool has_queued = pass_run(&plan);
    if (plan.is_full && policy_wants_second_pass(collection, is_requested)) {
        plan = policy_plan(GC_COLLECT_COMPACTING, true);
        plan.keeps_survivors_young = true; /* the two passes count as one collection */
        has_queued |= pass_run(&plan);
    }
    policy_adapt(collection, is_requested, survivors_before);
    return has_queued;
}

/* A nursery collection that the program did not ask for counts as generation 0, as most do on the stock runtime. */
static int generation_of(GcCollection collection, Cause cause)
{
    if (collection >= GC_COLLECT_ALL)
        return GC_MAX_GENERATION;
    return collection != GC_COLLECT_NEW && cause == CAUSE_REQUEST ? 1 : 0;
}

static void prepare_cycle(GcCollection collection)
{
    if (collection >= GC_COLLECT_ALL) {
        if (heap.phase == PHASE_MARKING)
            RUNTIME_EVENT(cycle_advanced, CYCLE_ABANDONED);
        cycle_abandon();
    } else if (collection == GC_COLLECT_CONCURRENT && heap.phase != PHASE_MARKING) {
        cycle_begin();
        history_begin_cycle();
        RUNTIME_EVENT(cycle_advanced, CYCLE_BEGUN);
    }
}

/* What a pause has brought about. */
typedef struct Outcome {
    bool has_queued; /* work for the finalizer's thread */
    bool has_closed_cycle;
} Outcome;

static void try_closing(bool marker_was_idle, Outcome *outcome)
{
    if (!cycle_try_closing(marker_was_idle, policy_cycle_is_overdue()))
        return;
    outcome->has_closed_cycle = pass_close_marking(&outcome->has_queued);
    if (outcome->has_closed_cycle)
        history_close_cycle(cycle_close());
    else
        cycle_postpone_closing();
}

static Outcome collect_locked(GcCollection collection, Cause cause)
{
    prepare_cycle(collection);
    bool is_closing_near = heap.phase == PHASE_MARKING && collection != GC_COLLECT_CONCURRENT && marker_is_idle();
    history_begin(generation_of(collection, cause), cause == CAUSE_REQUEST);
    RUNTIME_EVENT(collection_started, generation_of(collection, cause), cause == CAUSE_REQUEST);
    Outcome outcome = {.has_queued = run_collection(collection, cause)};
    history_end();
    cycle_advance();
    if (heap.phase == PHASE_MARKING)
        try_closing(is_closing_near, &outcome);
    alerts_note_collection(collection >= GC_COLLECT_ALL || outcome.has_closed_cycle);
    return outcome;
}

static bool collect_stopped_world(GcCollection collection, Cause cause, uint64_t started)
{
    roots_gather(&runtime);
    mutex_lock(&heap.lock);
    pacer_note_stop(clock_nanoseconds() - started);
    mutators_retire_all_buffers();
    if (cause == CAUSE_BUDGET)
        collection = policy_choose_collection();
    if (options.verify_heap)
        verify_heap(&runtime, "before");
    history_begin_pause(started);
    Outcome outcome = collect_locked(collection, cause);
    history_end_pause();
    if (options.verify_heap)
        verify_heap(&runtime, "after");
    mutex_unlock(&heap.lock);
    RUNTIME_EVENT(collection_ended, collection >= GC_COLLECT_ALL);
    if (outcome.has_closed_cycle)
        RUNTIME_EVENT(cycle_advanced, CYCLE_CLOSED);
    return outcome.has_queued;
}

static void collect(Mutator *self, GcCollection collection, Cause cause, uint64_t seen)
{
    int saved_errno = errno;
    uint64_t started = clock_nanoseconds();
    bool has_queued = false;
    Activity outer = self->activity;
    self->activity = ACTIVITY_COLLECTING;
    RUNTIME_EVENT(pause_advanced, PAUSE_STOPPING);
    runtime.stop_world(self);
    RUNTIME_EVENT(pause_advanced, PAUSE_STOPPED);
    if (cause != CAUSE_BUDGET || gc_collection_count(0) == seen)
        has_queued = collect_stopped_world(collection, cause, started);
    RUNTIME_EVENT(pause_advanced, PAUSE_RESTARTING);
    runtime.restart_world(self);
    background_resume();
    self->activity = outer;
    RUNTIME_EVENT(pause_advanced, PAUSE_RESTARTED);
    if (has_queued)
        runtime.wake_finalizer();
    errno = saved_errno;
}

void collect_as_due(Mutator *self, uint64_t seen)
{
    collect(self, GC_COLLECT_NURSERY, CAUSE_BUDGET, seen);
}

void collect_for_room(Mutator *self, GcCollection collection)
{
    collect(self, collection, CAUSE_LIMIT, 0);
}

void gc_collect(Mutator *self, GcCollection collection)
{
    collect(self, collection, CAUSE_REQUEST, 0);
}

void gc_collect_for_stress(Mutator *self)
{
    if (policy.extension == 0)
        collect_as_due(self, gc_collection_count(0));
}

void collect_before_allocation(Mutator *self, const void *place)
{
    if (runtime.is_stress_due(self, place))
        gc_collect_for_stress(self);
}

void gc_add_pressure(Mutator *self, int64_t bytes)
{
    const int64_t most = (int64_t)LARGEST_LIMIT; /* keeps the sums from overflowing */
    mutex_lock(&heap.lock);
    policy.pressure += MIN(MAX(bytes, -policy.pressure), most - policy.pressure);
    if (bytes < 0)
        policy_note_lower_pressure();
    bool is_due = policy_wants_pause();
    uint64_t seen = gc_collection_count(0);
    mutex_unlock(&heap.lock);
    if (is_due && bytes > 0)
        collect_as_due(self, seen);
}

bool gc_change_limit(size_t heap_limit)
{
    size_t limit = 0;
    Error ignored;
    if (!policy_choose_limit(heap_limit, &limit, &ignored))
        return false;
    mutex_lock(&heap.lock);
    bool fits = policy_change_limit(MIN(limit, highest_limit));
    mutex_unlock(&heap.lock);
    return fits;
}

void gc_make_room_for_lifetime(Mutator *self)
{
    mutex_lock(&heap.lock);
    bool is_due = policy_wants_pause() && policy.extension == 0;
    uint64_t seen = gc_collection_count(0);
    mutex_unlock(&heap.lock);
    if (is_due)
        collect_as_due(self, seen);
}

bool gc_postpone_collections(Mutator *self, size_t bytes)
{
    if (bytes > policy.limit)
        return false;
    collect_for_room(self, GC_COLLECT_ALL);
    size_t footprint = 2 * bytes; /* at worst, objects fill half of each block */
    mutex_lock(&heap.lock);
    bool fits = policy_within_limit(footprint);
    if (fits)
        policy.extension = footprint;
    mutex_unlock(&heap.lock);
    return fits;
}
