/* gc/verify_blocks.c: the heap verifier's checks of block metadata and free lists. */
#include "gc/old_space.h"
#include "gc/verifier.h"

#define REQUIRE(verifier, condition, ...) \
    (LIKELY(condition) ? (void)0 : verifier_fail(verifier, (Suspects){0}, __VA_ARGS__))

static bool is_on_free_list(BlockIndex index)
{
    return (heap.free_bits[index / 64] >> index % 64) & 1;
}

static void check_run(const Verifier *verifier, BlockIndex first)
{
    const Block *block = &heap.blocks[first];
    bool is_whole = block->kind == BLOCK_LARGE ? block->span >= 1 && block->span <= heap.frontier - first
                                               : block->kind == BLOCK_SMALL && block->span == 1;
    REQUIRE(verifier, is_whole && block->age < AGE_COUNT && block->top <= BLOCK_SIZE,
            "the record of block %u makes no sense", first);
    for (BlockIndex index = first; index < first + block->span; index++) {
        const Block *part = &heap.blocks[index];
        REQUIRE(verifier, !is_on_free_list(index), "block %u is in use, but is on the free list", index);
        REQUIRE(verifier, index == first || (part->kind == BLOCK_LARGE_TAIL && part->span == index - first),
                "block %u has come loose from the large object that starts in block %u", index, first);
    }
    unsigned cycle_states = heap.phase == PHASE_IDLE || block->age != AGE_OLD ? 0 : STATE_SNAPSHOT | STATE_CANDIDATE;
    unsigned state = heap.states[first] & ~cycle_states;
    bool may_lack_cards = block->kind == BLOCK_LARGE && state == 0;
    REQUIRE(verifier, block->age == AGE_OLD ? state == STATE_CARDS || may_lack_cards : state == STATE_YOUNG,
            "block %u is in generation %d, but has the state %#x", first, block->age, state);
    REQUIRE(verifier, block->kind == BLOCK_LARGE || block->age != AGE_OLD || block->is_indexed,
            "the old block %u has no index", first);
}

static void check_young_list(const Verifier *verifier, size_t young_blocks)
{
    size_t listed = 0;
    VECTOR_EACH(index, &heap.young) {
        REQUIRE(verifier, *index < heap.frontier && heap.states[*index] == STATE_YOUNG,
                "block %u is listed as young, but is not", *index);
        listed += heap.blocks[*index].span;
    }
    REQUIRE(verifier, listed == young_blocks && heap.young_blocks == young_blocks,
            "%zu blocks are young, but %zu are listed and %zu were counted", young_blocks, listed, heap.young_blocks);
}

void verifier_check_blocks(const Verifier *verifier)
{
    size_t used_blocks = 0;
    size_t young_blocks = 0;
    for (BlockIndex index = 0; index < heap.frontier;) {
        const Block *block = &heap.blocks[index];
        if (block->kind == BLOCK_FREE) {
            REQUIRE(verifier, heap.states[index] == 0, "the free block %u has the state %#x", index,
                    heap.states[index]);
            index++;
            continue;
        }
        check_run(verifier, index);
        used_blocks += block->span;
        young_blocks += block->age == AGE_OLD ? 0 : block->span;
        index += block->span;
    }
    REQUIRE(verifier, used_blocks == heap.used_blocks, "%zu blocks are in use, but %zu were counted", used_blocks,
            heap.used_blocks);
    check_young_list(verifier, young_blocks);
}

static void check_owner(const Verifier *verifier, const OldSpace *space, const uint8_t *start, const uint8_t *end)
{
    size_t offset = verifier_offset(start);
    const Block *block = offset < verifier->extent ? verifier_block(start) : NULL;
    bool is_own = block && block->kind == BLOCK_SMALL && block->age == AGE_OLD && block->is_fixed == space->is_fixed &&
                  !(heap.states[offset / BLOCK_SIZE] & STATE_CANDIDATE);
    REQUIRE(verifier, is_own && (uintptr_t)end - (uintptr_t)start <= BLOCK_SIZE - offset % BLOCK_SIZE,
            "the free list of the old space offers %p to %p, which is not part of it", (const void *)start,
            (const void *)end);
}

/* If anything overlaps the range, the last object that starts before its end does. */
static void check_vacant(const Verifier *verifier, const uint8_t *start, const uint8_t *end)
{
    const Object *last = verifier_object_before(verifier, end - 1);
    if (last && (const uint8_t *)last + object_size(last) > start)
        verifier_fail(verifier, (Suspects){.object = last},
                      "the free list of the old space offers %p to %p, where there is an object", (const void *)start,
                      (const void *)end);
}

static void check_hole(const Verifier *verifier, const OldSpace *space, Region hole)
{
    if (hole.next == hole.end)
        return;
    check_owner(verifier, space, hole.next, hole.end);
    check_vacant(verifier, hole.next, hole.end);
}

/* Each run of unmarked lines will become a hole. */
static void check_lines(const Verifier *verifier, const OldSpace *space, const uint8_t *start, const uint8_t *end)
{
    if (start == end)
        return;
    check_owner(verifier, space, start, end);
    const uint8_t *run = start;
    for (const uint8_t *line = start; line <= end; line += LINE_SIZE) {
        if (line < end && !heap.lines[verifier_offset(line) / LINE_SIZE])
            continue;
        if (run < line)
            check_vacant(verifier, run, line);
        run = line + LINE_SIZE;
    }
}

static void check_space(const Verifier *verifier, const OldSpace *space)
{
    for (const OldCursor *cursor = space->cursors; cursor < space->cursors + LARGEST_TEAM; cursor++) {
        check_hole(verifier, space, cursor->hole);
        check_hole(verifier, space, cursor->overflow);
        check_lines(verifier, space, cursor->unvisited.next, cursor->unvisited.end);
    }
    VECTOR_EACH(index, &space->recyclable) {
        const uint8_t *start = heap.base + (size_t)*index * BLOCK_SIZE;
        check_lines(verifier, space, start, start + BLOCK_SIZE);
    }
}

void verifier_check_free_space(const Verifier *verifier)
{
    check_space(verifier, &movable_space);
    check_space(verifier, &fixed_space);
}
