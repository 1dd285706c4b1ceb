#include "gc/sweep.h"

#include <string.h>

#include "base/options.h"
#include "gc/evacuation.h"
#include "gc/old_space.h"

enum { BITMAP_BYTES_PER_BLOCK = BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t) };

/* The bits of one line in a bitmap. */
typedef uint16_t __attribute__((may_alias)) LineBits;

_Static_assert(sizeof(LineBits) * 8 == LINE_SIZE >> WORD_SHIFT, "a bitmap has a bit for each word");

static BlockList condemned_young;
static BlockList condemned_candidates;

static void condemn_old(const Plan *plan)
{
    old_space_reset();
    heap.small_bytes[AGE_OLD] = 0;
    memset(gc_card_table.cards, 0, (size_t)heap.frontier * CARDS_PER_BLOCK); /* tracing dirties what has to be */
    size_t budget = plan->evacuation_budget;
    for (BlockIndex index = heap.frontier; index-- > 0;) { /* from the top, which is what gets trimmed */
        Block *block = &heap.blocks[index];
        if (block->age != AGE_OLD)
            continue;
        heap.states[index] = STATE_MARK;
        if (block->is_watched)
            heap.states[index] = STATE_EVACUATE;
        if (block->kind != BLOCK_SMALL || block->is_watched)
            continue;
        if (!block->is_fixed && block->live_bytes < plan->sparse_below && block->live_bytes <= budget) {
            budget -= block->live_bytes;
            heap.states[index] = STATE_EVACUATE;
        } else {
            block->live_bytes = 0;
            memset(block_lines(index), LINE_FREE, LINES_PER_BLOCK);
        }
    }
}

static void condemn_young(BlockIndex index, const Plan *plan)
{
    Block *block = &heap.blocks[index];
    bool moves = block->kind != BLOCK_LARGE || block->is_watched;
    bool fits_nursery = block->kind != BLOCK_LARGE || !moves;
    bool stays_young = fits_nursery && (block->age == AGE_NEW || plan->keeps_survivors_young);
    block->age = stays_young ? AGE_SURVIVOR : AGE_OLD;
    heap.states[index] = (moves ? STATE_EVACUATE : STATE_MARK) | (stays_young ? STATE_YOUNG : 0);
    if (block->kind == BLOCK_LARGE && !stays_young)
        memset(block_cards(index), 0, (size_t)block->span * CARDS_PER_BLOCK);
}

static void condemn_candidates(const Plan *plan)
{
    evacuation_condemn(plan->evacuation_budget, &condemned_candidates);
    VECTOR_EACH(index, &condemned_candidates) {
        heap.states[*index] = STATE_EVACUATE | STATE_CANDIDATE;
        heap.small_bytes[AGE_OLD] -= heap.blocks[*index].live_bytes;
    }
}

void sweep_condemn(const Plan *plan)
{
    condemned_candidates.count = 0;
    if (plan->evacuates)
        condemn_candidates(plan);
    if (plan->is_full)
        condemn_old(plan);
    BlockList emptied = {condemned_young.items, 0, condemned_young.capacity};
    condemned_young = heap.young;
    heap.young = emptied;
    heap.young_blocks = 0;
    heap.small_bytes[AGE_NEW] = 0;
    heap.small_bytes[AGE_SURVIVOR] = 0;
    VECTOR_EACH(index, &condemned_young)
        condemn_young(*index, plan);
}

static void poison_gaps(BlockIndex index)
{
    uint8_t *gap = block_start(index);
    const uint8_t *end = block_start(index + 1);
    for (Object *object = heap_next_object(gap, end); object; object = heap_next_object(gap, end)) {
        heap_poison(gap, (uint8_t *)object);
        gap = (uint8_t *)object + object_size(object);
    }
    heap_poison(gap, end);
}

static void retain_small(BlockIndex index)
{
    Block *block = &heap.blocks[index];
    memcpy(block_bits(heap.starts, index), block_bits(heap.marks, index), BITMAP_BYTES_PER_BLOCK);
    memset(block_bits(heap.marks, index), 0, BITMAP_BYTES_PER_BLOCK);
    block->is_indexed = true;
    heap.small_bytes[block->age] += block->live_bytes;
    heap_enlist(index, true);
    if (block->age == AGE_OLD && !block->is_watched)
        old_space_recycle(index);
    if (options.gc_stress || block->is_watched)
        poison_gaps(index);
}

/* Returns whether it was marked. */
static bool unmark_large(BlockIndex index)
{
    uint64_t *word = block_bits(heap.marks, index) + (heap.blocks[index].inset >> WORD_SHIFT) / BITS_PER_WORD;
    if (!*word)
        return false;
    *word = 0;
    return true;
}

static void reclaim(BlockIndex index)
{
    Block *block = &heap.blocks[index];
    if (block->kind == BLOCK_LARGE && unmark_large(index)) {
        const Object *object = block_large_object(index);
        block->live_bytes = object_size(object); /* a pin resets it in a block that was to be emptied */
        heap_enlist(index, object_table(object)->references != NULL);
    } else if (block->kind == BLOCK_SMALL && (heap.states[index] & STATE_MARK) && block->live_bytes > 0) {
        retain_small(index);
    } else {
        heap_release(index);
    }
}

void sweep_reclaim(const Plan *plan)
{
    if (!plan->is_full) {
        VECTOR_EACH(index, &condemned_candidates)
            reclaim(*index);
        VECTOR_EACH(index, &condemned_young)
            reclaim(*index);
        return;
    }
    for (BlockIndex index = heap.frontier; index-- > 0;) { /* so that the lowest holes are filled first */
        if (heap.states[index] & STATE_CONDEMNED)
            reclaim(index);
    }
}

static void keep_marked_objects(LineBits *restrict starts, LineBits *restrict marks, uint8_t *restrict lines)
{
    for (unsigned line = 0; line < LINES_PER_BLOCK; line++) {
        starts[line] &= marks[line] | (LineBits)(0 - (lines[line] == LINE_FRESH));
        marks[line] = 0;
        lines[line] /= 2;
    }
}

static void sweep_snapshot_small(BlockIndex index)
{
    Block *block = &heap.blocks[index];
    block->live_bytes -= heap.unmarked_bytes[index];
    heap.small_bytes[AGE_OLD] -= heap.unmarked_bytes[index];
    if (block->live_bytes == 0) {
        heap_release(index);
        return;
    }
    keep_marked_objects((LineBits *)block_bits(heap.starts, index), (LineBits *)block_bits(heap.marks, index),
                        block_lines(index));
    if (!block->is_watched && !(heap.states[index] & STATE_CANDIDATE))
        old_space_recycle(index);
    if (options.gc_stress || block->is_watched)
        poison_gaps(index);
}

void sweep_snapshot_block(BlockIndex index)
{
    heap.states[index] &= ~STATE_SNAPSHOT;
    if (heap.blocks[index].kind == BLOCK_SMALL)
        sweep_snapshot_small(index);
    else if (!unmark_large(index))
        heap_release(index);
}
