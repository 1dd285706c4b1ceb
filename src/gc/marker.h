/* gc/marker.h: marks the snapshot of a cycle (gc/cycle.h), while the program and nursery collections run. Private to
 * src/gc.
 * Invariants:
 *  - It follows only references into the snapshot, whose objects neither move nor go away while it runs.
 *  - It alone writes the snapshot's mark bits, `unmarked_bytes`, and the lines that are not being handed out.
 * Threads: any, and none needs the heap's lock. One at a time holds the marker, and only that one may make it run. */
#pragma once

#include "gc/heap.h"
#include "gc/work_stack.h"

/* Gives it objects of the snapshot to mark, whoever holds it. The second empties the stack. */
void marker_shade(Object *object);
void marker_shade_all(WorkStack *objects);
/* The same for the cards that have been added to gc/rescans.h. */
void marker_announce_rescans(void);

/* Whether it has followed all that it was given. */
bool marker_is_idle(void);
/* In this cycle so far. */
size_t marker_bytes_marked(void);

MUST_USE bool marker_try_hold(void);
/* Waits for the holder, which gives way after its current step. */
void marker_hold(void);
void marker_release(void);

/* Sets how much marker_run may do from now on, over any number of calls. A unit of work is about one small object. */
void marker_allow(size_t work);
void marker_run(void);
/* All of that, unless another thread holds the marker. */
bool marker_try_step(size_t work);
/* Forgets its work and its count. */
void marker_reset(void);
