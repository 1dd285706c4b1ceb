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

/* Rows of abi/helpers.def. */
MAY_GC uintptr_t helper_tier_up(uintptr_t counters, uintptr_t unused, Error *err);
MAY_GC Cell *helper_replacement(LoopCounter *loop, uint8_t *frame_pointer);
