/* gc/statistics.h: what the collector has done so far. Sizes are in bytes and times in nanoseconds.
 * Threads: any, in either mode. */
#pragma once

#include "gc/gc.h"

typedef struct GcSizes {
    size_t generations[GC_MAX_GENERATION + 1]; /* objects that are not yet known to be dead, large ones apart */
    size_t large;
    size_t fragmented; /* free space in blocks that are in use */
    size_t committed;
} GcSizes;

/* One collection. A cycle gets its index when it begins, and counts for generations 1 and 2 once its marking has
 * closed. */
typedef struct GcRecord {
    uint64_t index; /* counts from 1; 0 if there has been no such collection */
    int generation;
    uint64_t pause;
    uint64_t closing_pause; /* of a cycle, whose `pause` is the one in which it began */
    uint64_t interval;      /* from the end of the collection before to the end of this one */
    size_t survived;
    size_t pinned_objects;
    size_t pending_finalizers;
    GcSizes before;
    GcSizes after;
} GcRecord;

typedef struct GcStatistics {
    uint64_t collections[GC_MAX_GENERATION + 1]; /* of this generation or an older one, so the first counts all */
    uint64_t requested_collections;              /* calls of gc_collect */
    uint64_t cycles;                             /* full collections that were concurrent */
    uint64_t shared_collections;                 /* nursery collections that had a team */
    uint64_t background_time;                    /* that the cycles' own thread has worked */
    uint64_t assist_time;                        /* that other threads have marked, or waited for the marker */
    uint64_t total_pause;
    uint64_t longest_pause;
    uint64_t elapsed; /* from gc_start to the end of the last collection */
    uint64_t objects_moved;
    uint64_t bytes_moved;
    uint64_t bytes_allocated;
    size_t heap_limit;
    size_t nursery_budget;
    size_t old_budget;
    GcSizes now;
    GcRecord last_nursery;
    GcRecord last_full; /* in one pause */
    GcRecord last_cycle;
    GcRecord last; /* of the three, the one that ended last */
} GcStatistics;

void gc_statistics(GcStatistics *statistics);

uint64_t gc_collection_count(int generation);
/* Exact, and only for the calling thread. */
uint64_t gc_bytes_allocated_by(Mutator *self);

static inline size_t gc_sizes_total(const GcSizes *sizes)
{
    return sizes->generations[0] + sizes->generations[1] + sizes->generations[2] + sizes->large;
}
