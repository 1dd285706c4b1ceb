/* Instruction selection for optimized code: finds the values that can be part of their user's instruction. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/simd.h"
#include "jit/ir/build.h"
#include "jit/regalloc/selection.h"

enum { MAX_SINK_DISTANCE = 10 };

/* Whether a pure `value` can wait until `user`, without making its own inputs outlive a call. */
static bool is_near(const Selection *selection, const IrInst *value, const IrInst *user)
{
    const IrInst *between = user->previous;
    for (unsigned distance = 0; between && between != value && distance < MAX_SINK_DISTANCE; distance++) {
        if (ir_effects(between) & FX_CALL)
            return false;
        between = between->previous;
    }
    return between == value && selection->folds_operands;
}

static bool can_sink(const Selection *selection, const IrInst *value, const IrInst *user)
{
    return selection->use_counts[value->id] == 1 && is_near(selection, value, user);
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

static bool is_test(const IrInst *value)
{
    if (value->op != IR_MACHINE)
        return value->op == IR_AND;
    return value->machine.row > SIMD_NONE && simd_form(value->machine.row)->result >= RESULT_IF_ANY;
}

static void select_comparison(const Selection *selection, const IrInst *inst)
{
    const IrInst *left = inst->inputs[0];
    if (inst->condition <= IR_NE && ir_is_integer(inst->inputs[1], 0) && is_test(left) &&
        can_sink(selection, left, inst))
        selection->folded[left->id] = true;
}

static void count_uses(const Selection *selection, const IrInst *user, int change)
{
    for (uint32_t i = 0; i < user->input_count; i++)
        selection->use_counts[user->inputs[i]->id] += (uint32_t)change;
}

/* The operation that is merged is left without a use. */
static void select_machine(const Selection *selection, IrInst *inst)
{
    if (inst->machine.row != A64_Z_SEL && inst->machine.row != A64_P_AND)
        return;
    const IrInst *operation = inst->inputs[1];
    count_uses(selection, inst, -1);
    if (!selection->use_counts[operation->id] && is_near(selection, operation, inst))
        simd_merge_input(selection->function, inst);
    count_uses(selection, inst, 1);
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
    case IR_MACHINE:
        select_machine(selection, inst);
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
