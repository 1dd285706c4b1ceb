/* Integer and floating-point arithmetic. */
#include "jit/x64/emitter.h"

#include "jit/x64/simd.h"
#include "os/cpu.h"

static const uint8_t integer_insns[IR_OP_COUNT] = {
    [IR_ADD] = X64_ADD,
    [IR_ADD_OVF] = X64_ADD,
    [IR_ADD_OVF_UN] = X64_ADD,
    [IR_SUB] = X64_SUB,
    [IR_SUB_OVF] = X64_SUB,
    [IR_SUB_OVF_UN] = X64_SUB,
    [IR_MUL] = X64_IMUL,
    [IR_MUL_OVF] = X64_IMUL,
    [IR_MUL_OVF_UN] = X64_MUL_WIDE,
    [IR_MUL_HIGH] = X64_IMUL_WIDE,
    [IR_MUL_HIGH_UN] = X64_MUL_WIDE,
    [IR_DIV] = X64_IDIV,
    [IR_REM] = X64_IDIV,
    [IR_DIV_UN] = X64_DIV,
    [IR_REM_UN] = X64_DIV,
    [IR_AND] = X64_AND,
    [IR_OR] = X64_OR,
    [IR_XOR] = X64_XOR,
    [IR_SHL] = X64_SHL,
    [IR_SHR] = X64_SAR,
    [IR_SHR_UN] = X64_SHR,
    [IR_ROTATE_LEFT] = X64_ROL,
    [IR_NEG] = X64_NEG,
    [IR_NOT] = X64_NOT,
    [IR_BYTE_SWAP] = X64_BSWAP,
    [IR_HIGHEST_BIT] = X64_BSR,
    [IR_LOWEST_BIT] = X64_BSF,
};

static const uint8_t float_insns[IR_OP_COUNT] = {
    [IR_ADD] = X64_ADDS,   [IR_SUB] = X64_SUBS,  [IR_MUL] = X64_MULS,  [IR_FLOAT_DIV] = X64_DIVS,
    [IR_SQRT] = X64_SQRTS, [IR_NEG] = X64_XORPS, [IR_ABS] = X64_ANDPS,
};

X64Insn arithmetic_insn(const IrInst *inst)
{
    return ir_is_float(inst->type) ? float_insns[inst->op] : integer_insns[inst->op];
}

/* Tries the forms that leave both inputs alone. They set no flags, so they serve only unchecked arithmetic. */
static bool emit_as_address(Emitter *emitter, const IrInst *inst, X64Register result, Location left, X64Operand right)
{
    if (!location_is_register(left) || ir_is_float(inst->type) || right.kind == OPERAND_MEMORY)
        return false;
    X64Register base = (X64Register)left;
    bool is_constant = right.kind == OPERAND_IMMEDIATE;
    X64Operand sum;
    if (inst->op == IR_MUL && is_constant && (right.value == 3 || right.value == 5 || right.value == 9))
        sum = x64_indexed(base, base, (unsigned)right.value - 1, 0);
    else if (inst->op == IR_ADD && base != result)
        sum = x64_indexed(base, right.base, 1, right.value);
    else if (inst->op == IR_SUB && base != result && is_constant && right.value != INT32_MIN)
        sum = x64_memory(base, -right.value);
    else
        return false;
    x64_op(&emitter->code, X64_LEA, size_of(inst), result, sum);
    return true;
}

static bool is_better_swapped(const Emitter *emitter, const IrInst *inst, X64Register result)
{
    Location left = location_of(emitter, inst->inputs[0]);
    Location right = location_of(emitter, inst->inputs[1]);
    if (!(ir_op_info[inst->op].effects & FX_COMMUTES) || left == (Location)result || inst->inputs[1]->op == IR_CONST)
        return false;
    return right == (Location)result || left == LOCATION_FOLDED;
}

