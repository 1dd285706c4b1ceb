/* vm/tiering.h: which tier compiles a method, and when it moves to the next.
 *
 *   first call -> baseline -> (warm) -> baseline that records a profile -> (hot) -> optimized, in the background
 *
 * Before each step an image is asked (vm/saved_code.h). Its provisional code takes the place of the first baseline
 * code. A long loop does not wait for that: it continues in a replacement, compiled on the spot. Guarantees:
 *  - A method's cell only moves to better code, but that provisional code steps aside while a profile is recorded.
 *    Of racing first compilations, the first to finish wins.
 *  - A failed first compilation is tried again at each call. A failed later one leaves the code as it is.
 *  - The helpers keep errno, and never fail.
 * Threads: any that is attached. */
#pragma once

#include "jit/jit.h"
#include "vm/thread.h"

/* In MODE_NATIVE. */
MAY_GC MUST_USE bool tiering_compile_first(Method *method, Error *err);

/* Compiles the best code that is right in any process, for SavedCodeCallbacks.keep alone: nothing will call it. The
 * linkage is in the arena, and is empty on failure. In MODE_NATIVE. */
MAY_GC Linkage tiering_compile_ahead(Arena *scratch, Method *method);

/* Whether this is the optimizer's thread, which must not run a program's initializers. */
bool tiering_is_background_thread(void);

/* The optimizer pins the loader of the method that it compiles. Between these two calls it tries to pin none, so that
 * a collection which the program has asked for can unload all that the program has dropped. In MODE_MANAGED. */
MAY_GC void tiering_release_loaders(Thread *self);
void tiering_resume(void);

/* Rows of abi/helpers.def. */
MAY_GC uintptr_t helper_tier_up(uintptr_t counters, uintptr_t unused, Error *err);
MAY_GC Cell *helper_replacement(LoopCounter *loop, uint8_t *frame_pointer);
