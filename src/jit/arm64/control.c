/* Comparisons, and what is decided by them. */
#include "jit/arm64/emitter.h"

#include "base/options.h"

static const uint8_t integer_conditions[] = {
    [IR_EQ] = CC_EQUAL,        [IR_NE] = CC_NOT_EQUAL, [IR_LT] = CC_LESS,   [IR_GE] = CC_GREATER_EQUAL,
    [IR_LE] = CC_LESS_EQUAL,   [IR_GT] = CC_GREATER,   [IR_ULT] = CC_BELOW, [IR_UGE] = CC_ABOVE_EQUAL,
    [IR_ULE] = CC_BELOW_EQUAL, [IR_UGT] = CC_ABOVE,
};

/* A NaN compares as less when signed, and as above when unsigned. */
static const uint8_t float_conditions[] = {
    [IR_EQ] = CC_EQUAL,       [IR_NE] = CC_NOT_EQUAL, [IR_LT] = CC_BELOW, [IR_GE] = CC_GREATER_EQUAL,
    [IR_LE] = CC_BELOW_EQUAL, [IR_GT] = CC_GREATER,   [IR_ULT] = CC_LESS, [IR_UGE] = CC_ABOVE_EQUAL,
    [IR_ULE] = CC_LESS_EQUAL, [IR_UGT] = CC_ABOVE,
};

/* Compares the first two inputs, and returns what the flags say if `condition` holds. */
static Arm64Condition compare(Emitter *emitter, const IrInst *inst, IrCondition condition)
{
    if (ir_is_float(inst->inputs[0]->type)) {
        Register first = emit_input(emitter, inst, 0);
        arm64_float_op(&emitter->code, A64_FCMP, size_of(inst->inputs[0]), V0, first, emit_input(emitter, inst, 1));
        return float_conditions[condition];
    }
    bool swapped = inst->inputs[0]->op == IR_CONST;
    const IrInst *left = inst->inputs[swapped];
    if (is_folded(emitter, left, IR_MACHINE))
        return emit_mask_test(emitter, left) ^ (condition == IR_EQ);
    if (is_folded(emitter, left, IR_AND))
        emit_operation(emitter, A64_ANDS, ZR, left->inputs[0], left->inputs[1]);
    else
        emit_operation(emitter, A64_SUBS, ZR, left, inst->inputs[!swapped]);
    return integer_conditions[swapped ? ir_swap(condition) : condition];
}

/* The jump that is taken if `condition` holds. */
static Jump test(Emitter *emitter, const IrInst *inst, IrCondition condition)
{
    const IrInst *left = inst->inputs[0];
    const IrInst *right = inst->inputs[1];
    bool tests_for_zero = condition <= IR_NE && right->op == IR_CONST && !ir_is_float(right->type) && !right->integer;
    if (!tests_for_zero || is_folded(emitter, left, IR_AND) || is_folded(emitter, left, IR_MACHINE))
        return jump_if(compare(emitter, inst, condition));
    Jump jump = jump_if_zero(emit_input(emitter, inst, 0), size_of(left));
    return condition == IR_EQ ? jump : jump_opposite(jump);
}

void emit_compare(Emitter *emitter, const IrInst *inst, Register result)
{
    Arm64Condition fails = compare(emitter, inst, inst->condition) ^ 1;
    arm64_put(&emitter->code, A64_CSINC, field_registers(result, ZR, ZR) | field_condition(fails));
}

void emit_select(Emitter *emitter, const IrInst *inst, Register result)
{
    Arm64Condition holds = compare(emitter, inst, inst->condition);
    Register taken = emit_in_register_or_zero(emitter, inst->inputs[2], FIRST_SCRATCH);
    Register other = emit_in_register_or_zero(emitter, inst->inputs[3], SECOND_SCRATCH);
    arm64_put(&emitter->code, A64_CSEL,
              field_width(size_of(inst)) | field_registers(result, taken, other) | field_condition(holds));
}

void emit_check(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    emit_throw_if(emitter, jump_opposite(test(emitter, inst, inst->condition)), inst, (ErrorKind)inst->integer);
}

void emit_bounds_check(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    emit_throw_if(emitter, test(emitter, inst, IR_UGE), inst, ERR_INDEX_OUT_OF_RANGE);
}

static Label successor_label(const Emitter *emitter, uint32_t index)
{
    return emitter->gen.aliases[emitter->block->successors.items[index]->id];
}

static bool comes_next(const Emitter *emitter, Label label)
{
    return emitter->next_block && emitter->next_block->id == label;
}

static void continue_at(Emitter *emitter, Label label)
{
    if (!comes_next(emitter, label))
        arm64_jump(&emitter->code, jump_always(), label);
}

void emit_jump(Emitter *emitter, MAYBE_UNUSED const IrInst *inst, MAYBE_UNUSED Register result)
{
    continue_at(emitter, successor_label(emitter, 0));
}

void emit_branch(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Jump jump = test(emitter, inst, inst->condition);
    /* If neither successor comes next, the likelier one gets the first jump. */
    float probability = emitter->block->probability;
    bool inverted = comes_next(emitter, successor_label(emitter, 0)) ||
                    (!comes_next(emitter, successor_label(emitter, 1)) && probability >= 0 && probability < 0.5f);
    arm64_jump(&emitter->code, inverted ? jump_opposite(jump) : jump, successor_label(emitter, inverted));
    continue_at(emitter, successor_label(emitter, !inverted));
}

/* The table is a row of jumps, so that the blocks themselves need no marks. */
void emit_switch(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Assembler *code = &emitter->code;
    uint32_t case_count = emitter->block->successors.count - 1;
    Label table = arm64_new_label(code);
    Register index = emit_input(emitter, inst, 0);
    arm64_arithmetic_constant(code, A64_SUBS, 4, ZR, index, case_count);
    arm64_jump(code, jump_if(CC_ABOVE_EQUAL), successor_label(emitter, case_count));
    arm64_refer(code, A64_ADR, SECOND_SCRATCH, table);
    uint32_t scaling = field_extension(EXTEND_U32, options.guard_calls ? 3 : 2);
    arm64_put(code, A64_ADD_EXTENDED,
              field_width(8) | field_registers(SECOND_SCRATCH, SECOND_SCRATCH, index) | scaling);
    arm64_put(code, A64_BR, field_registers(X0, SECOND_SCRATCH, X0));
    arm64_bind(code, table);
    for (uint32_t i = 0; i < case_count; i++) {
        if (options.guard_calls)
            arm64_put(code, A64_BTI_JUMP, 0);
        arm64_jump(code, jump_always(), successor_label(emitter, i));
    }
}

void emit_unreachable(Emitter *emitter, MAYBE_UNUSED const IrInst *inst, MAYBE_UNUSED Register result)
{
    arm64_put(&emitter->code, A64_BRK, 0);
}
