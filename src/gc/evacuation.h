/* gc/evacuation.h: emptying the sparse blocks of the old space a few at a time. Private to src/gc.
 * A cycle (gc/cycle.h) begins by choosing candidates, in small groups. The marker and nursery collections note the
 * cards that refer into each group, and after the sweep each nursery collection condemns some groups as well.
 * Invariant: once marking has closed, a slot outside a group that refers into it is a root, or is in a young object, or
 * lies on a card that is dirty or has been noted. A group with too many cards to note is left where it is.
 * Threads: evacuation_remember is for any that traces or marks; the rest need a stopped world and the heap's lock. */
#pragma once

#include "gc/heap.h"

/* Chooses blocks with fewer live bytes than `sparse_below`, until they hold `most_bytes`. It spares the holes that the
 * next `spared_bytes` of promoted objects will go to. */
void evacuation_choose(size_t sparse_below, size_t most_bytes, size_t spared_bytes);
/* `target` lies in a candidate. */
void evacuation_remember(Object *const *slot, const Object *target);

bool evacuation_is_done(void);
/* Adds the blocks of the next groups to `condemned`, and dirties their cards: one group, and more while the work comes
 * to less than copying `allowance` bytes. */
void evacuation_condemn(size_t allowance, BlockList *condemned);
/* Leaves the remaining candidates where they are. */
void evacuation_cancel(void);
