/* vm/gc_stress.h: which safepoints collect under --gc-stress=sites and --gc-stress=all.
 * A thread's poll limit then rests at POLL_LIMIT_STRESS, so every poll comes here, and the code under test is the same
 * code that runs without stress. A site is a safepoint together with the call that led to its method, so that the
 * stack map of each call is tried too, however often the callee has run before.
 * Guarantees: sites are told apart by identity and never by where they lie, so the choices repeat from run to run.
 * Threads: any, in MODE_MANAGED. Threads share the counts. */
#pragma once

#include "vm/thread.h"

/* Counts a hit, and says whether it is one that collects. `place` tells the safepoints of C code apart. */
bool gc_stress_is_due(Thread *self, const void *place);

/* A safepoint: collects if that is due. */
MAY_GC void gc_stress_poll(Thread *self, const void *place);
