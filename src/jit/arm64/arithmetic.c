/* Arithmetic and conversions. */
#include "jit/arm64/emitter.h"

static const struct {
    uint16_t integer;
    uint16_t real;
} rows[IR_OP_COUNT] = {
    [IR_ADD] = {A64_ADD, A64_FADD},
    [IR_SUB] = {A64_SUB, A64_FSUB},
    [IR_MUL] = {A64_MADD, A64_FMUL},
    [IR_MUL_HIGH] = {.integer = A64_SMULH},
    [IR_MUL_HIGH_UN] = {.integer = A64_UMULH},
    [IR_AND] = {.integer = A64_AND},
    [IR_OR] = {.integer = A64_ORR},
    [IR_XOR] = {.integer = A64_EOR},
    [IR_SHL] = {.integer = A64_LSLV},
    [IR_SHR] = {.integer = A64_ASRV},
    [IR_SHR_UN] = {.integer = A64_LSRV},
    [IR_ROTATE_LEFT] = {.integer = A64_RORV},
    [IR_NEG] = {A64_SUB, A64_FNEG},
    [IR_NOT] = {.integer = A64_ORN},
    [IR_FLOAT_DIV] = {.real = A64_FDIV},
    [IR_SQRT] = {.real = A64_FSQRT},
    [IR_ABS] = {.real = A64_FABS},
    [IR_INT_TO_FLOAT] = {.real = A64_SCVTF},
    [IR_UINT_TO_FLOAT] = {.real = A64_UCVTF},
    [IR_FLOAT_TO_INT] = {.integer = A64_FCVTZS},
    [IR_FLOAT_TO_UINT] = {.integer = A64_FCVTZU},
    [IR_BITCAST] = {A64_FMOV_TO_GENERAL, A64_FMOV_FROM_GENERAL},
};

static Shift shift_of(const IrInst *inst)
{
    if (inst->op == IR_SHL)
        return SHIFT_LEFT;
    return inst->op == IR_SHR ? SHIFT_RIGHT_SIGNED : SHIFT_RIGHT;
}

static unsigned shift_amount(const IrInst *inst)
{
    return (unsigned)inst->inputs[1]->integer % (8 * size_of(inst));
}

void emit_operation(Emitter *emitter, Arm64Insn insn, Register result, const IrInst *left, const IrInst *right)
{
    Assembler *code = &emitter->code;
    unsigned size = size_of(left);
    Register first = emit_in_register(emitter, left, FIRST_SCRATCH);
    if (right->op == IR_CONST && insn >= A64_AND) {
        arm64_logical_constant(code, insn, size, result, first, (uint64_t)right->integer);
    } else if (right->op == IR_CONST) {
        arm64_arithmetic_constant(code, insn, size, result, first, constant_of(right));
    } else if (location_of(emitter, right) == LOCATION_FOLDED && !is_rematerialized(right)) {
        Register second = emit_in_register(emitter, right->inputs[0], SECOND_SCRATCH);
        uint32_t shift = field_shift(shift_of(right), shift_amount(right));
        arm64_put(code, insn, field_width(size) | field_registers(result, first, second) | shift);
    } else {
        arm64_op(code, insn, size, result, first, emit_in_register(emitter, right, SECOND_SCRATCH));
    }
}

static void operate(Emitter *emitter, Arm64Insn insn, const IrInst *inst, Register result)
{
    bool swapped = inst->inputs[0]->op == IR_CONST && ir_op_info[inst->op].effects & FX_COMMUTES &&
                   location_of(emitter, inst->inputs[1]) != LOCATION_FOLDED;
    emit_operation(emitter, insn, result, inst->inputs[swapped], inst->inputs[!swapped]);
}

void emit_binary(Emitter *emitter, const IrInst *inst, Register result)
{
    if (!ir_is_float(inst->type)) {
        operate(emitter, rows[inst->op].integer, inst, result);
        return;
    }
    Register left = emit_input(emitter, inst, 0);
    arm64_float_op(&emitter->code, rows[inst->op].real, size_of(inst), result, left, emit_input(emitter, inst, 1));
}

static void multiply(Emitter *emitter, Arm64Insn insn, unsigned size, Register to, Register left, Register right)
{
    arm64_put(&emitter->code, insn, field_width(size) | field_registers(to, left, right) | field_fourth(ZR));
}

void emit_multiply(Emitter *emitter, const IrInst *inst, Register result)
{
    if (ir_is_float(inst->type)) {
        emit_binary(emitter, inst, result);
        return;
    }
    Register left = emit_input(emitter, inst, 0);
    multiply(emitter, rows[inst->op].integer, size_of(inst), result, left, emit_input(emitter, inst, 1));
}

/* The carry is set by an unsigned sum that overflows, and by a difference that does not. */
void emit_checked_sum(Emitter *emitter, const IrInst *inst, Register result)
{
    bool adds = inst->op == IR_ADD_OVF || inst->op == IR_ADD_OVF_UN;
    Arm64Condition unsigned_overflow = adds ? CC_ABOVE_EQUAL : CC_BELOW;
    bool is_signed = inst->op == IR_ADD_OVF || inst->op == IR_SUB_OVF;
    operate(emitter, adds ? A64_ADDS : A64_SUBS, inst, result);
    emit_throw_if(emitter, jump_if(is_signed ? CC_OVERFLOW : unsigned_overflow), inst, ERR_OVERFLOW);
}

