/* Comparisons, and what is decided by them. */
#include "jit/x64/emitter.h"
#include "jit/x64/guards.h"

static const uint8_t integer_conditions[] = {
    [IR_EQ] = CC_EQUAL,        [IR_NE] = CC_NOT_EQUAL, [IR_LT] = CC_LESS,   [IR_GE] = CC_GREATER_EQUAL,
    [IR_LE] = CC_LESS_EQUAL,   [IR_GT] = CC_GREATER,   [IR_ULT] = CC_BELOW, [IR_UGE] = CC_ABOVE_EQUAL,
    [IR_ULE] = CC_BELOW_EQUAL, [IR_UGT] = CC_ABOVE,
};

/* A NaN compares as both below and equal. The other four conditions need their inputs exchanged. */
static const uint8_t float_conditions[COUNT_OF(integer_conditions)] = {
    [IR_EQ] = CC_FLOAT_EQUAL, [IR_NE] = CC_FLOAT_NOT_EQUAL, [IR_GT] = CC_ABOVE,
    [IR_GE] = CC_ABOVE_EQUAL, [IR_ULT] = CC_BELOW,          [IR_ULE] = CC_BELOW_EQUAL,
};

static X64Condition compare_floats(Emitter *emitter, const IrInst *inst, IrCondition condition)
{
    bool swapped = !float_conditions[condition];
    X64Register left = emit_in_register(emitter, inst->inputs[swapped], FLOAT_SCRATCH);
    X64Operand right = emit_operand(emitter, inst->inputs[!swapped], FLOAT_SCRATCH);
    x64_op(&emitter->code, X64_UCOMIS, size_of(inst->inputs[0]), left, right);
    return float_conditions[swapped ? ir_swap(condition) : condition];
}

/* A folded load is compared at its own width. */
static unsigned compared_size(const Emitter *emitter, const IrInst *value)
{
    if (location_of(emitter, value) != LOCATION_FOLDED)
        return size_of(value);
    if (value->op == IR_LOAD || value->op == IR_LOAD_LOCAL)
        return ir_type_size(value->access);
    return value->op == IR_TYPE_OF ? sizeof(LowPointer) : size_of(value);
}

static bool is_folded_load(const Emitter *emitter, const IrInst *value)
{
    return location_of(emitter, value) == LOCATION_FOLDED && !is_rematerialized(value);
}

/* Emits a cmp or a test of two integers in any locations. */
static void set_flags(Emitter *emitter, X64Insn insn, const IrInst *left, const IrInst *right)
{
    Assembler *code = &emitter->code;
    /* Of the two scratch registers, a folded load needs the one for addresses. */
    bool right_loads = is_folded_load(emitter, right);
    X64Register left_scratch = right_loads ? VALUE_SCRATCH : ADDRESS_SCRATCH;
    X64Operand first = emit_register_or_memory(emitter, left, left_scratch);
    X64Operand second = emit_operand(emitter, right, VALUE_SCRATCH);
    unsigned size = compared_size(emitter, right_loads ? right : left);
    if (first.kind == OPERAND_MEMORY && second.kind == OPERAND_MEMORY) {
        X64Operand *slot = right_loads ? &first : &second;
        x64_op(code, X64_MOV, size, VALUE_SCRATCH, *slot);
        *slot = x64_register(VALUE_SCRATCH);
    }
    if (insn == X64_CMP && first.kind == OPERAND_REGISTER && second.kind == OPERAND_IMMEDIATE && !second.value)
        x64_binary(code, X64_TEST, size, first, first);
    else
        x64_binary(code, insn, size, first, second);
}

/* Compares the first two inputs, and returns what the flags say if `condition` holds. */
static X64Condition compare(Emitter *emitter, const IrInst *inst, IrCondition condition)
{
    if (ir_is_float(inst->inputs[0]->type))
        return compare_floats(emitter, inst, condition);
    bool swapped = inst->inputs[0]->op == IR_CONST;
    const IrInst *left = inst->inputs[swapped];
    if (left->op == IR_MACHINE && location_of(emitter, left) == LOCATION_FOLDED)
        return emit_machine_test(emitter, left) ^ (condition == IR_EQ);
    if (left->op == IR_AND && location_of(emitter, left) == LOCATION_FOLDED)
        set_flags(emitter, X64_TEST, left->inputs[0], left->inputs[1]);
    else
        set_flags(emitter, X64_CMP, left, inst->inputs[!swapped]);
    return integer_conditions[swapped ? ir_swap(condition) : condition];
}

