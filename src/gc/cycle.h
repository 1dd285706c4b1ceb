/* gc/cycle.h: a full collection that runs beside the program. Private to src/gc.
 * It begins in a nursery collection, whose old blocks become the snapshot. Whatever joins the old space later counts as
 * marked. The phases are those of `heap.phase`:
 *  - Marking. Each nursery collection gives the marker what the roots, the young objects and the dirty cards refer to.
 *    So once the marker runs out of work within such a pause, it has reached all that the program can, and marking
 *    closes: weak references, finalization and lifetimes are settled as in any full collection.
 *  - Sweeping, a few blocks at a time.
 *  - Evacuating (gc/evacuation.h).
 * gc/background.h says who does the marking and sweeping.
 * Threads: unless it says otherwise, a function needs the heap's lock and a stopped world. */
#pragma once

#include "gc/heap.h"

/* Comes before the nursery collection of the same pause, and ends what is left of the last cycle. */
void cycle_begin(void);

/* After a nursery collection: holds the marker and returns true, if closing is worth a try. `was_idle` is what the
 * marker was before that collection. With `is_overdue` it waits for the marker, and the try will succeed. */
MUST_USE bool cycle_try_closing(bool was_idle, bool is_overdue);
/* Ends the try. */
void cycle_postpone_closing(void);
/* Ends it too, and returns the bytes that the sweep is going to free. */
size_t cycle_close(void);

/* At the end of each pause: goes on to the next phase if this one is done. Under stress it also takes a step. */
void cycle_advance(void);
/* Makes way for a blocking full collection. */
void cycle_abandon(void);

/* These are for a running program, and are no safepoints. Only the second needs the lock: it sweeps so many blocks. */
bool cycle_has_unswept(void);
void cycle_sweep(size_t count);
/* While marking: a new object keeps the lifetime of its type, though it may never be traced. */
void cycle_note_allocation(const Object *object);
