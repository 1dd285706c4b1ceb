/* When to collect. A collection can only show a hole after a hazard: a pointer made, or a callback handed out. So each
 * hazard starts a new round, in which a place collects at its first 8 visits, then the 16th, 32nd.... Hazards are
 * thinned out in the same way, by their own visits. A place is a return address with its two callers, so that a helper
 * which many tests share counts anew for each. */
#include "check/hooks.h"

#include <errno.h>

#include "base/map.h"
#include "gc/watch.h"
#include "os/clock.h"
#include "vm/finalizer.h"
#include "vm/stack_walk.h"

enum {
    PLACE_COUNT = 1 << 16,
    FRAMES_IN_A_PLACE = 3,
    EAGER_VISITS = 8,
    COLLECTIONS_AFTER_CALLS = 8, /* in each round; they are for what another thread does with a pointer */
    /* Collections may take this long, and then so many times as long as the program. */
    FREE_SECONDS = 10,
    SLOWDOWN = 4,
};

typedef struct Place {
    _Atomic uint64_t key;
    _Atomic uint64_t visits;
} Place;

static Place places[PLACE_COUNT];
static _Atomic uint64_t round_number; /* 0 until the first hazard */
static _Atomic int calls_left;
static _Atomic uint64_t first_collection;
static _Atomic uint64_t nanoseconds_spent;

/* Races and collisions only shift a collection. */
static bool visit(uint64_t key)
{
    StackWalk walk = stack_walk_open(thread_self());
    for (int frame = 0; frame < FRAMES_IN_A_PLACE && stack_walk_next(&walk); frame++)
        key = hash_combine(key, (uintptr_t)walk.pc);
    Place *place = &places[key % PLACE_COUNT];
    bool is_known = atomic_load_explicit(&place->key, memory_order_relaxed) == key;
    uint64_t earlier = is_known ? atomic_load_explicit(&place->visits, memory_order_relaxed) : 0;
    atomic_store_explicit(&place->key, key, memory_order_relaxed);
    atomic_store_explicit(&place->visits, earlier + 1, memory_order_relaxed);
    return earlier < EAGER_VISITS || (earlier & (earlier + 1)) == 0;
}

static bool can_afford_collection(uint64_t now)
{
    uint64_t never = 0;
    atomic_compare_exchange_strong(&first_collection, &never, now);
    uint64_t elapsed = now - MIN(now, first_collection);
    return nanoseconds_spent < FREE_SECONDS * UINT64_C(1000000000) + elapsed / (SLOWDOWN + 1) * SLOWDOWN;
}

static MAY_GC bool collect_if_due(void)
{
    Thread *self = thread_self();
    if (!visit(round_number + 1) || finalizer_is(self))
        return false;
    uint64_t started = clock_nanoseconds();
    if (!can_afford_collection(started))
        return false;
    int saved_errno = errno;
    gc_collect_watched(&self->mutator);
    finalizer_give_way(self);
    errno = saved_errno;
    nanoseconds_spent += clock_nanoseconds() - started;
    return true;
}

void schedule_note_hazard(void)
{
    if (!visit(0))
        return;
    round_number++;
    calls_left = COLLECTIONS_AFTER_CALLS;
}

void schedule_after_call(void)
{
    if (calls_left > 0 && collect_if_due())
        calls_left--;
}

void schedule_after_hazard(void)
{
    if (round_number)
        collect_if_due();
}

void schedule_collection(void)
{
    collect_if_due();
}
