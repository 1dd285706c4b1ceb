#include "gc/pass.h"

#include "gc/finalizable.h"
#include "gc/handle_table.h"
#include "gc/history.h"
#include "gc/lifetimes.h"
#include "gc/marker.h"
#include "gc/roots.h"
#include "gc/trace.h"

/* What lives only because something else does. */
static void trace_conditional_roots(bool includes_old, bool has_lifetimes)
{
    do
        handles_trace_dependents(includes_old);
    while (has_lifetimes && lifetimes_trace_reached());
}

/* Returns whether any object has been queued for finalization. */
static bool revive_finalizable(bool includes_old, bool has_lifetimes)
{
    handles_clear_dead(GC_HANDLE_WEAK, includes_old);
    bool has_queued = finalizable_queue_dead(includes_old);
    if (has_queued)
        trace_conditional_roots(includes_old, has_lifetimes);
    return has_queued;
}

/* Returns whether any lifetime has ended. */
static bool forget_unreached(bool includes_old, bool has_lifetimes)
{
    handles_clear_dead(GC_HANDLE_WEAK_RESURRECTING, includes_old);
    handles_clear_dead(GC_HANDLE_DEPENDENT, includes_old);
    handles_clear_dead(GC_HANDLE_CONDITIONAL, includes_old);
    return has_lifetimes && lifetimes_end();
}

bool pass_run(const Plan *plan)
{
    bool includes_old = plan->is_full || plan->evacuates;
    sweep_condemn(plan);
    trace_begin(plan);
    roots_pin();
    handles_pin(includes_old);
    bool has_lifetimes = plan->is_full && lifetimes_begin();
    if (has_lifetimes)
        trace_follow_types();

    roots_trace();
    handles_trace_strong(includes_old);
    finalizable_trace_queues(includes_old);
    if (plan->is_full) {
        roots_trace_immortals();
        trace_drain();
    } else {
        trace_drain_with_cards();
    }
    trace_conditional_roots(includes_old, has_lifetimes);
    bool has_queued = revive_finalizable(includes_old, has_lifetimes);
    has_queued |= forget_unreached(includes_old, has_lifetimes);

    trace_end();
    sweep_reclaim(plan);
    handles_forget_old_chunks();
    history_add_pass(plan->team_size);
    return has_queued;
}

/* The roots that a nursery collection passes over. */
static bool mark_from_old_roots(bool has_lifetimes)
{
    handles_pin(true);
    handles_trace_strong(true);
    finalizable_trace_queues(true);
    roots_trace_immortals();
    trace_drain();
    if (marker_is_idle())
        trace_conditional_roots(true, has_lifetimes);
    return marker_is_idle();
}

/* The program may run between the queueing of finalizers and the rest: what they can reach has been given to the
 * marker, and nothing is swept before it has been marked. But not if it could then get at a dead object, through a
 * handle or a lifetime that is yet to be cleared, and find that object's parts finalized. */
static bool revive_for_closing(bool has_lifetimes)
{
    bool has_queued = revive_finalizable(true, has_lifetimes);
    if (!marker_is_idle() && (has_lifetimes || handles_track_unreached())) {
        marker_allow(SIZE_MAX);
        trace_drain();
        trace_conditional_roots(true, has_lifetimes);
    }
    return has_queued;
}

bool pass_close_marking(bool *has_queued)
{
    trace_begin_closing();
    trace_drain();
    if (!marker_is_idle())
        return false;
    bool has_lifetimes = lifetimes_begin();
    if (mark_from_old_roots(has_lifetimes))
        *has_queued |= revive_for_closing(has_lifetimes);
    bool is_complete = marker_is_idle();
    if (is_complete)
        *has_queued |= forget_unreached(true, has_lifetimes);
    else if (has_lifetimes)
        lifetimes_postpone();
    trace_end();
    return is_complete;
}
