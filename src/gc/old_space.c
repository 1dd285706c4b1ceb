#include "gc/old_space.h"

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

/* What is put into the snapshot while it is being marked counts as marked. */
static void open_region(Region *region, uint8_t *start, uint8_t *end)
{
    close_region(region);
    heap.blocks[block_of(start)].live_bytes += (size_t)(end - start);
    if (heap.states[block_of(start)] & STATE_SNAPSHOT)
        heap_set_lines(start, (size_t)(end - start), LINE_FRESH);
    *region = (Region){start, end};
}

static bool open_fresh_block(const OldSpace *space, Region *region)
{
    mutex_lock(&heap.supply_lock);
    BlockIndex index = heap_acquire_small(AGE_OLD);
    mutex_unlock(&heap.supply_lock);
    if (index == NO_BLOCK)
        return false;
    heap.blocks[index].is_fixed = space->is_fixed;
    open_region(region, block_start(index), block_start(index + 1));
    return true;
}

static size_t hole_bytes(BlockIndex index)
{
    return (size_t)heap.blocks[index].free_lines << LINE_SHIFT;
}

static bool visit_recyclable_block(OldCursor *cursor)
{
    OldSpace *space = cursor->space;
    mutex_lock(&heap.supply_lock);
    bool has_block = space->recyclable.count > 0;
    if (has_block) {
        BlockIndex index = VECTOR_POP(&space->recyclable);
        space->hole_bytes -= hole_bytes(index);
        cursor->unvisited = (Region){block_start(index), block_start(index + 1)};
    }
    mutex_unlock(&heap.supply_lock);
    return has_block;
}

/* Moves the start of `unvisited` past the lines that are free, or past those that are not. */
static uint8_t *skip_lines(Region *unvisited, bool are_free)
{
    uint8_t *next = unvisited->next;
    while (next < unvisited->end && (heap.lines[heap_offset(next) >> LINE_SHIFT] == LINE_FREE) == are_free)
        next += LINE_SIZE;
    unvisited->next = next;
    return next;
}

static bool open_next_hole(OldCursor *cursor)
{
    for (;;) {
        if (cursor->unvisited.next == cursor->unvisited.end && !visit_recyclable_block(cursor))
            return open_fresh_block(cursor->space, &cursor->hole);
        uint8_t *start = skip_lines(&cursor->unvisited, false);
        uint8_t *end = skip_lines(&cursor->unvisited, true);
        if (start != end) {
            open_region(&cursor->hole, start, end);
            return true;
        }
    }
}

/* For the copy of a watched object, the only large one that moves. */
static uint8_t *take_run(size_t size)
{
    mutex_lock(&heap.supply_lock);
    uint8_t *memory = heap_acquire_large(size, AGE_OLD, true);
    mutex_unlock(&heap.supply_lock);
    return memory;
}

OldCursor *old_space_cursor(OldSpace *space, unsigned member)
{
    space->cursors[member].space = space;
    return &space->cursors[member];
}

uint8_t *old_cursor_refill(OldCursor *cursor, size_t size)
{
    if (size >= LARGE_OBJECT_SIZE)
        return take_run(size);
    /* A hole that is nearly used up is no loss, and the next may well be long enough. */
    if (cursor->hole.end - cursor->hole.next < LINE_SIZE && !open_next_hole(cursor))
        return NULL;
    uint8_t *memory = region_take(&cursor->hole, size);
    if (!memory)
        memory = region_take(&cursor->overflow, size);
    if (!memory && open_fresh_block(cursor->space, &cursor->overflow))
        memory = region_take(&cursor->overflow, size);
    return memory;
}

uint8_t *old_space_allocate_fixed(size_t size)
{
    uint8_t *memory = old_cursor_take(old_space_cursor(&fixed_space, 0), size);
    if (memory)
        heap.small_bytes[AGE_OLD] += size;
    return memory;
}

static void close_cursors(OldSpace *space)
{
    for (OldCursor *cursor = space->cursors; cursor < space->cursors + LARGEST_TEAM; cursor++) {
        close_region(&cursor->hole);
        close_region(&cursor->overflow);
        cursor->unvisited = (Region){0};
    }
}

void old_space_close_cursors(void)
{
    close_cursors(&movable_space);
    close_cursors(&fixed_space);
}

static void forget_holes(OldSpace *space)
{
    space->recyclable.count = 0;
    space->hole_bytes = 0;
}

void old_space_reset(void)
{
    old_space_close_cursors();
    forget_holes(&movable_space);
    forget_holes(&fixed_space);
}

static void offer(OldSpace *space, BlockIndex index)
{
    VECTOR_PUSH(&heap.arena, &space->recyclable, index);
    space->hole_bytes += hole_bytes(index);
}

void old_space_recycle(BlockIndex index)
{
    const uint8_t *lines = block_lines(index);
    uint16_t used = 0;
    for (unsigned line = 0; line < LINES_PER_BLOCK; line++)
        used += lines[line];
    Block *block = &heap.blocks[index];
    block->free_lines = LINES_PER_BLOCK - used;
    if (block->free_lines >= FEWEST_USEFUL_LINES)
        offer(block->is_fixed ? &fixed_space : &movable_space, index);
}

void old_space_withdraw_candidates(void)
{
    uint32_t count = movable_space.recyclable.count;
    forget_holes(&movable_space);
    for (uint32_t place = 0; place < count; place++) {
        BlockIndex index = movable_space.recyclable.items[place];
        if (!(heap.states[index] & STATE_CANDIDATE))
            offer(&movable_space, index);
    }
}
