/* Loop inversion, motion of invariant code, and peeling.
 * A load that cannot fault relies on some check or branch above it, and nothing says which. So it moves only if
 * nothing that could be that check is in its way. Where something is, peeling the first iteration gives each
 * invariant load and check a twin that dominates the loop, and value numbering does the rest. */
#include "jit/opt/alias.h"
#include "jit/opt/duplicate.h"

enum { MAX_INVERTED_SIZE = 32, MAX_PEELED_SIZE = 120, PEELING_BUDGET = 600 };

static bool can_exit(const Optimizer *opt, const Loop *loop, const IrBlock *block)
{
    VECTOR_EACH(successor, &block->successors)
        if (!opt_is_in_loop(opt, *successor, loop))
            return true;
    return false;
}

static bool should_invert(const Optimizer *opt, const Loop *loop)
{
    const IrBlock *header = loop->header;
    if (header->last->op != IR_BRANCH || opt_info(opt, header)->is_cold || !can_exit(opt, loop, header))
        return false;
    bool tests_at_bottom = true;
    VECTOR_EACH(latch, &header->predecessors)
        if (*latch != header->dominator)
            tests_at_bottom &= can_exit(opt, loop, *latch);
    return !tests_at_bottom && opt_block_size(header, MAX_INVERTED_SIZE) <= MAX_INVERTED_SIZE;
}

typedef VECTOR(const Loop *) LoopList;

/* Puts a copy of each loop's header, or of all its blocks, before it. */
static bool copy_before_loops(Optimizer *opt, const LoopList *loops, bool is_whole)
{
    if (loops->count == 0)
        return false;
    Duplicator duplicator = duplicator_new(opt);
    VECTOR_EACH(loop, loops)
        for (uint32_t i = 0; i < (is_whole ? (*loop)->blocks.count : 1); i++)
            duplicator_add(&duplicator, (*loop)->header, (*loop)->blocks.items[i]);
    duplicator_prepare(&duplicator);
    VECTOR_EACH(at, loops) {
        const Loop *loop = *at;
        duplicator_copy(&duplicator, loop->blocks.items, is_whole ? loop->blocks.count : 1, loop->header->dominator);
    }
    duplicator_finish(&duplicator);
    return true;
}

bool opt_invert_loops(Optimizer *opt)
{
    opt_add_preheaders(opt);
    LoopList chosen = {0};
    VECTOR_EACH(loop, &opt->loops)
        if (should_invert(opt, *loop))
            VECTOR_PUSH(&opt->scratch, &chosen, *loop);
    return copy_before_loops(opt, &chosen, false);
}

/* Whether it does the same in every iteration in which it runs. */
static bool is_invariant(const Optimizer *opt, const LocalUse *uses, const Loop *loop, const IrInst *inst)
{
    bool is_load = inst->op == IR_LOAD || inst->op == IR_LOAD_LOCAL;
    if (inst->flags & IR_VOLATILE || !(is_load || inst->op == IR_BRANCH || ir_op_info[inst->op].effects & FX_PURE))
        return false;
    for (unsigned i = 0; i < inst->input_count; i++)
        if (!opt_is_free(inst->inputs[i]) && opt_is_in_loop(opt, inst->inputs[i]->block, loop))
            return false;
    return !is_load || inst->flags & IR_INVARIANT || !(opt_read_of(uses, inst).footprint & loop->written);
}

/* A local can be read at any time. A constant address may be one that the program never reaches. */
static bool needs_no_check(const IrInst *inst)
{
    return inst->op == IR_LOAD_LOCAL || opt_can_speculate(inst);
}

static bool hoist_from(const Optimizer *opt, const LocalUse *uses, const Loop *loop, IrBlock *block)
{
    IrBlock *preheader = loop->header->dominator;
    bool changed = false;
    /* The effects of what stays between the preheader and the instruction at hand. */
    unsigned passed = block == loop->header ? 0 : FX_THROWS;
    IR_EACH_INST(block, inst) {
        unsigned effects = ir_effects(inst);
        unsigned obstacles = effects & FX_THROWS ? FX_THROWS | FX_WRITES | FX_FENCE : FX_THROWS;
        /* No register survives a call, so a value that moved would only come back from the stack. */
        bool is_useful = !loop->has_call || inst->type == TY_VOID;
        if (!is_useful || effects & FX_ENDS || !is_invariant(opt, uses, loop, inst) ||
            (passed & obstacles && !needs_no_check(inst))) {
            passed |= effects;
            continue;
        }
        for (unsigned i = 0; i < inst->input_count; i++)
            if (opt_is_in_loop(opt, inst->inputs[i]->block, loop))
                opt_move_up(inst->inputs[i], preheader);
        opt_move_up(inst, preheader);
        changed |= !opt_is_free(inst);
    }
    return changed;
}

const LocalUse *opt_prepare_loops(Optimizer *opt)
{
    opt_add_preheaders(opt);
    if (opt->loops.count == 0)
        return NULL;
    const LocalUse *uses = opt_survey_locals(opt);
    opt_summarize_loops(opt, uses);
    return uses;
}

bool opt_hoist_invariants(Optimizer *opt)
{
    const LocalUse *uses = opt_prepare_loops(opt);
    bool changed = false;
    VECTOR_EACH(at, &opt->loops) {
        const Loop *loop = *at;
        VECTOR_EACH(block, &loop->blocks)
            if (opt_info(opt, *block)->loop == loop && (*block)->frequency >= loop->header->dominator->frequency)
                changed |= hoist_from(opt, uses, loop, *block);
    }
    return changed;
}

static bool runs_every_iteration(const Optimizer *opt, const Loop *loop, const IrBlock *block)
{
    VECTOR_EACH(latch, &loop->header->predecessors)
        if (*latch != loop->header->dominator && !opt_dominates(opt, block, *latch))
            return false;
    return true;
}

static bool gains_from_peeling(const Optimizer *opt, const LocalUse *uses, const Loop *loop, const IrBlock *block)
{
    IR_EACH_INST(block, inst) {
        if (inst->op == IR_CLASS_INIT || inst->op == IR_ENSURE)
            return true;
        bool is_removed = inst->op == IR_BRANCH ? can_exit(opt, loop, block) : !opt_can_speculate(inst);
        if (is_removed && inst->op != IR_ADDRESS && is_invariant(opt, uses, loop, inst))
            return true;
    }
    return false;
}

bool opt_peel_loops(Optimizer *opt)
{
    const LocalUse *uses = opt_prepare_loops(opt);
    LoopList chosen = {0};
    uint32_t budget = PEELING_BUDGET;
    VECTOR_EACH(at, &opt->loops) {
        const Loop *loop = *at;
        if (loop->has_inner_loop || loop->has_call || loop->trip_count < 3 || opt_info(opt, loop->header)->is_cold)
            continue;
        uint32_t size = 0;
        bool gains = false;
        VECTOR_EACH(block, &loop->blocks) {
            size += opt_block_size(*block, MAX_PEELED_SIZE);
            gains = gains || (runs_every_iteration(opt, loop, *block) && gains_from_peeling(opt, uses, loop, *block));
        }
        if (gains && size <= MIN(budget, MAX_PEELED_SIZE)) {
            budget -= size;
            VECTOR_PUSH(&opt->scratch, &chosen, loop);
        }
    }
    return copy_before_loops(opt, &chosen, true);
}
