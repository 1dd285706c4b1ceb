#include "gc/rescans.h"

enum { LONGEST_SEARCH = 256 };

static _Atomic BlockIndex published_end; /* 0 once a round over the blocks has taken note of it */

/* The round in progress. */
static BlockIndex next_block;
static BlockIndex end_block;

static uint64_t *halves_of(BlockIndex index)
{
    return (uint64_t *)&heap.rescans[index];
}

void rescans_add(BlockIndex index, CardSet cards)
{
    __atomic_fetch_or(&halves_of(index)[0], (uint64_t)cards, __ATOMIC_RELEASE);
    __atomic_fetch_or(&halves_of(index)[1], (uint64_t)(cards >> 64), __ATOMIC_RELEASE);
}

void rescans_publish(void)
{
    published_end = heap.frontier;
}

bool rescans_are_pending(void)
{
    return next_block < end_block || published_end > 0;
}

static uint64_t take_half(uint64_t *half)
{
    return __atomic_load_n(half, __ATOMIC_RELAXED) ? __atomic_exchange_n(half, 0, __ATOMIC_ACQUIRE) : 0;
}

CardSet rescans_take(BlockIndex *index)
{
    if (next_block == end_block) {
        next_block = 0;
        end_block = atomic_exchange(&published_end, 0);
    }
    CardSet cards = 0;
    for (BlockIndex end = MIN(next_block + LONGEST_SEARCH, end_block); !cards && next_block < end; next_block++) {
        *index = next_block;
        cards = take_half(&halves_of(next_block)[0]) | (CardSet)take_half(&halves_of(next_block)[1]) << 64;
    }
    return cards;
}

void rescans_clear(void)
{
    BlockIndex ignored;
    while (rescans_are_pending())
        rescans_take(&ignored);
}
