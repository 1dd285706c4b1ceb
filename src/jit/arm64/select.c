/* Instruction selection for optimized code: finds the values that can be part of their user's instruction. */
#include "jit/arm64/emitter.h"

#include "jit/ir/build.h"
#include "jit/regalloc/selection.h"

enum { MAX_SINK_DISTANCE = 10 };

/* Whether a pure `value` can wait until `user`, without making its own inputs outlive a call. */
static bool can_sink(const Selection *selection, const IrInst *value, const IrInst *user)
{
    const IrInst *between = user->previous;
    for (unsigned distance = 0; between && between != value && distance < MAX_SINK_DISTANCE; distance++) {
        if (ir_effects(between) & FX_CALL)
            return false;
        between = between->previous;
    }
    return between == value && selection->use_counts[value->id] == 1 && selection->folds_operands;
}

static bool fold_shift(const Selection *selection, const IrInst *value, const IrInst *user)
{
    bool is_shift = value->op == IR_SHL || value->op == IR_SHR || value->op == IR_SHR_UN;
    if (!is_shift || value->inputs[1]->op != IR_CONST || !can_sink(selection, value, user))
        return false;
    selection->folded[value->id] = true;
    return true;
}

/* Only the second operand can be shifted. */
static void select_binary(const Selection *selection, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (fold_shift(selection, right, inst) || right->op == IR_CONST || !(ir_op_info[inst->op].effects & FX_COMMUTES))
        return;
    if (fold_shift(selection, left, inst)) {
        inst->inputs[0] = right;
        inst->inputs[1] = left;
    }
}

static void select_comparison(const Selection *selection, const IrInst *inst)
{
    const IrInst *left = inst->inputs[0];
    if (inst->condition <= IR_NE && ir_is_integer(inst->inputs[1], 0) && left->op == IR_AND &&
        can_sink(selection, left, inst))
        selection->folded[left->id] = true;
}

static void select_inputs(const Selection *selection, IrInst *inst)
{
    switch (inst->op) {
    case IR_COMPARE:
    case IR_SELECT:
    case IR_CHECK:
    case IR_BRANCH:
        select_comparison(selection, inst);
        break;
    case IR_ADD:
    case IR_SUB:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        select_binary(selection, inst);
        break;
    default:
        break;
    }
}

const bool *select_instructions(Codegen *gen)
{
    Selection selection = selection_open(gen);
    selection_narrow_indexes(&selection, gen->function, NULL);
    selection_run(&selection, gen->function, select_inputs);
    return selection.folded;
}
