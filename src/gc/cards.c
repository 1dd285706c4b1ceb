/* gc/cards.c: finds the old slots that have changed, or hold young references. */
#include "gc/marker.h"
#include "gc/rescans.h"
#include "gc/tracer.h"

enum {
    LONGEST_CLAIM = 64,
    PIPELINE_LENGTH = 4,
    DRAINED_DEPTH = 32,
    CARD_SIZE = 1 << CARD_SHIFT,
    CARDS_PER_GROUP = 8,
    GROUPS_PER_BLOCK = CARDS_PER_BLOCK / CARDS_PER_GROUP
};

typedef uint64_t __attribute__((may_alias)) CardGroup;

/* Adjacent dirty cards of one block. */
typedef struct Run {
    const uint8_t *from;
    const uint8_t *to;
    Object *large; /* null in a small block */
} Run;

/* Runs wait here while their memory is fetched. */
typedef struct Pipeline {
    Run runs[PIPELINE_LENGTH];
    size_t added;
    size_t taken;
} Pipeline;

static _Alignas(64) _Atomic BlockIndex next_block;
static _Alignas(64) BlockIndex end_block;
static uint64_t collection;
static bool leaves_rescans;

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
static CardSet clean_cards(const Tracer *tracer, BlockIndex index)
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
    if (tracer->has_team)
        atomic_thread_fence(memory_order_seq_cst);
    return cleaned;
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

static void trace_oldest_run(Tracer *tracer, Pipeline *pipeline)
{
    Run run = pipeline->runs[pipeline->taken++ % PIPELINE_LENGTH];
    unsigned cycle_states = tracer->cycle_states;
    if (leaves_rescans)
        tracer->cycle_states = 0;
    if (run.large)
        tracer_visit_old(tracer, run.large, run.from, run.to);
    else
        tracer_visit_cards(tracer, run.from, run.to);
    tracer->cycle_states = cycle_states;
    if (work_stack_depth(&tracer->stack) >= DRAINED_DEPTH)
        tracer_drain(tracer);
}

static void add_run(Tracer *tracer, Pipeline *pipeline, Run run)
{
    if (!run.large) {
        size_t card = heap_offset(run.from) >> CARD_SHIFT;
        __builtin_prefetch(&heap.starts[card]);
        if (!leaves_rescans && (heap.states[block_of(run.from)] & STATE_SNAPSHOT))
            __builtin_prefetch(&heap.marks[card]);
    }
    for (const uint8_t *line = run.from - CACHE_LINE; line < run.from + CARD_SIZE; line += CACHE_LINE)
        __builtin_prefetch(line);
    if (pipeline->added - pipeline->taken == PIPELINE_LENGTH)
        trace_oldest_run(tracer, pipeline);
    pipeline->runs[pipeline->added++ % PIPELINE_LENGTH] = run;
}

static void add_block(Tracer *tracer, Pipeline *pipeline, BlockIndex index)
{
    CardSet dirty = clean_cards(tracer, index);
    note_history(tracer, index, dirty);
    if (leaves_rescans)
        rescans_add(index, dirty);
    const uint8_t *start = block_start(index);
    Object *large = heap.blocks[index].kind == BLOCK_SMALL ? NULL : heap_large_object(start);
    for (unsigned first = card_set_find(dirty, 0); first < CARDS_PER_BLOCK;) {
        unsigned end = card_set_find(~dirty, first);
        add_run(tracer, pipeline, (Run){start + (size_t)first * CARD_SIZE, start + (size_t)end * CARD_SIZE, large});
        first = card_set_find(dirty, end);
    }
}

/* A marker that has work left cannot close in this pause, so it may as well hear of the cards later. */
void cards_begin(void)
{
    leaves_rescans = heap.phase == PHASE_MARKING && !marker_is_idle();
    collection++;
    next_block = 0;
    end_block = heap.frontier;
}

void cards_end(void)
{
    if (leaves_rescans)
        marker_announce_rescans();
}

/* Claims are few blocks at first and after a dirty one, since those come in clusters, and longer in between. Objects
 * that are promoted meanwhile may be met again here, which is harmless. */
void cards_trace(Tracer *tracer)
{
    Pipeline pipeline = {0};
    for (BlockIndex count = 1;; count = MIN(2 * count, (BlockIndex)LONGEST_CLAIM)) {
        BlockIndex first = atomic_fetch_add_explicit(&next_block, count, memory_order_relaxed);
        if (first >= end_block)
            break;
        BlockIndex end = MIN(first + count, end_block);
        for (BlockIndex index = first; index < end; index++) {
            if (!(__atomic_load_n(&heap.states[index], __ATOMIC_ACQUIRE) & STATE_CARDS))
                continue;
            tracer->counts.bytes_examined += CARDS_PER_BLOCK;
            if (has_dirty_card(index)) {
                add_block(tracer, &pipeline, index);
                count = 1;
            }
        }
    }
    while (pipeline.taken < pipeline.added)
        trace_oldest_run(tracer, &pipeline);
    tracer_drain(tracer);
}