void emit_binary(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Assembler *code = &emitter->code;
    X64Insn insn = arithmetic_insn(inst);
    bool swapped = is_better_swapped(emitter, inst, result);
    const IrInst *left = inst->inputs[swapped];
    X64Operand right = emit_operand(emitter, inst->inputs[!swapped], VALUE_SCRATCH);
    if (emit_as_address(emitter, inst, result, location_of(emitter, left), right))
        return;
    if (ir_is_float(inst->type) && code->uses_vex && location_is_register(location_of(emitter, left))) {
        x64_vex_op(code, insn, size_of(inst), result, (X64Register)location_of(emitter, left), right);
        return;
    }
    if (insn == X64_IMUL && right.kind == OPERAND_IMMEDIATE) {
        X64Operand factor = emit_register_or_memory(emitter, left, VALUE_SCRATCH);
        x64_encode(code, X64_IMUL_IMMEDIATE, size_of(inst), result, factor, right.value);
        return;
    }
    X64Register work = result;
    if (x64_mentions(right, result) && location_of(emitter, left) != (Location)result)
        work = ir_is_float(inst->type) ? FLOAT_SCRATCH : VALUE_SCRATCH;
    emit_into(emitter, work, left);
    x64_binary(code, insn, size_of(inst), x64_register(work), right);
    emit_move(emitter, result, inst->type, x64_register(work));
}

void emit_checked_binary(Emitter *emitter, const IrInst *inst, X64Register result)
{
    bool is_unsigned = inst->op == IR_ADD_OVF_UN || inst->op == IR_SUB_OVF_UN;
    emit_binary(emitter, inst, result);
    emit_throw_if(emitter, is_unsigned ? CC_BELOW : CC_OVERFLOW, inst, ERR_OVERFLOW);
}

/* Puts `first` in rax, and returns `second` from somewhere other than rax and rdx. */
static X64Operand prepare_wide_operands(Emitter *emitter, const IrInst *first, const IrInst *second)
{
    X64Operand operand = emit_register_or_memory(emitter, second, VALUE_SCRATCH);
    if (x64_mentions(operand, RAX) || x64_mentions(operand, RDX)) {
        emit_move(emitter, VALUE_SCRATCH, second->type, operand);
        operand = x64_register(VALUE_SCRATCH);
    }
    emit_into(emitter, RAX, first);
    return operand;
}

void emit_multiply_wide(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Operand factor = prepare_wide_operands(emitter, inst->inputs[0], inst->inputs[1]);
    x64_unary(&emitter->code, arithmetic_insn(inst), size_of(inst), factor);
    if (inst->op == IR_MUL_OVF_UN)
        emit_throw_if(emitter, CC_OVERFLOW, inst, ERR_OVERFLOW);
    emit_move(emitter, result, inst->type, x64_register(inst->op == IR_MUL_OVF_UN ? RAX : RDX));
}

/* The processor has one fault for both failures, and the runtime takes it for a division by zero. */
static void check_quotient_fits(Emitter *emitter, const IrInst *inst, X64Operand divisor)
{
    Assembler *code = &emitter->code;
    if (inst->inputs[1]->op == IR_CONST && inst->inputs[1]->integer != -1)
        return;
    x64_binary(code, X64_CMP, size_of(inst), divisor, x64_immediate(-1));
    uint32_t ordinary = x64_skip(code, CC_NOT_EQUAL);
    /* Taking 1 away overflows only from the least value. */
    x64_binary(code, X64_CMP, size_of(inst), x64_register(RAX), x64_immediate(1));
    emit_throw_if(emitter, CC_OVERFLOW, inst, ERR_OVERFLOW);
    x64_land(code, ordinary);
}

