/* gc/old_space.h: allocation in the old space, which fills the runs of free lines that marking has left, and takes
 * fresh blocks when there are none. Private to src/gc; needs the heap's lock. */
#pragma once

#include "gc/heap.h"

/* Free memory within one block. */
typedef struct Region {
    uint8_t *next;
    uint8_t *end;
} Region;

typedef struct OldSpace {
    Region hole;
    Region overflow;  /* a fresh block for objects of several lines, which would skip too many holes */
    Region unvisited; /* the rest of the block that `hole` lies in */
    BlockList recyclable;
    bool is_fixed;
} OldSpace;

extern OldSpace movable_space;
extern OldSpace fixed_space;

/* Null if the region has no room. */
static inline uint8_t *region_take(Region *region, size_t size)
{
    uint8_t *memory = region->next;
    if (size > (size_t)(region->end - memory))
        return NULL;
    region->next = memory + size;
    return memory;
}

static inline uint8_t *old_space_record(uint8_t *memory, size_t size)
{
    bit_set(heap.starts, memory);
    heap.small_bytes[AGE_OLD] += size;
    return memory;
}

uint8_t *old_space_refill(OldSpace *space, size_t size);

/* Garbage with its start bit set, or null if no block can be had. */
static inline uint8_t *old_space_allocate(OldSpace *space, size_t size)
{
    uint8_t *memory = region_take(&space->hole, size);
    return LIKELY(memory) ? old_space_record(memory, size) : old_space_refill(space, size);
}

/* Forgets all holes, before the lines are marked anew. */
void old_space_reset(OldSpace *space);
/* Offers a block that has just been marked. */
void old_space_recycle(BlockIndex index);
