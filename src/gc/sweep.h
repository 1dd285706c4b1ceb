/* gc/sweep.h: what happens to blocks before and after tracing. Private to src/gc. */
#pragma once

#include "gc/heap.h"

/* What one pass over the heap is to do. */
typedef struct Plan {
    bool is_full;
    bool keeps_survivors_young;
    bool copies_depth_first; /* which keeps a structure together, but waits for each cache miss */
    bool evacuates;          /* if it is not full: takes on candidates too */
    unsigned team_size;
    size_t survivor_room;     /* once this much has been copied to survivor blocks, the rest is promoted */
    size_t sparse_below;      /* if it is full: an old block with fewer live bytes is evacuated */
    size_t evacuation_budget; /* in bytes of objects */
} Plan;

/* Gives the blocks that are to be collected their states, and the young ones their next ages. */
void sweep_condemn(const Plan *plan);
/* Frees the condemned blocks in which nothing was marked, and indexes the others. */
void sweep_reclaim(const Plan *plan);

/* The same for a block of the snapshot, once marking has closed. */
void sweep_snapshot_block(BlockIndex index);