/* The upper half of the whole product must be the extension of the lower. */
void emit_checked_product(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    bool is_signed = inst->op == IR_MUL_OVF;
    Register left = emit_input(emitter, inst, 0);
    Register right = emit_input(emitter, inst, 1);
    if (inst->type == TY_I32) {
        uint32_t extension = field_extension(is_signed ? EXTEND_I32 : EXTEND_U32, 0);
        multiply(emitter, is_signed ? A64_MUL_SIGNED_LONG : A64_MUL_UNSIGNED_LONG, 8, result, left, right);
        arm64_put(code, A64_SUBS_EXTENDED, field_width(8) | field_registers(ZR, result, result) | extension);
    } else {
        multiply(emitter, is_signed ? A64_SMULH : A64_UMULH, 8, THIRD_SCRATCH, left, right);
        multiply(emitter, A64_MADD, 8, result, left, right);
        uint32_t registers = field_registers(ZR, THIRD_SCRATCH, is_signed ? result : ZR);
        arm64_put(code, A64_SUBS, field_width(8) | registers | field_shift(SHIFT_RIGHT_SIGNED, 63));
    }
    emit_throw_if(emitter, jump_if(CC_NOT_EQUAL), inst, ERR_OVERFLOW);
}

/* Taking one from the least number overflows, as dividing it by minus one does. */
static void check_quotient(Emitter *emitter, const IrInst *inst, Register dividend, Register divisor)
{
    Assembler *code = &emitter->code;
    arm64_arithmetic_constant(code, A64_SUBS, size_of(inst), ZR, divisor, -1);
    uint32_t fits = arm64_skip(code, jump_if(CC_NOT_EQUAL));
    arm64_arithmetic_constant(code, A64_SUBS, size_of(inst), ZR, dividend, 1);
    emit_throw_if(emitter, jump_if(CC_OVERFLOW), inst, ERR_OVERFLOW);
    arm64_land(code, fits);
}

/* The instructions never fault. */
void emit_divide(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    const IrInst *known = inst->inputs[1]->op == IR_CONST ? inst->inputs[1] : NULL;
    bool is_signed = inst->op == IR_DIV || inst->op == IR_REM;
    bool is_remainder = inst->op == IR_REM || inst->op == IR_REM_UN;
    unsigned size = size_of(inst);
    Register dividend = emit_input(emitter, inst, 0);
    Register divisor = emit_input(emitter, inst, 1);
    if (!known || constant_of(known) == 0)
        emit_throw_if(emitter, jump_if_zero(divisor, size), inst, ERR_DIVIDE_BY_ZERO);
    if (is_signed && (!known || constant_of(known) == -1))
        check_quotient(emitter, inst, dividend, divisor);
    arm64_op(code, is_signed ? A64_SDIV : A64_UDIV, size, is_remainder ? THIRD_SCRATCH : result, dividend, divisor);
    if (is_remainder)
        arm64_put(code, A64_MSUB,
                  field_width(size) | field_registers(result, THIRD_SCRATCH, divisor) | field_fourth(dividend));
}

void emit_shift(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    unsigned size = size_of(inst);
    Register value = emit_input(emitter, inst, 0);
    if (inst->inputs[1]->op == IR_CONST) {
        if (inst->op == IR_ROTATE_LEFT)
            arm64_bit_field(code, A64_EXTR, size, result, value, value, -shift_amount(inst) % (8 * size));
        else
            arm64_shift(code, shift_of(inst), size, result, value, shift_amount(inst));
        return;
    }
    Register count = emit_input(emitter, inst, 1);
    if (inst->op == IR_ROTATE_LEFT) {
        arm64_op(code, A64_SUB, 4, SECOND_SCRATCH, ZR, count);
        count = SECOND_SCRATCH;
    }
    arm64_op(code, rows[inst->op].integer, size, result, value, count);
}

void emit_unary(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    unsigned size = size_of(inst->inputs[0]);
    Register value = emit_input(emitter, inst, 0);
    if (ir_is_float(inst->type)) {
        arm64_float_op(code, rows[inst->op].real, size, result, value, V0);
    } else if (inst->op == IR_BYTE_SWAP) {
        arm64_op(code, size == 8 ? A64_REV : A64_REV_WORD, size, result, value, X0);
    } else if (inst->op == IR_HIGHEST_BIT) {
        arm64_op(code, A64_CLZ, size, result, value, X0);
        arm64_logical_constant(code, A64_EOR, size, result, result, 8 * size - 1);
    } else if (inst->op == IR_LOWEST_BIT) {
        arm64_op(code, A64_RBIT, size, result, value, X0);
        arm64_op(code, A64_CLZ, size, result, result, X0);
    } else {
        arm64_op(code, rows[inst->op].integer, size, result, ZR, value);
    }
}

void emit_extend(Emitter *emitter, const IrInst *inst, Register result)
{
    emit_extension(emitter, result, inst->type, inst->access, emit_input(emitter, inst, 0));
}

void emit_copy_of_input(Emitter *emitter, const IrInst *inst, Register result)
{
    emit_into(emitter, result, inst->inputs[0]);
}

/* The instructions saturate and turn NaN into zero, as the IR asks. */
void emit_conversion(Emitter *emitter, const IrInst *inst, Register result)
{
    const IrInst *input = inst->inputs[0];
    uint32_t registers = field_registers(result, emit_input(emitter, inst, 0), X0);
    if (inst->op == IR_FLOAT_TO_FLOAT)
        arm64_put(&emitter->code, inst->type == TY_F64 ? A64_FCVT_TO_DOUBLE : A64_FCVT_TO_SINGLE, registers);
    else if (ir_is_float(inst->type))
        arm64_put(&emitter->code, rows[inst->op].real,
                  field_precision(size_of(inst)) | field_width(size_of(input)) | registers);
    else
        arm64_put(&emitter->code, rows[inst->op].integer,
                  field_width(size_of(inst)) | field_precision(size_of(input)) | registers);
}
