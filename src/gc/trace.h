/* gc/trace.h: finding what is alive in the condemned blocks, by copying it or marking it as each block's state says.
 * Private to src/gc. One collection calls trace_begin, pins, traces, and then calls trace_end.
 * Guarantees: tracing a slot twice is harmless; a traced heap slot that is left young has a dirty card; the work list
 * is not the C stack, so the shape of the graph does not matter. */
#pragma once

#include "gc/heap.h"

typedef struct TraceCounts {
    size_t objects_copied;
    size_t bytes_copied;
    size_t bytes_marked;
    size_t survivor_bytes_kept; /* copied out of survivor blocks, so alive at two collections */
    size_t objects_pinned;
    size_t bytes_examined; /* roots and cards: work that does not show as survival */
} TraceCounts;

extern TraceCounts trace_counts;

/* Once `survivor_room` bytes have been copied to survivor blocks, the rest is promoted. */
void trace_begin(size_t survivor_room);
void trace_end(void);

/* Until trace_end, an object keeps the lifetime of its type. */
void trace_follow_types(void);

/* Keeps an object alive where it is. All pinning comes before anything else is traced. */
void trace_pin(Object *object);

/* These keep what they reach alive, but it has been followed only after trace_drain. */
void trace_root(Object **slot);
void trace_roots(uint8_t *data, const SlotMap *map);
/* Cleans the dirty cards of the old space and traces their slots. */
void trace_cards(void);
void trace_drain(void);

/* Where the object is now, or null if it has not been reached. Accepts null. */
Object *trace_survivor(Object *object);

/* Traces those slots of an object that lie in [from, to). */
void trace_part(Object *object, const uint8_t *from, const uint8_t *to);
