#include "gc/old_space.h"

#include <string.h>

/* Scattering new objects over fewer free lines than this costs more locality than the memory is worth. */
enum { FEWEST_USEFUL_LINES = LINES_PER_BLOCK / 16 };

OldSpace movable_space;
OldSpace fixed_space = {.is_fixed = true};

static void close_region(Region *region)
{
    if (region->next != region->end)
        heap.blocks[block_of(region->next)].live_bytes -= (size_t)(region->end - region->next);
    *region = (Region){0};
}

static void open_region(Region *region, uint8_t *start, uint8_t *end)
{
    close_region(region);
    heap.blocks[block_of(start)].live_bytes += (size_t)(end - start);
    *region = (Region){start, end};
}

static bool open_fresh_block(const OldSpace *space, Region *region)
{
    BlockIndex index = heap_acquire_small(AGE_OLD);
    if (index == NO_BLOCK)
        return false;
    heap.blocks[index].is_fixed = space->is_fixed;
    open_region(region, block_start(index), block_start(index + 1));
    return true;
}

/* Moves the start of `unvisited` to the first line whose mark is `mark`, or to its end. */
static uint8_t *skip_to_line(Region *unvisited, int mark)
{
    const uint8_t *first = heap.lines + (heap_offset(unvisited->next) >> LINE_SHIFT);
    const uint8_t *found = memchr(first, mark, (size_t)(unvisited->end - unvisited->next) >> LINE_SHIFT);
    unvisited->next = found ? unvisited->next + ((size_t)(found - first) << LINE_SHIFT) : unvisited->end;
    return unvisited->next;
}

static bool open_next_hole(OldSpace *space)
{
    for (;;) {
        if (space->unvisited.next == space->unvisited.end) {
            if (space->recyclable.count == 0)
                return open_fresh_block(space, &space->hole);
            BlockIndex index = VECTOR_POP(&space->recyclable);
            space->unvisited = (Region){block_start(index), block_start(index + 1)};
        }
        uint8_t *start = skip_to_line(&space->unvisited, 0);
        uint8_t *end = skip_to_line(&space->unvisited, 1);
        if (start != end) {
            open_region(&space->hole, start, end);
            return true;
        }
    }
}

/* For the copy of a watched object, the only large one that moves. */
static uint8_t *take_run(size_t size)
{
    BlockIndex first = heap_acquire_large(size, AGE_OLD, true);
    return first == NO_BLOCK ? NULL : block_start(first);
}

static uint8_t *take_lines(OldSpace *space, size_t size)
{
    /* A hole that is nearly used up is no loss, and the next may well be long enough. */
    if (space->hole.end - space->hole.next < LINE_SIZE && !open_next_hole(space))
        return NULL;
    uint8_t *memory = region_take(&space->hole, size);
    if (!memory)
        memory = region_take(&space->overflow, size);
    if (!memory && open_fresh_block(space, &space->overflow))
        memory = region_take(&space->overflow, size);
    return memory;
}

uint8_t *old_space_refill(OldSpace *space, size_t size)
{
    if (size >= LARGE_OBJECT_SIZE)
        return take_run(size);
    uint8_t *memory = take_lines(space, size);
    return memory ? old_space_record(memory, size) : NULL;
}

void old_space_reset(OldSpace *space)
{
    close_region(&space->hole);
    close_region(&space->overflow);
    space->unvisited = (Region){0};
    space->recyclable.count = 0;
}

void old_space_recycle(BlockIndex index)
{
    const uint8_t *lines = block_lines(index);
    unsigned used = 0;
    for (unsigned line = 0; line < LINES_PER_BLOCK; line++)
        used += lines[line];
    if (LINES_PER_BLOCK - used < FEWEST_USEFUL_LINES)
        return;
    OldSpace *space = heap.blocks[index].is_fixed ? &fixed_space : &movable_space;
    VECTOR_PUSH(&heap.arena, &space->recyclable, index);
}
