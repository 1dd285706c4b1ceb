/* Removes what is trivial in the graph, and folds instructions again after their inputs have changed. */
#include "jit/opt/optimizer.h"

enum { MAX_ROUNDS = 8 };

bool opt_prune_block(Optimizer *opt, IrBlock *block)
{
    if (block->predecessors.count > 0 || opt_is_root(opt, block))
        return false;
    opt_drop_successors(opt, block, IR_UNREACHABLE);
    return true;
}

static bool are_equal_constants(const IrInst *a, const IrInst *b)
{
    return opt_is_free(a) && a->op == b->op && a->type == b->type && a->integer == b->integer && a->offset == b->offset;
}

bool opt_simplify_phi(Optimizer *opt, IrInst *phi)
{
    IrInst *value = NULL;
    bool is_entered = false; /* if not, this may be a dead cycle, in which a value would become its own input */
    bool needs_copy = false;
    opt_resolve_inputs(phi);
    for (unsigned i = 0; i < phi->input_count; i++) {
        IrInst *input = phi->inputs[i];
        if (input == phi)
            continue;
        if (value && input != value && !are_equal_constants(input, value))
            return false;
        needs_copy |= value && input != value;
        is_entered |= opt_is_forward(opt, phi->block->predecessors.items[i], phi->block);
        value = input;
    }
    if (!is_entered)
        return false;
    if (needs_copy) {
        value = ir_clone(opt->function, value);
        ir_insert(phi->block, opt_skip_fixed(phi), value);
    }
    opt_replace(opt, phi, value);
    return true;
}

bool opt_simplify_branch(Optimizer *opt, IrBlock *block)
{
    const IrBlockList *successors = &block->successors;
    if (block->last->op != IR_BRANCH && block->last->op != IR_SWITCH)
        return false;
    opt_resolve_inputs(block->last);
    uint32_t alike = 1;
    while (alike < successors->count && successors->items[alike] == successors->items[0])
        alike++;
    int known = alike == successors->count ? 0 : ir_known_successor(block->last, successors->count);
    if (known >= 0)
        opt_keep_successor(opt, block, (uint32_t)known);
    return known >= 0;
}

/* Leaves the successor unreachable. */
static bool absorb_successor(Optimizer *opt, IrBlock *block)
{
    if (block->last->op != IR_JUMP)
        return false;
    IrBlock *next = block->successors.items[0];
    if (next->predecessors.count != 1 || !opt_is_forward(opt, block, next) || next->handler != block->handler)
        return false;
    IR_EACH_PHI(next, phi)
        opt_replace(opt, phi, opt_resolve(phi->inputs[0]));
    IrInst *jump = block->last;
    ir_remove(jump);
    for (IrInst *inst = next->first; inst; inst = inst->next)
        inst->block = block;
    next->first->previous = block->last;
    *(block->last ? &block->last->next : &block->first) = next->first;
    block->last = next->last;
    block->probability = next->probability;
    block->successors = next->successors;
    VECTOR_EACH(successor, &block->successors)
        (*successor)->predecessors.items[opt_predecessor_index(*successor, next)] = block;

    next->first = next->last = NULL;
    next->successors = next->predecessors = (IrBlockList){0};
    ir_insert(next, NULL, jump);
    opt->known = KNOWS_NOTHING;
    return true;
}

/* An empty block between a branch and a phi stays, as it would have to come back. */
static void bypass_if_empty(Optimizer *opt, IrBlock *block)
{
    if (block->first->op != IR_JUMP || block->successors.items[0] == block)
        return;
    IrBlock *target = block->successors.items[0];
    for (uint32_t i = block->predecessors.count; i-- > 0;) {
        IrBlock *predecessor = block->predecessors.items[i];
        bool has_phis = target->first->op == IR_PHI;
        if (has_phis && (predecessor->last->op != IR_JUMP || target->predecessors.count >= IR_MANY))
            continue;
        opt_add_predecessor(opt, target, predecessor, has_phis ? opt_predecessor_index(target, block) : 0);
        opt_retarget(predecessor, block, target);
        opt_remove_predecessor(opt, block, i);
    }
}

static void clean_block(Optimizer *opt, IrBlock *block)
{
    IR_EACH_PHI(block, phi)
        opt_simplify_phi(opt, phi);
    do
        opt_simplify_branch(opt, block);
    while (absorb_successor(opt, block));
    bypass_if_empty(opt, block);
    opt_prune_block(opt, block);
}

bool opt_clean_up(Optimizer *opt)
{
    bool changed = false;
    opt_order_blocks(opt);
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        IR_EACH_BLOCK(opt->function, block)
            if (!opt_prune_block(opt, block))
                clean_block(opt, block);
        if (opt->known != KNOWS_NOTHING)
            break;
        changed = true;
        opt_order_blocks(opt);
    }
    opt_resolve_all(opt);
    return changed;
}

static void fold_block(Optimizer *opt, IrBlock *block)
{
    IR_EACH_INST(block, inst) {
        if (inst->op == IR_PHI) {
            opt_simplify_phi(opt, inst);
        } else if (inst->input_count > 0) {
            opt_resolve_inputs(inst);
            IrInst *folded = ir_fold(opt->function, inst);
            if (folded != inst)
                opt_replace(opt, inst, folded);
        }
    }
    opt_simplify_branch(opt, block);
}

bool opt_fold(Optimizer *opt)
{
    opt_order_blocks(opt);
    IR_EACH_BLOCK(opt->function, block)
        if (!opt_prune_block(opt, block))
            fold_block(opt, block);
    opt_clean_up(opt);
    return true;
}

bool opt_expand_divisions(Optimizer *opt)
{
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            if (ir_op_info[inst->op].effects & FX_THROWS)
                changed |= ir_expand_division(opt->function, inst);
    return changed;
}
