/* gc/old_space.h: allocation in the old space, which fills the runs of free lines that marking has left, and takes
 * fresh blocks when there are none. Private to src/gc; needs the heap's lock, but the members of a team may each use a
 * cursor at once, since a cursor has its blocks to itself. */
#pragma once

#include "gc/heap.h"
#include "gc/team.h"

/* Free memory within one block. */
typedef struct Region {
    uint8_t *next;
    uint8_t *end;
} Region;

typedef struct OldCursor {
    _Alignas(64) Region hole;
    Region overflow;  /* a fresh block for objects of several lines, which would skip too many holes */
    Region unvisited; /* the rest of the block that `hole` lies in */
    struct OldSpace *space;
} OldCursor;

typedef struct OldSpace {
    OldCursor cursors[LARGEST_TEAM];
    BlockList recyclable;
    size_t hole_bytes; /* in those blocks */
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

OldCursor *old_space_cursor(OldSpace *space, unsigned member);
uint8_t *old_cursor_refill(OldCursor *cursor, size_t size);

/* Garbage, or null if no block can be had. For a small object the caller sets the start bit and counts the bytes. */
static inline uint8_t *old_cursor_take(OldCursor *cursor, size_t size)
{
    /* A large object has blocks of its own, even where a hole would hold it. */
    uint8_t *memory = LIKELY(size < LARGE_OBJECT_SIZE) ? region_take(&cursor->hole, size) : NULL;
    return LIKELY(memory) ? memory : old_cursor_refill(cursor, size);
}

/* The same for a small object that never moves, with the bytes counted. */
uint8_t *old_space_allocate_fixed(size_t size);

/* Makes the cursors let go of their blocks, after which every block's `live_bytes` is exactly that of its objects. */
void old_space_close_cursors(void);
/* Also forgets all holes, before the lines are marked anew. */
void old_space_reset(void);
/* Offers a block that has just been marked. */
void old_space_recycle(BlockIndex index);
/* Takes back those with STATE_CANDIDATE. */
void old_space_withdraw_candidates(void);
