#include "jit/regalloc/selection.h"

#include "jit/ir/build.h"
#include "jit/switches.h"

/* A vector constant is read from memory by each user, unless it was made before a loop that uses it. */
static void keep_loop_constants(const Selection *selection, const IrBlock *block)
{
    IR_EACH_INST(block, user) {
        for (uint32_t i = 0; user->op != IR_PHI && i < user->input_count; i++) {
            const IrInst *input = user->inputs[i];
            if (input->op == IR_VECTOR_CONST && block->loop_depth > input->block->loop_depth &&
                block->frequency > input->block->frequency)
                selection->folded[input->id] = false;
        }
    }
}

static void survey(const Selection *selection, Codegen *gen, const IrInst *inst)
{
    selection->folded[inst->id] = is_rematerialized(inst);
    for (uint32_t i = 0; i < inst->input_count; i++)
        selection->use_counts[inst->inputs[i]->id]++;
    if (inst->op == IR_STACK_ALLOCATE)
        codegen_reserve_stack_pointer(gen);
}

Selection selection_open(Codegen *gen)
{
    const IrFunction *function = gen->function;
    Selection selection = {
        .function = gen->function,
        .use_counts = ARENA_ARRAY(gen->arena, uint32_t, function->inst_count),
        .folded = ARENA_ARRAY(gen->arena, bool, function->inst_count),
        .folds_operands = !jit_is_off(SWITCH_OPERANDS),
    };
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            survey(&selection, gen, inst);
    IR_EACH_BLOCK(function, block)
        if (block->loop_depth > 0)
            keep_loop_constants(&selection, block);
    return selection;
}

static IrInst *narrow_index(const Selection *selection, const IrInst *access)
{
    if (access->op != IR_LOAD && access->op != IR_STORE && access->op != IR_ADDRESS && access->op != IR_BARRIER)
        return NULL;
    const IrInst *index = ir_index(access);
    if (!index || index->op != IR_EXTEND || !selection->folds_operands)
        return NULL;
    IrInst *narrow = index->inputs[0];
    bool zero_extends = index->access == TY_U32 || (index->access == TY_I32 && narrow->flags & IR_NON_NEGATIVE);
    return zero_extends && narrow->type == TY_I32 && narrow->op != IR_CONST ? narrow : NULL;
}

void selection_narrow_indexes(const Selection *selection, const IrFunction *function, const bool *is_unfit)
{
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            IrInst *narrow = narrow_index(selection, inst);
            if (!narrow || (is_unfit && is_unfit[narrow->id]))
                continue;
            IrInst **index = &inst->inputs[inst->input_count - 1];
            selection->use_counts[(*index)->id]--;
            selection->use_counts[narrow->id]++;
            *index = narrow;
        }
    }
}

void selection_drop_inputs(const Selection *selection, IrInst *inst)
{
    for (; inst->input_count > 0; inst->input_count--)
        selection->use_counts[inst->inputs[inst->input_count - 1]->id]--;
}

void selection_run(const Selection *selection, const IrFunction *function,
                   void (*select_inputs)(const Selection *selection, IrInst *inst))
{
    for (uint32_t index = function->blocks.count; index-- > 0;) {
        for (IrInst *inst = function->blocks.items[index]->last; inst && inst->op != IR_PHI; inst = inst->previous) {
            if (!selection->use_counts[inst->id] && ir_is_removable(inst)) {
                selection->folded[inst->id] = true;
                selection_drop_inputs(selection, inst);
            } else if (!selection->folded[inst->id]) {
                select_inputs(selection, inst);
            }
        }
    }
}
