/* If-conversion: a branch that only chooses between a few cheap values becomes SELECTs, unless it is predictable. */
#include "jit/opt/optimizer.h"

enum { MAX_ARM_SIZE = 2, MAX_SELECTS = 2 };

static const float LEAST_SURPRISE = 0.15F;

static bool is_cheap_arm(const IrBlock *arm)
{
    if (arm->predecessors.count != 1 || arm->last->op != IR_JUMP || arm->flags & BLOCK_COLD ||
        opt_block_size(arm, MAX_ARM_SIZE + 1) > MAX_ARM_SIZE + 1)
        return false;
    for (const IrInst *inst = arm->first; inst != arm->last; inst = inst->next)
        if (!opt_can_speculate(inst) || ir_is_float_or_vector(inst->type))
            return false;
    return true;
}

/* With no profile, a select in a loop risks a dependence from one iteration to the next that a branch would not have.
 */
static bool is_worthwhile(const IrBlock *block, const IrBlock *join, const uint32_t edges[2])
{
    unsigned count = 0;
    bool are_constants = true;
    IR_EACH_PHI(join, phi) {
        const IrInst *chosen = phi->inputs[edges[0]];
        const IrInst *other = phi->inputs[edges[1]];
        if (chosen == other)
            continue;
        if (ir_is_float_or_vector(phi->type) || phi->type == TY_MASK || ++count > MAX_SELECTS)
            return false;
        are_constants &= ir_is_constant(chosen) && ir_is_constant(other);
    }
    if (count == 0 || (are_constants && count == 1))
        return true;
    if (block->probability < 0)
        return block->loop_depth == 0;
    return block->probability >= LEAST_SURPRISE && block->probability <= 1 - LEAST_SURPRISE;
}

static IrInst *emit_select(IrFunction *function, IrInst *branch, const IrInst *phi, const uint32_t edges[2])
{
    IrInst *select = ir_emit(function, branch, IR_SELECT, phi->type, branch->inputs[0], branch->inputs[1]);
    select->condition = branch->condition;
    ir_resize_inputs(function, select, 4);
    select->inputs[2] = phi->inputs[edges[0]];
    select->inputs[3] = phi->inputs[edges[1]];
    return select;
}

static bool convert(Optimizer *opt, IrBlock *block)
{
    IrBlock *sources[2];
    IrBlock *joins[2];
    for (unsigned i = 0; i < 2; i++) {
        IrBlock *successor = block->successors.items[i];
        sources[i] = is_cheap_arm(successor) ? successor : block;
        joins[i] = sources[i] == block ? successor : successor->successors.items[0];
    }
    if (joins[0] != joins[1] || sources[0] == sources[1])
        return false;
    uint32_t edges[] = {opt_predecessor_index(joins[0], sources[0]), opt_predecessor_index(joins[0], sources[1])};
    if (!is_worthwhile(block, joins[0], edges))
        return false;
    for (unsigned i = 0; i < 2; i++)
        while (sources[i] != block && sources[i]->first != sources[i]->last)
            opt_move_up(sources[i]->first, block);
    IR_EACH_PHI(joins[0], phi)
        if (phi->inputs[edges[0]] != phi->inputs[edges[1]])
            phi->inputs[edges[0]] = emit_select(opt->function, block->last, phi, edges);
    opt_keep_successor(opt, block, 0);
    return true;
}

bool opt_convert_to_selects(Optimizer *opt)
{
    opt_analyze(opt);
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block)
        if (block->last->op == IR_BRANCH && !ir_is_float(block->last->inputs[0]->type))
            changed |= convert(opt, block);
    if (changed)
        opt_fold(opt);
    return changed;
}
