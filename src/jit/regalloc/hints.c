/* Which register would save a move: that of an argument, of a phi, or of a result that overwrites its input. */
#include "jit/regalloc/plan.h"
#include "jit/switches.h"

enum { MAX_PARTNERS = 6 };

static bool dies_at(const Plan *plan, const Step *step, const Value *value)
{
    SPAN_EACH(operand, &plan->operands, step->operands) {
        if (operand->value == value)
            return operand->next_use == NEVER;
    }
    return false;
}

static void hint_inputs(Plan *plan, const Step *step)
{
    const IrInst *inst = step->value->inst;
    bool is_call = ir_op_info[inst->op].effects & FX_CALL;
    for (uint32_t i = 0; i < inst->input_count; i++) {
        Value *input = &plan->values[inst->inputs[i]->id];
        if (plan->folded[input->inst->id] || inst->block->flags & ~input->inst->block->flags & BLOCK_COLD)
            continue;
        if (inst->op == IR_PHI) {
            input->partner = input->partner ? input->partner : step->value;
        } else if (is_call || dies_at(plan, step, input)) {
            input->hint = target_preferred_input(inst, i);
            if (i == target_overwritten_input(inst) && input->inst->type == inst->type && !input->partner)
                input->partner = step->value;
        }
    }
}

/* Going backwards lets the earliest use have its way. */
void hints_compute(Plan *plan)
{
    if (jit_is_off(SWITCH_COALESCE))
        return;
    const IrBlockList *blocks = &plan->gen->function->blocks;
    for (uint32_t i = blocks->count; i-- > 0;) {
        const BlockPlan *block = block_plan(plan, blocks->items[i]);
        for (const Step *step = block->steps + block->step_count; step-- != block->steps;)
            hint_inputs(plan, step);
    }
}

Location hints_find(const Value *value, RegisterSet available)
{
    /* A phi's register comes first, since a move there may cost a jump too. */
    const Value *phi = value->partner;
    if (phi && phi->inst->op == IR_PHI && phi->hint != LOCATION_FOLDED && available & register_bit(phi->hint))
        return phi->hint;
    for (unsigned i = 0; value && i < MAX_PARTNERS; i++, value = value->partner) {
        if (value->hint != LOCATION_FOLDED && available & register_bit(value->hint))
            return value->hint;
    }
    return LOCATION_FOLDED;
}

void hints_record(Value *value, Location reg)
{
    if (value->inst->op == IR_PHI)
        value->hint = reg;
    Value *phi = value->partner;
    if (phi && phi->inst->op == IR_PHI && phi->hint == LOCATION_FOLDED)
        phi->hint = reg;
}
