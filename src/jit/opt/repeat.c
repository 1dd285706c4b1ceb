/* A loop that searches with vectors has so little to do that its branches set its pace, and its poll is one of three.
 * So the path that it usually takes is repeated, exits and all, and one poll serves several trips. Its rare paths, such
 * as the one that examines a candidate, are not copied: they go on at the loop's head. */
#include "jit/opt/counted.h"
#include "jit/opt/duplicate.h"

enum { MAX_DOUBLED_SIZE = 20, DOUBLINGS = 2 };

static const float LEAST_USUAL_CHANCE = 0.75F;

/* The blocks of one usual trip, from the loop's header to the block that goes back to it. */
typedef IrBlockList Trace;

/* Among the ways that stay in the loop, the one that is usually taken, or NULL if none is. */
static IrBlock *usual_successor(const Optimizer *opt, const Loop *loop, const IrBlock *block)
{
    IrBlock *const *successors = block->successors.items;
    if (block->last->op != IR_BRANCH)
        return block->last->op == IR_JUMP ? successors[0] : NULL;
    for (unsigned side = 0; side < 2 && successors[0] != successors[1]; side++)
        if (opt_is_in_loop(opt, successors[side], loop) &&
            (!opt_is_in_loop(opt, successors[!side], loop) ||
             opt_edge_probability(opt, block, side) >= LEAST_USUAL_CHANCE))
            return successors[side];
    return NULL;
}

/* Fails if the loop has no usual trip that is worth repeating. */
static bool find_trace(Optimizer *opt, const Loop *loop, Trace *trace)
{
    uint32_t size = 0;
    IrBlock *block = loop->header;
    do {
        size += opt_block_size(block, MAX_DOUBLED_SIZE);
        if (size > MAX_DOUBLED_SIZE || opt_info(opt, block)->loop != loop)
            return false;
        VECTOR_PUSH(&opt->scratch, trace, block);
        block = usual_successor(opt, loop, block);
    } while (block && block != loop->header);
    return block && opt_streams_vectors(opt, trace);
}

/* Where a rare path first comes back into the trace, or its length if none does. */
static uint32_t first_join(const Trace *trace)
{
    uint32_t index = 1;
    while (index < trace->count && trace->items[index]->predecessors.count == 1)
        index++;
    return index;
}

typedef VECTOR(Trace) TraceList;

static TraceList find_traces(Optimizer *opt, bool with_joins)
{
    opt_add_preheaders(opt);
    TraceList traces = {0};
    VECTOR_EACH(loop, &opt->loops) {
        Trace trace = {0};
        if (opt_is_busy_loop(opt, *loop) && find_trace(opt, *loop, &trace) &&
            (first_join(&trace) < trace.count) == with_joins)
            VECTOR_PUSH(&opt->scratch, &traces, trace);
    }
    return traces;
}

/* Gives the usual path its own copy of the blocks that it shares with rare ones. If those led into a second trip, there
 * would be a cycle that avoids the header, and so another poll. */
static bool isolate_traces(Optimizer *opt)
{
    TraceList traces = find_traces(opt, true);
    if (traces.count == 0)
        return false;
    Duplicator duplicator = duplicator_new(opt);
    VECTOR_EACH(trace, &traces)
        for (uint32_t i = first_join(trace); i < trace->count; i++)
            duplicator_add(&duplicator, trace->items[i], trace->items[i]);
    duplicator_prepare(&duplicator);
    VECTOR_EACH(trace, &traces) {
        uint32_t join = first_join(trace);
        IrBlock *source = trace->items[join - 1];
        for (uint32_t i = join; i < trace->count; i++)
            source = duplicator_copy(&duplicator, &trace->items[i], 1, source);
    }
    duplicator_finish(&duplicator);
    return true;
}

static bool double_traces(Optimizer *opt)
{
    TraceList traces = find_traces(opt, false);
    if (traces.count == 0)
        return false;
    Duplicator duplicator = duplicator_new(opt);
    VECTOR_EACH(trace, &traces)
        VECTOR_EACH(block, trace)
            duplicator_add(&duplicator, trace->items[0], *block);
    duplicator_prepare(&duplicator);
    VECTOR_EACH(trace, &traces)
        duplicator_copy(&duplicator, trace->items, trace->count, trace->items[trace->count - 1]);
    duplicator_finish(&duplicator);
    return true;
}

bool opt_repeat_loops(Optimizer *opt)
{
    bool changed = isolate_traces(opt);
    for (unsigned round = 0; round < DOUBLINGS && double_traces(opt); round++)
        changed = true;
    return changed;
}