void emit_divide(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Assembler *code = &emitter->code;
    X64Insn insn = arithmetic_insn(inst);
    X64Operand divisor = prepare_wide_operands(emitter, inst->inputs[0], inst->inputs[1]);
    if (insn == X64_IDIV) {
        check_quotient_fits(emitter, inst, divisor);
        x64_unary(code, X64_SIGN_TO_RDX, size_of(inst), x64_register(RAX));
    } else {
        x64_clear(code, RDX);
    }
    emit_position(emitter, inst);
    x64_unary(code, insn, size_of(inst), divisor);
    emit_move(emitter, result, inst->type, x64_register(inst->op == IR_DIV || inst->op == IR_DIV_UN ? RAX : RDX));
}

static void shift_by_constant(Emitter *emitter, const IrInst *inst, X64Register result, unsigned count)
{
    Location value = location_of(emitter, inst->inputs[0]);
    if (inst->op == IR_SHL && count == 1 && location_is_register(value)) {
        X64Operand twice = x64_indexed((X64Register)value, (X64Register)value, 1, 0);
        x64_op(&emitter->code, X64_LEA, size_of(inst), result, twice);
        return;
    }
    if (inst->op == IR_ROTATE_LEFT && value != (Location)result && cpu_has(CPU_BMI2)) {
        X64SimdInsn insn = {.row = SIMD_RORX, .width = size_of(inst), .reg = result};
        insn.operand = emit_register_or_memory(emitter, inst->inputs[0], VALUE_SCRATCH);
        insn.immediate = (uint8_t)(-count & (size_of(inst) * 8 - 1));
        x64_simd(&emitter->code, &insn);
        return;
    }
    emit_into(emitter, result, inst->inputs[0]);
    x64_with_immediate(&emitter->code, arithmetic_insn(inst) + 1, size_of(inst), x64_register(result), count);
}

bool shift_needs_rcx(const IrInst *inst)
{
    return inst->inputs[1]->op != IR_CONST && (inst->op == IR_ROTATE_LEFT || !cpu_has(CPU_BMI2));
}

static void shift_by_any_register(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Simd row = inst->op == IR_SHL ? SIMD_SHLX : inst->op == IR_SHR ? SIMD_SARX : SIMD_SHRX;
    X64SimdInsn insn = {.row = row, .width = size_of(inst), .reg = result};
    insn.source = emit_in_register(emitter, inst->inputs[1], VALUE_SCRATCH);
    insn.operand = emit_register_or_memory(emitter, inst->inputs[0], ADDRESS_SCRATCH);
    x64_simd(&emitter->code, &insn);
}

void emit_shift(Emitter *emitter, const IrInst *inst, X64Register result)
{
    const IrInst *count = inst->inputs[1];
    if (count->op == IR_CONST) {
        shift_by_constant(emitter, inst, result, (unsigned)count->integer & (size_of(inst) * 8 - 1));
        return;
    }
    if (!shift_needs_rcx(inst)) {
        shift_by_any_register(emitter, inst, result);
        return;
    }
    X64Register work = result == RCX || location_of(emitter, count) == (Location)result ? VALUE_SCRATCH : result;
    emit_into(emitter, work, inst->inputs[0]);
    emit_into(emitter, RCX, count);
    x64_unary(&emitter->code, arithmetic_insn(inst), size_of(inst), x64_register(work));
    emit_move(emitter, result, inst->type, x64_register(work));
}

/* Working in place keeps the instructions that merge into their destination from waiting for its old value. */
void emit_unary(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Insn insn = arithmetic_insn(inst);
    X64Register source = result;
    emit_into(emitter, result, inst->inputs[0]);
    if (insn == X64_XORPS || insn == X64_ANDPS) {
        uint64_t sign = (uint64_t)1 << (size_of(inst) * 8 - 1);
        source = FLOAT_SCRATCH;
        emit_move(emitter, source, inst->type, emit_pooled(emitter, insn == X64_XORPS ? sign : sign - 1));
    }
    if (insn == X64_NEG || insn == X64_NOT || insn == X64_BSWAP)
        x64_unary(&emitter->code, insn, size_of(inst), x64_register(result));
    else
        x64_op(&emitter->code, insn, size_of(inst->inputs[0]), result, x64_register(source));
}
