/* gc/cards.c: finds the old slots that have changed, or hold young references. */
#include <string.h>

#include "gc/tracer.h"

enum {
    LONGEST_CLAIM = 64,
    CACHE_LINE = 64,
    CARD_SIZE = 1 << CARD_SHIFT,
    CARDS_PER_GROUP = 8,
    GROUPS_PER_BLOCK = CARDS_PER_BLOCK / CARDS_PER_GROUP
};

typedef uint64_t __attribute__((may_alias)) CardGroup;

static _Alignas(64) _Atomic BlockIndex next_block;
static _Alignas(64) BlockIndex end_block;
static uint64_t collection;

static bool has_dirty_card(BlockIndex index)
{
    const CardGroup *groups = (const CardGroup *)block_cards(index);
    uint64_t any = 0;
#pragma GCC unroll 16
    for (size_t group = 0; group < GROUPS_PER_BLOCK; group++)
        any |= groups[group];
    return any != 0;
}

/* Another tracer may be promoting objects into the block. Either its cards stay dirty, or its objects are seen. */
static CardSet clean_cards(BlockIndex index)
{
    uint8_t *cards = block_cards(index);
    CardSet cleaned = 0;
    for (unsigned group = 0; group < GROUPS_PER_BLOCK; group++) {
        for (uint64_t rest = ((const CardGroup *)cards)[group]; rest; rest &= rest - 1) {
            unsigned card = group * CARDS_PER_GROUP + (unsigned)__builtin_ctzll(rest) / 8;
            cards[card] = 0;
            cleaned |= (CardSet)1 << card;
        }
    }
    atomic_thread_fence(memory_order_seq_cst);
    return cleaned;
}

/* The first card from `from` on that is in the set, or CARDS_PER_BLOCK. */
static unsigned find_card(CardSet set, unsigned from)
{
    set = from < CARDS_PER_BLOCK ? set >> from : 0;
    if ((uint64_t)set)
        return from + (unsigned)__builtin_ctzll((uint64_t)set);
    return set ? from + 64 + (unsigned)__builtin_ctzll((uint64_t)(set >> 64)) : CARDS_PER_BLOCK;
}

static size_t count_cards(CardSet set)
{
    return (size_t)__builtin_popcountll((uint64_t)set) + (size_t)__builtin_popcountll((uint64_t)(set >> 64));
}

static void note_history(Tracer *tracer, BlockIndex index, CardSet dirty)
{
    CardHistory *history = &heap.card_histories[index];
    if (history->collection + 1 == collection)
        tracer->counts.bytes_rescanned += count_cards(history->dirty & dirty) << CARD_SHIFT;
    tracer->counts.bytes_scanned += count_cards(dirty) << CARD_SHIFT;
    *history = (CardHistory){dirty, collection};
}

static void prefetch_card(const uint8_t *start)
{
    __builtin_prefetch(&heap.starts[heap_offset(start) >> CARD_SHIFT]);
    for (const uint8_t *line = start - CACHE_LINE; line < start + CARD_SIZE; line += CACHE_LINE)
        __builtin_prefetch(line);
}

/* Each run of dirty cards is fetched while the one before it is traced. */
static void trace_block(Tracer *tracer, BlockIndex index)
{
    CardSet dirty = clean_cards(index);
    note_history(tracer, index, dirty);
    const uint8_t *start = block_start(index);
    Object *large = heap.blocks[index].kind == BLOCK_SMALL ? NULL : heap_large_object(start);
    for (unsigned first = find_card(dirty, 0), next = 0; first < CARDS_PER_BLOCK; first = next) {
        unsigned end = find_card(~dirty, first);
        next = find_card(dirty, end);
        if (next < CARDS_PER_BLOCK)
            prefetch_card(start + (size_t)next * CARD_SIZE);
        if (large)
            tracer_visit_old(tracer, large, start + (size_t)first * CARD_SIZE, start + (size_t)end * CARD_SIZE);
        else
            tracer_visit_cards(tracer, start + (size_t)first * CARD_SIZE, start + (size_t)end * CARD_SIZE);
    }
    tracer_drain(tracer);
}

void cards_begin(void)
{
    collection++;
    next_block = 0;
    end_block = heap.frontier;
}

/* Claims are few blocks at first and after a dirty one, since those come in clusters, and longer in between. Objects
 * that are promoted meanwhile may be met again here, which is harmless. */
void cards_trace(Tracer *tracer)
{
    for (BlockIndex count = 1;; count = MIN(2 * count, (BlockIndex)LONGEST_CLAIM)) {
        BlockIndex first = atomic_fetch_add_explicit(&next_block, count, memory_order_relaxed);
        if (first >= end_block)
            return;
        BlockIndex end = MIN(first + count, end_block);
        for (BlockIndex index = first; index < end; index++) {
            if (!(__atomic_load_n(&heap.states[index], __ATOMIC_ACQUIRE) & STATE_CARDS))
                continue;
            tracer->counts.bytes_examined += CARDS_PER_BLOCK;
            if (has_dirty_card(index)) {
                trace_block(tracer, index);
                count = 1;
            }
        }
    }
}
