/* gc/verify.h: checks the invariants of heap.h, old_space.h and handle_table.h, and every root. Private to src/gc.
 * It reads the collector's tables but calls none of its code: it finds the objects and their slots for itself. */
#pragma once

#include "gc/gc.h"

/* Needs the world stopped, its roots gathered, the buffers retired and the heap's lock. On the first fault it prints
 * what it has found, with `moment` ("before" or "after"), and aborts. That path takes no lock and allocates nothing. */
void verify_heap(const GcCallbacks *runtime, const char *moment);
