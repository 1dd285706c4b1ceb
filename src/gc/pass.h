/* gc/pass.h: the order in which roots, weak references, finalization and lifetimes are dealt with. Private to src/gc;
 * needs a stopped world, its roots gathered, and the heap's lock. */
#pragma once

#include "gc/sweep.h"

/* Collects the blocks that the plan condemns. Returns whether it has made work for the finalizer's thread. */
bool pass_run(const Plan *plan);

/* Follows a nursery collection, with the marker held. Returns whether marking is complete and all has been settled. If
 * the marker's allowance runs out first, a later pause has to call it again. Either way it may set `has_queued`. */
MUST_USE bool pass_close_marking(bool *has_queued);
