#include "gc/evacuation.h"

#include "gc/old_space.h"
#include "os/memory.h"

enum {
    MOST_GROUPS = 2048,
    GROUP_BYTES = 128 << 10, /* of objects */
    MOST_GROUP_BLOCKS = 64,
    MOST_GROUP_CARDS = 4096,
    CARD_COST = 128, /* going through a card takes about as long as copying this many bytes */
    SPARED = UINT16_MAX,
};

typedef struct Group {
    BlockIndex first; /* its blocks are among these */
    BlockIndex end;
    _Atomic uint32_t card_count; /* above MOST_GROUP_CARDS if some could not be noted */
    _Atomic uint32_t last_card;
    uint32_t cards[MOST_GROUP_CARDS];
} Group;

/* Block.group counts from 1. */
static Group *groups;
static unsigned group_count;
static unsigned groups_done;

static void label_spared(size_t bytes, uint16_t label)
{
    const BlockList *recyclable = &movable_space.recyclable;
    for (size_t left = recyclable->count, found = 0; left > 0 && found < bytes; left--) {
        Block *block = &heap.blocks[recyclable->items[left - 1]];
        block->group = label;
        found += (size_t)block->free_lines << LINE_SHIFT;
    }
}

static bool is_eligible(const Block *block, size_t sparse_below)
{
    return block->kind == BLOCK_SMALL && block->age == AGE_OLD && block->live_bytes < sparse_below &&
           block->group != SPARED && !block->is_fixed && !block->is_watched;
}

static Group *open_group(BlockIndex end)
{
    if (!groups)
        groups = memory_map(align_up(MOST_GROUPS * sizeof(Group), MEMORY_PAGE_SIZE));
    if (!groups || group_count == MOST_GROUPS)
        return NULL;
    Group *group = &groups[group_count++];
    group->end = end;
    group->card_count = 0;
    group->last_card = UINT32_MAX;
    return group;
}

void evacuation_choose(size_t sparse_below, size_t most_bytes, size_t spared_bytes)
{
    ASSERT(evacuation_is_done());
    group_count = 0;
    groups_done = 0;
    label_spared(spared_bytes, SPARED);
    Group *group = NULL;
    size_t group_bytes = 0;
    for (BlockIndex index = heap.frontier; index-- > 0;) { /* from the top, which is what gets trimmed */
        Block *block = &heap.blocks[index];
        if (!is_eligible(block, sparse_below) || block->live_bytes > most_bytes)
            continue;
        if (!group || group_bytes >= GROUP_BYTES) {
            group = open_group(index + 1);
            group_bytes = 0;
        }
        if (!group)
            break;
        group->first = index;
        group_bytes += MAX(block->live_bytes, (size_t)GROUP_BYTES / MOST_GROUP_BLOCKS);
        most_bytes -= block->live_bytes;
        block->group = (uint16_t)group_count;
        heap.states[index] |= STATE_CANDIDATE;
    }
    label_spared(spared_bytes, 0);
    old_space_withdraw_candidates();
}

void evacuation_remember(Object *const *slot, const Object *target)
{
    unsigned number = heap.blocks[block_of(target)].group;
    unsigned holder = heap.states[block_of(slot)];
    if ((holder & STATE_YOUNG) || ((holder & STATE_CANDIDATE) && heap.blocks[block_of(slot)].group == number))
        return;
    Group *group = &groups[number - 1];
    uint32_t card = (uint32_t)(heap_offset(slot) >> CARD_SHIFT);
    if (group->last_card == card || group->card_count > MOST_GROUP_CARDS)
        return;
    atomic_store_explicit(&group->last_card, card, memory_order_relaxed);
    uint32_t place = group->card_count++;
    if (place < MOST_GROUP_CARDS)
        group->cards[place] = card;
}

bool evacuation_is_done(void)
{
    return groups_done == group_count;
}

/* Ends the candidacy of the next group, and returns the bytes in it. With a list, its blocks go there. */
static size_t take_group(BlockList *condemned)
{
    const Group *group = &groups[groups_done++];
    size_t bytes = 0;
    for (BlockIndex index = group->first; index < group->end; index++) {
        Block *block = &heap.blocks[index];
        if (block->group != groups_done) /* also if the sweep has freed it */
            continue;
        block->group = 0;
        heap.states[index] &= ~STATE_CANDIDATE;
        bytes += block->live_bytes;
        if (condemned)
            VECTOR_PUSH(&heap.arena, condemned, index);
    }
    return bytes;
}

void evacuation_condemn(size_t allowance, BlockList *condemned)
{
    for (size_t work = 0; !evacuation_is_done() && work <= allowance;) {
        const Group *group = &groups[groups_done];
        uint32_t count = group->card_count;
        if (count > MOST_GROUP_CARDS) {
            take_group(NULL);
            continue;
        }
        work += take_group(condemned) + (size_t)count * CARD_COST + LINE_SIZE;
        for (uint32_t index = 0; index < count; index++)
            gc_card_table.cards[group->cards[index]] = CARD_DIRTY;
    }
}

void evacuation_cancel(void)
{
    while (!evacuation_is_done())
        take_group(NULL);
}
