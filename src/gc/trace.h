/* gc/trace.h: finding what is alive in the condemned blocks, by copying it or marking it as each block's state says.
 * Private to src/gc. One collection calls trace_begin, pins, traces, and then calls trace_end.
 * Guarantees: tracing a slot twice is harmless; a traced heap slot that is left young has a dirty card; the work list
 * is not the C stack, so the shape of the graph does not matter. During a cycle (gc/cycle.h), the marker is given each
 * unmarked object that a traced slot refers to, and gc/evacuation.h each slot that refers to a candidate; or else
 * the slot's card is left in gc/rescans.h. */
#pragma once

#include "gc/sweep.h"

typedef struct TraceCounts {
    size_t objects_copied;
    size_t bytes_copied;
    size_t bytes_promoted; /* copied to small blocks of the old space */
    size_t bytes_marked;
    size_t survivor_bytes_kept; /* copied out of survivor blocks, so alive at two collections */
    size_t objects_pinned;
    size_t bytes_examined;  /* roots and the card table: work that a smaller nursery would not lessen */
    size_t bytes_scanned;   /* under dirty cards, and in large arrays */
    size_t bytes_rescanned; /* of those, under cards that the collection before found dirty too */
} TraceCounts;

/* Complete after trace_end. */
extern TraceCounts trace_counts;

void trace_begin(const Plan *plan);
void trace_end(void);
/* In place of trace_begin, to close a cycle's marking with nothing condemned: trace_drain then runs the marker, which
 * the caller must hold, and trace_survivor asks about its marks. */
void trace_begin_closing(void);

/* Until trace_end, an object keeps the lifetime of its type. */
void trace_follow_types(void);

/* Keeps an object alive where it is. All pinning comes before anything else is traced. */
void trace_pin(Object *object);

/* These keep what they reach alive, but it has been followed only after trace_drain. */
void trace_root(Object **slot);
/* The same for a root that counts only while something else lives, which a nursery collection cannot tell. So it keeps
 * a condemned object, but nothing from the marker. */
void trace_doubtful_root(Object **slot);
void trace_roots(uint8_t *data, const SlotMap *map, void (*trace)(Object **slot));
void trace_drain(void);
/* Drains too, and also cleans the dirty cards of the old space and traces their slots. A team may share this. */
void trace_drain_with_cards(void);

/* Where the object is now, or null if it has not been reached. Accepts null. */
Object *trace_survivor(Object *object);
