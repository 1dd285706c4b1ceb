/* Jump threading. Where a small block branches on one of its phis, each predecessor that settles the branch gets its
 * own copy of the block, and folding does the rest. Inlined predicates, casts and finally selectors have this shape. */
#include "jit/opt/duplicate.h"

enum { MAX_ROUNDS = 3, MAX_BLOCK_SIZE = 12, TINY_BLOCK_SIZE = 3, MAX_PREDECESSORS = 32, MAX_SUCCESSORS = 16 };

static bool is_plain_join(const Optimizer *opt, const IrBlock *block)
{
    if (block->first->op != IR_PHI || block->predecessors.count > MAX_PREDECESSORS)
        return false;
    VECTOR_EACH(predecessor, &block->predecessors)
        if (!opt_is_forward(opt, *predecessor, block))
            return false;
    return true;
}

/* The phi from which the block's last instruction gets its outcome, with the help of constants only. */
static const IrInst *deciding_phi(const IrBlock *block)
{
    const IrInst *value = block->last;
    if (value->op != IR_BRANCH && value->op != IR_SWITCH)
        return NULL;
    while (value->block == block && value->op != IR_PHI) {
        bool is_pure = value == block->last || opt_can_speculate(value);
        bool has_one_unknown = value->input_count == 1 || (value->input_count == 2 && ir_is_known(value->inputs[1]));
        if (!is_pure || !has_one_unknown)
            return NULL;
        value = value->inputs[0];
    }
    return value->block == block ? value : NULL;
}

static bool settles(const IrInst *input)
{
    return ir_is_known(input) || input->op == IR_COMPARE || (ir_is_traced(input->type) && ir_is_non_null(input));
}

static bool is_threadable(const Optimizer *opt, const IrBlock *block)
{
    const IrInst *phi = is_plain_join(opt, block) ? deciding_phi(block) : NULL;
    if (!phi || block->successors.count > MAX_SUCCESSORS || opt_block_size(block, MAX_BLOCK_SIZE) > MAX_BLOCK_SIZE)
        return false;
    for (unsigned i = 0; i < phi->input_count; i++)
        if (settles(phi->inputs[i]))
            return true;
    return false;
}

/* A tiny block is copied for pointers of every kind, since an earlier test often proves them not null. */
static void thread_block(Duplicator *duplicator, IrBlock *block, const IrInst *phi)
{
    bool copies_all = ir_is_traced(phi->type) && opt_block_size(block, TINY_BLOCK_SIZE) <= TINY_BLOCK_SIZE;
    for (uint32_t i = block->predecessors.count; i-- > 0 && block->predecessors.count > 1;)
        if (copies_all || settles(phi->inputs[i]))
            duplicator_copy(duplicator, &block, 1, block->predecessors.items[i]);
}

static uint32_t *count_uses(Optimizer *opt)
{
    uint32_t *counts = OPT_ARRAY(opt, uint32_t, opt->function->inst_count);
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            for (unsigned i = 0; i < inst->input_count; i++)
                counts[inst->inputs[i]->id]++;
    return counts;
}

static bool only_feeds_successor(const IrBlock *block, const uint32_t *use_counts)
{
    const IrBlock *target = block->successors.items[0];
    uint32_t edge = opt_predecessor_index(target, block);
    uint32_t uses = 0;
    IR_EACH_PHI(block, phi)
        uses += use_counts[phi->id];
    IR_EACH_PHI(target, phi)
        uses -= phi->inputs[edge]->block == block;
    return uses == 0;
}

/* Nested inlining gives a chain of blocks that only pass their phis on. Their predecessors can skip them. */
static void skip_block(Optimizer *opt, IrBlock *block, uint32_t *use_counts)
{
    IrBlock *target = block->successors.items[0];
    for (uint32_t i = block->predecessors.count; i-- > 0;) {
        IrBlock *predecessor = block->predecessors.items[i];
        if (predecessor->last->op != IR_JUMP)
            continue;
        opt_add_predecessor(opt, target, predecessor, opt_predecessor_index(target, block));
        IR_EACH_PHI(target, phi) {
            IrInst **input = &phi->inputs[phi->input_count - 1];
            if ((*input)->block == block)
                *input = (*input)->inputs[i];
            use_counts[(*input)->id]++;
        }
        opt_retarget(predecessor, block, target);
        opt_remove_predecessor(opt, block, i);
    }
    opt_prune_block(opt, block);
}

static void flatten_joins(Optimizer *opt)
{
    uint32_t *use_counts = NULL;
    opt_order_blocks(opt);
    IR_EACH_BLOCK(opt->function, block) {
        if (opt_skip_fixed(block->first)->op != IR_JUMP || !is_plain_join(opt, block) ||
            !is_plain_join(opt, block->successors.items[0]))
            continue;
        use_counts = use_counts ? use_counts : count_uses(opt);
        if (only_feeds_successor(block, use_counts))
            skip_block(opt, block, use_counts);
    }
    opt_order_blocks(opt);
}

static bool thread_once(Optimizer *opt)
{
    flatten_joins(opt);
    Duplicator duplicator = duplicator_new(opt);
    VECTOR(const IrInst *) phis = {0};
    IR_EACH_BLOCK(opt->function, block) {
        if (block->predecessors.count > 1 && is_threadable(opt, block)) {
            duplicator_add(&duplicator, block, block);
            VECTOR_PUSH(&opt->scratch, &phis, deciding_phi(block));
        }
    }
    if (phis.count == 0)
        return false;
    duplicator_prepare(&duplicator);
    /* Earlier blocks first: a copy uses its predecessor's phi inputs directly, so that predecessor must not be copied
     * afterwards. A block may therefore have gained predecessors by its turn. */
    VECTOR_EACH(phi, &phis)
        if ((*phi)->input_count <= MAX_PREDECESSORS)
            thread_block(&duplicator, (*phi)->block, *phi);
    duplicator_finish(&duplicator);
    return true;
}

bool opt_thread_jumps(Optimizer *opt)
{
    unsigned rounds = 0;
    while (rounds < MAX_ROUNDS && thread_once(opt))
        rounds++;
    return rounds > 0;
}