static void set_if(Emitter *emitter, X64Condition condition, X64Register reg)
{
    x64_with_immediate(&emitter->code, X64_SET, 1, x64_register(reg), condition);
}

/* The same, as a condition that one instruction can test. */
static X64Condition compare_simply(Emitter *emitter, const IrInst *inst)
{
    X64Condition condition = compare(emitter, inst, inst->condition);
    if (condition < CC_FLOAT_EQUAL)
        return condition;
    set_if(emitter, CC_EQUAL, VALUE_SCRATCH);
    set_if(emitter, CC_NO_PARITY, ADDRESS_SCRATCH);
    x64_op(&emitter->code, X64_TEST, 1, VALUE_SCRATCH, x64_register(ADDRESS_SCRATCH));
    return condition == CC_FLOAT_EQUAL ? CC_NOT_EQUAL : CC_EQUAL;
}

void emit_compare(Emitter *emitter, const IrInst *inst, X64Register result)
{
    set_if(emitter, compare_simply(emitter, inst), result);
    x64_op(&emitter->code, X64_MOVZX_BYTE, 4, result, x64_register(result));
}

void emit_select(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Condition condition = compare_simply(emitter, inst);
    bool inverted = location_of(emitter, inst->inputs[2]) == (Location)result;
    X64Operand taken = emit_register_or_memory(emitter, inst->inputs[2 + inverted], VALUE_SCRATCH);
    emit_move(emitter, result, inst->type, emit_operand(emitter, inst->inputs[3 - inverted], result));
    x64_encode(&emitter->code, X64_CMOV, size_of(inst), result, taken, condition ^ inverted);
}

void emit_check(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    emit_throw_if(emitter, compare(emitter, inst, inst->condition) ^ 1, inst, (ErrorKind)inst->integer);
}

void emit_bounds_check(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    emit_throw_if(emitter, compare(emitter, inst, IR_UGE), inst, ERR_INDEX_OUT_OF_RANGE);
}

static X64Label successor_label(const Emitter *emitter, uint32_t index)
{
    return emitter->gen.aliases[emitter->block->successors.items[index]->id];
}

static bool comes_next(const Emitter *emitter, X64Label label)
{
    return emitter->next_block && emitter->next_block->id == label;
}

static void continue_at(Emitter *emitter, X64Label label)
{
    if (!comes_next(emitter, label))
        x64_jump(&emitter->code, CC_ALWAYS, label);
}

void emit_jump(Emitter *emitter, MAYBE_UNUSED const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    continue_at(emitter, successor_label(emitter, 0));
}

void emit_branch(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    X64Condition condition = compare(emitter, inst, inst->condition);
    /* If neither successor comes next, the likelier one gets the first jump. */
    float probability = emitter->block->probability;
    bool inverted = comes_next(emitter, successor_label(emitter, 0)) ||
                    (!comes_next(emitter, successor_label(emitter, 1)) && probability >= 0 && probability < 0.5f);
    x64_jump(&emitter->code, condition ^ inverted, successor_label(emitter, inverted));
    continue_at(emitter, successor_label(emitter, !inverted));
}

void emit_switch(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    Assembler *code = &emitter->code;
    uint32_t case_count = emitter->block->successors.count - 1;
    X64Label table = x64_new_label(code);
    VECTOR_PUSH(emitter->gen.arena, &emitter->jump_tables, (JumpTable){emitter->block, table});
    emit_into(emitter, VALUE_SCRATCH, inst->inputs[0]);
    x64_binary(code, X64_CMP, 4, x64_register(VALUE_SCRATCH), x64_immediate((int32_t)case_count));
    x64_jump(code, CC_ABOVE_EQUAL, successor_label(emitter, case_count));
    x64_op(code, X64_LEA, 8, ADDRESS_SCRATCH, x64_at_label(table));
    x64_op(code, X64_MOVSXD, 8, VALUE_SCRATCH, x64_indexed(ADDRESS_SCRATCH, VALUE_SCRATCH, sizeof(int32_t), 0));
    x64_op(code, X64_ADD, 8, VALUE_SCRATCH, x64_register(ADDRESS_SCRATCH));
    emit_untracked_prefix(emitter);
    x64_unary(code, X64_JMP, 4, x64_register(VALUE_SCRATCH));
}

void emit_unreachable(Emitter *emitter, MAYBE_UNUSED const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    x64_bare(&emitter->code, X64_INT3);
}
