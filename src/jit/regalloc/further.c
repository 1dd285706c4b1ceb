/* Which vectors may have the target's further registers: those that every instruction can name there. Such
 * instructions are longer, so a function that has enough registers without them does not use them. */
#include "jit/regalloc/plan.h"

static bool is_short_of_registers(const Plan *plan)
{
    uint32_t count = (uint32_t)__builtin_popcountll(target_class(plan->gen, TY_V128, false));
    IR_EACH_BLOCK(plan->gen->function, block) {
        if (block_plan(plan, block)->pressure[CLASS_VECTOR] > count)
            return true;
    }
    return false;
}

static void admit_results(const BlockPlan *block)
{
    for (const Step *step = block->steps; step != block->steps + block->step_count; step++)
        step->value->may_go_further = ir_is_vector(step->value->inst->type) && target_names_further(step->value->inst);
}

/* A phi has no operands: it gets its inputs by moves, which can name any register. */
static void confine_operands(const Plan *plan, const BlockPlan *block)
{
    for (const Step *step = block->steps; step != block->steps + block->step_count; step++) {
        if (target_names_further(step->value->inst))
            continue;
        SPAN_EACH(operand, &plan->operands, step->operands)
            operand->value->may_go_further = false;
    }
}

void further_admit(Plan *plan)
{
    if (!target_registers.further || !is_short_of_registers(plan))
        return;
    IR_EACH_BLOCK(plan->gen->function, block)
        admit_results(block_plan(plan, block));
    IR_EACH_BLOCK(plan->gen->function, block)
        confine_operands(plan, block_plan(plan, block));
}
