/* gc/cards.c: finds the old slots that may hold young references. This is the only place that cleans cards outside a
 * full collection, so it is where a concurrent marker would be told about them. */
#include <string.h>

#include "gc/trace.h"

typedef uint64_t __attribute__((may_alias)) CardGroup;

static void trace_small_objects(const uint8_t *from, const uint8_t *to)
{
    Object *object = heap_previous_object(from);
    if (object)
        trace_part(object, from, to);
    object = heap_next_object(from + sizeof(Object), to);
    for (; object; object = heap_next_object((uint8_t *)(object + 1), to))
        trace_part(object, from, to);
}

static bool has_dirty_card(BlockIndex index)
{
    const CardGroup *groups = (const CardGroup *)block_cards(index);
    uint64_t any = 0;
    for (size_t group = 0; group < CARDS_PER_BLOCK / sizeof(CardGroup); group++)
        any |= groups[group];
    return any != 0;
}

/* `large` is the object that covers the block, or null for a small block. */
static void trace_block(BlockIndex index, Object *large)
{
    uint8_t *cards = block_cards(index);
    for (size_t card = 0; card < CARDS_PER_BLOCK; card++) {
        const uint8_t *dirty = memchr(cards + card, CARD_DIRTY, CARDS_PER_BLOCK - card);
        if (!dirty)
            break;
        card = (size_t)(dirty - cards);
        const uint8_t *from = block_start(index) + (card << CARD_SHIFT);
        for (; card < CARDS_PER_BLOCK && cards[card]; card++)
            cards[card] = 0;
        const uint8_t *to = block_start(index) + (card << CARD_SHIFT);
        if (large)
            trace_part(large, from, to);
        else
            trace_small_objects(from, to);
        trace_counts.bytes_examined += (size_t)(to - from);
    }
    trace_drain();
}

/* Objects that are promoted meanwhile may be met again here, which is harmless. */
void trace_cards(void)
{
    BlockIndex end = heap.frontier;
    for (BlockIndex first = 0; first < end; first++) {
        if (!(heap.states[first] & STATE_CARDS))
            continue;
        const Block *block = &heap.blocks[first];
        Object *large = block->kind == BLOCK_LARGE ? (Object *)block_start(first) : NULL;
        for (BlockIndex index = first; index < first + block->span; index++) {
            if (has_dirty_card(index))
                trace_block(index, large);
        }
        trace_counts.bytes_examined += (size_t)block->span * CARDS_PER_BLOCK;
    }
}
