/* Arithmetic in a loop whose result only a rare branch needs moves into that branch. Numbers alone move: when a byref
 * is computed, or turned into a number, matters to the collector. */
#include "jit/opt/optimizer.h"

static const float MOST_CHANCE = 0.25F;

/* The span of the dominator tree's preorder in which a value's uses lie. */
typedef struct Uses {
    uint32_t start;
    uint32_t end; /* 0 until one is seen */
} Uses;

static void note_use(const Optimizer *opt, Uses *uses, const IrBlock *block)
{
    uint32_t place = opt_info(opt, block)->tree_start;
    uses->start = uses->end ? MIN(uses->start, place) : place;
    uses->end = MAX(uses->end, place + 1);
}

static bool covers(const Optimizer *opt, const IrBlock *block, Uses uses)
{
    const BlockInfo *info = opt_info(opt, block);
    return uses.end && uses.start >= info->tree_start && uses.end <= info->tree_start + info->tree_size;
}

static IrBlock *rare_successor(const Optimizer *opt, const IrBlock *block)
{
    if (block->last->op != IR_BRANCH || !opt_info(opt, block)->loop)
        return NULL;
    for (unsigned side = 0; side < 2; side++)
        if (block->successors.items[side]->predecessors.count == 1 &&
            opt_edge_probability(opt, block, side) <= MOST_CHANCE)
            return block->successors.items[side];
    return NULL;
}

static bool can_sink(const IrInst *inst)
{
    if (!opt_can_speculate(inst) || opt_is_free(inst) || ir_is_traced(inst->type))
        return false;
    for (unsigned i = 0; i < inst->input_count; i++)
        if (ir_is_traced(inst->inputs[i]->type))
            return false;
    return true;
}

/* Goes backwards, so that what only a sunk value uses follows it. */
static bool sink_from(const Optimizer *opt, IrBlock *block, Uses *uses)
{
    IrBlock *rare = rare_successor(opt, block);
    bool changed = false;
    for (IrInst *inst = block->last, *previous; inst && inst->op != IR_PHI; inst = previous) {
        previous = inst->previous;
        if (inst->op == IR_CALL)
            rare = NULL; /* its inputs would have to outlive the call, in place of one result */
        if (rare && covers(opt, rare, uses[inst->id]) && can_sink(inst)) {
            ir_remove(inst);
            ir_insert(rare, opt_skip_fixed(rare->first), inst);
            changed = true;
        }
        for (unsigned i = 0; i < inst->input_count; i++)
            note_use(opt, &uses[inst->inputs[i]->id], inst->block);
    }
    return changed;
}

bool opt_sink_values(Optimizer *opt)
{
    opt_analyze(opt);
    if (opt->loops.count == 0)
        return false;
    const IrBlockList *blocks = &opt->function->blocks;
    Uses *uses = OPT_ARRAY(opt, Uses, opt->function->inst_count);
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_PHI(block, phi)
            for (unsigned i = 0; i < phi->input_count; i++)
                note_use(opt, &uses[phi->inputs[i]->id], block->predecessors.items[i]);
    bool changed = false;
    for (uint32_t i = blocks->count; i-- > 0;)
        changed |= sink_from(opt, blocks->items[i], uses);
    return changed;
}
