/* gc/sweep.h: what happens to blocks before and after tracing. Private to src/gc. */
#pragma once

#include "gc/heap.h"

/* What one pass over the heap is to do. */
typedef struct Plan {
    bool is_full;
    bool keeps_survivors_young;
    size_t survivor_room;
    size_t sparse_below;      /* an old block with fewer live bytes is evacuated, */
    size_t evacuation_budget; /* until this many bytes have been chosen */
} Plan;

/* Gives the blocks that are to be collected their states, and the young ones their next ages. */
void sweep_condemn(const Plan *plan);
/* Frees the condemned blocks in which nothing was marked, and indexes the others. */
void sweep_reclaim(const Plan *plan);
