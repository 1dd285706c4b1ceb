/* How often each block runs: measured probabilities where there are any, and else guesses. */
#include "jit/opt/optimizer.h"

static const float COLD_CHANCE = 0.0005F;
static const float LEAST_CHANCE = 0.002F; /* a short profile that never saw an edge does not prove it dead */
static const float EXIT_CHANCE = 0.1F;
static const float HANDLER_FREQUENCY = 0.0005F;
static const float MOST_TRIPS = 200;
static const float FREQUENCY_RANGE = 1e12F;

static float branch_probability(const Optimizer *opt, const IrBlock *block)
{
    const IrBlock *taken = block->successors.items[0];
    const IrBlock *other = block->successors.items[1];
    if (opt_info(opt, taken)->is_unlikely != opt_info(opt, other)->is_unlikely)
        return opt_info(opt, taken)->is_unlikely ? COLD_CHANCE : 1 - COLD_CHANCE;
    if (block->probability >= 0)
        return MIN(MAX(block->probability, LEAST_CHANCE), 1 - LEAST_CHANCE);
    const Loop *loop = opt_info(opt, block)->loop;
    if (loop && opt_is_in_loop(opt, taken, loop) != opt_is_in_loop(opt, other, loop))
        return opt_is_in_loop(opt, taken, loop) ? 1 - EXIT_CHANCE : EXIT_CHANCE;
    const IrInst *branch = block->last;
    if (branch->condition <= IR_NE && ir_is_traced(branch->inputs[0]->type))
        return branch->condition == IR_EQ ? 0.4F : 0.6F;
    return 0.5F;
}

float opt_edge_probability(const Optimizer *opt, const IrBlock *block, uint32_t successor)
{
    if (block->last->op == IR_BRANCH)
        return successor == 0 ? branch_probability(opt, block) : 1 - branch_probability(opt, block);
    bool is_avoided = block->successors.count > 1 && opt_info(opt, block->successors.items[successor])->is_unlikely;
    return (is_avoided ? COLD_CHANCE : 1) / (float)block->successors.count;
}

static void find_cold_blocks(Optimizer *opt)
{
    const IrBlockList *blocks = &opt->function->blocks;
    for (uint32_t i = blocks->count; i-- > 0;) {
        const IrBlock *block = blocks->items[i];
        bool leads_to_unlikely = block->successors.count > 0 || block->last->op == IR_UNREACHABLE;
        VECTOR_EACH(successor, &block->successors)
            leads_to_unlikely &= opt_info(opt, *successor)->is_unlikely;
        opt_info(opt, block)->is_unlikely = leads_to_unlikely || block->flags & BLOCK_COLD;
        opt_info(opt, block)->is_cold = i > 0;
    }
    IR_EACH_BLOCK(opt->function, block) {
        if (opt_info(opt, block)->is_cold)
            continue;
        bool has_likely = false;
        VECTOR_EACH(successor, &block->successors)
            has_likely |= !opt_info(opt, *successor)->is_unlikely;
        VECTOR_EACH(successor, &block->successors)
            if (opt_is_forward(opt, block, *successor) && !(has_likely && opt_info(opt, *successor)->is_unlikely))
                opt_info(opt, *successor)->is_cold = false;
    }
}

/* Spreads one entry over the blocks of `loop`, or of the function, and returns how much comes back to the header. */
static float spread(Optimizer *opt, const IrBlockList *blocks, const Loop *loop)
{
    VECTOR_EACH(block, blocks)
        (*block)->frequency = (*block)->predecessors.count == 0 ? HANDLER_FREQUENCY : 0;
    blocks->items[0]->frequency = 1;
    float returning = 0;
    VECTOR_EACH(at, blocks) {
        IrBlock *block = *at;
        const Loop *own = opt_info(opt, block)->loop;
        if (own && own != loop && own->header == block)
            block->frequency *= own->trip_count;
        block->frequency = MIN(MAX(block->frequency, 1 / FREQUENCY_RANGE), FREQUENCY_RANGE);
        for (uint32_t i = 0; i < block->successors.count; i++) {
            IrBlock *successor = block->successors.items[i];
            float flow = block->frequency * opt_edge_probability(opt, block, i);
            if (loop && successor == loop->header)
                returning += flow;
            else if (opt_is_forward(opt, block, successor))
                successor->frequency += flow;
        }
    }
    return returning;
}

void opt_estimate_frequencies(Optimizer *opt)
{
    find_cold_blocks(opt);
    VECTOR_EACH(loop, &opt->loops)
        (*loop)->trip_count = 1 / MAX(1 - spread(opt, &(*loop)->blocks, *loop), 1 / MOST_TRIPS);
    spread(opt, &opt->function->blocks, NULL);
}
