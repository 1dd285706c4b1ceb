/* gc/pacer.h: keeping to the pause budget: how much work a pause may take on, how many threads share it, and how fast
 * a cycle has to mark. Private to src/gc. This is the one part of the policy that reads the clock.
 * Threads: the first group is for any thread; the rest need the heap's lock. */
#pragma once

#include "gc/gc.h"

/* Whether full collections are to run as cycles. */
bool pacer_is_concurrent(void);
/* Whether only the program and the heap's limit may bring one about. */
bool pacer_avoids_full(void);
/* Larger arrays of references are born old. */
size_t pacer_largest_young_array(void);
/* In nanoseconds, for each allocation buffer. */
uint64_t pacer_longest_assist(void);
/* By now, for marking to close on time. */
size_t pacer_bytes_to_have_marked(void);

/* How much a pause may mark when it tries to close (in the marker's units), evacuate, and return to the system. */
size_t pacer_closing_work(void);
size_t pacer_evacuation_bytes(void);
size_t pacer_trimmed_bytes(void);
/* A heap of this size or less is collected in one pause. */
size_t pacer_blocking_bytes(void);

/* How long it took to stop the threads and walk their stacks. */
void pacer_note_stop(uint64_t nanoseconds);
/* Times a nursery collection, and returns the size of its team. */
unsigned pacer_begin_nursery(void);
/* After it. Returns how much may be allocated before the next, for that one to fit the budget. `is_futile` says
 * that survivors go on surviving, so that waiting longer would save little. */
size_t pacer_end_nursery(size_t allocated, bool is_futile);

/* Marking is to have covered `expected` bytes by the time that the old space has grown by `runway`, and all `possible`
 * ones when it has grown by twice that. */
void pacer_begin_marking(size_t expected, size_t possible, size_t runway);
/* After each pause of a cycle: the growth since it began. The marking that this calls for is spread over the next
 * `buffers` allocation buffers. */
void pacer_note_growth(size_t growth, size_t buffers);
void pacer_note_buffer(void);
