/* Conversions. The processor's merge into their destination, so that is cleared first to break the dependency. */
#include "jit/x64/emitter.h"

#include "jit/x64/simd.h"
#include "os/cpu.h"

void emit_extend(Emitter *emitter, const IrInst *inst, X64Register result)
{
    const IrInst *input = inst->inputs[0];
    IrType access = inst->access;
    /* A plain move costs the processor nothing, and a sign extension a cycle. */
    if (access == TY_I32 && input->type == TY_I32 && (input->flags & IR_NON_NEGATIVE || input->op == IR_LENGTH))
        access = TY_U32;
    emit_extension(emitter, result, inst->type, access, emit_register_or_memory(emitter, input, result));
}

void emit_copy_of_input(Emitter *emitter, const IrInst *inst, X64Register result)
{
    emit_move(emitter, result, inst->type, emit_operand(emitter, inst->inputs[0], result));
}

void emit_bitcast(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Operand from = emit_register_or_memory(emitter, inst->inputs[0], VALUE_SCRATCH);
    if (from.kind == OPERAND_MEMORY)
        emit_move(emitter, result, inst->type, from);
    else if (ir_is_float(inst->type))
        x64_op(&emitter->code, X64_MOVQ, size_of(inst), result, from);
    else
        x64_op(&emitter->code, X64_MOVQ_TO, size_of(inst), from.base, x64_register(result));
}

static X64Insn from_integer(IrType type)
{
    return type == TY_F32 ? X64_CVTSI2SS : X64_CVTSI2SD;
}

static X64Insn to_integer(IrType type)
{
    return type == TY_F32 ? X64_CVTTSS2SI : X64_CVTTSD2SI;
}

void emit_int_to_float(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Operand from = emit_register_or_memory(emitter, inst->inputs[0], VALUE_SCRATCH);
    x64_clear(&emitter->code, result);
    x64_op(&emitter->code, from_integer(inst->type), size_of(inst->inputs[0]), result, from);
}

void emit_uint_to_float(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Assembler *code = &emitter->code;
    X64Operand value = x64_register(VALUE_SCRATCH);
    X64Operand half = x64_register(ADDRESS_SCRATCH);
    emit_into(emitter, VALUE_SCRATCH, inst->inputs[0]);
    x64_clear(code, result);
    if (cpu_has(CPU_AVX512F)) {
        X64Simd row = inst->type == TY_F32 ? SIMD_CVTUSI2SS : SIMD_CVTUSI2SD;
        x64_simd(code, &(X64SimdInsn){.row = row, .width = 8, .reg = result, .source = result, .operand = value});
        return;
    }
    x64_op(code, from_integer(inst->type), 8, result, value);
    x64_binary(code, X64_TEST, 8, value, value);
    uint32_t done = x64_skip(code, CC_NO_SIGN);
    /* Converts half of it. The bit that is shifted out stays as a sticky bit, so that it rounds once. */
    x64_binary(code, X64_MOV, 8, half, value);
    x64_with_immediate(code, X64_SHR_IMMEDIATE, 8, half, 1);
    x64_binary(code, X64_AND, 4, value, x64_immediate(1));
    x64_binary(code, X64_OR, 8, half, value);
    x64_op(code, from_integer(inst->type), 8, result, half);
    x64_op(code, X64_ADDS, size_of(inst), result, x64_register(result));
    x64_land(code, done);
}

void emit_float_to_int(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Assembler *code = &emitter->code;
    const IrInst *input = inst->inputs[0];
    X64Operand from = emit_operand(emitter, input, FLOAT_SCRATCH);
    x64_op(code, to_integer(input->type), size_of(inst), result, from);
    /* Whatever does not fit becomes the least value, the only one from which taking 1 overflows. */
    x64_binary(code, X64_CMP, size_of(inst), x64_register(result), x64_immediate(1));
    uint32_t fits = x64_skip(code, CC_NO_OVERFLOW);
    x64_clear(code, FLOAT_SCRATCH);
    x64_op(code, X64_UCOMIS, size_of(input), FLOAT_SCRATCH, from);
    uint32_t negative = x64_skip(code, CC_ABOVE);
    x64_unary(code, X64_NOT, size_of(inst), x64_register(result));
    uint32_t positive = x64_skip(code, CC_NO_PARITY);
    x64_clear(code, result);
    x64_land(code, fits);
    x64_land(code, negative);
    x64_land(code, positive);
}

/* From 2^63 up, the conversion has left just the top bit, and the other bits come from the excess. */
static void add_excess_over_sign_bit(Emitter *emitter, IrType from, X64Register result)
{
    Assembler *code = &emitter->code;
    x64_op(code, X64_TEST, 8, result, x64_register(result));
    uint32_t done = x64_skip(code, CC_NO_SIGN);
    x64_op(code, X64_SUBS, ir_type_size(from), FLOAT_SCRATCH, emit_pooled_real(emitter, from, 0x1p63));
    x64_op(code, to_integer(from), 8, VALUE_SCRATCH, x64_register(FLOAT_SCRATCH));
    x64_op(code, X64_OR, 8, result, x64_register(VALUE_SCRATCH));
    x64_land(code, done);
}

/* The maximum turns a NaN into zero as well, and whatever is too large converts to all ones. */
static void convert_directly_to_uint(Emitter *emitter, const IrInst *inst, X64Register result)
{
    IrType from = inst->inputs[0]->type;
    X64SimdInsn clamp = {.row = from == TY_F32 ? SIMD_MAXSS : SIMD_MAXSD, .width = VECTOR_SIZE, .reg = FLOAT_SCRATCH};
    clamp.source = emit_in_register(emitter, inst->inputs[0], FLOAT_SCRATCH);
    clamp.operand = emit_pooled_real(emitter, from, 0);
    x64_simd(&emitter->code, &clamp);
    X64Simd row = from == TY_F32 ? SIMD_CVTTSS2USI : SIMD_CVTTSD2USI;
    x64_simd(&emitter->code,
             &(X64SimdInsn){.row = row, .width = size_of(inst), .reg = result, .operand = x64_register(FLOAT_SCRATCH)});
}

void emit_float_to_uint(Emitter *emitter, const IrInst *inst, X64Register result)
{
    if (cpu_has(CPU_AVX512F)) {
        convert_directly_to_uint(emitter, inst, result);
        return;
    }
    Assembler *code = &emitter->code;
    IrType from = inst->inputs[0]->type;
    double limit = inst->type == TY_I32 ? 0x1p32 : 0x1p64;
    emit_into(emitter, FLOAT_SCRATCH, inst->inputs[0]);
    x64_clear(code, result);
    x64_op(code, X64_UCOMIS, ir_type_size(from), FLOAT_SCRATCH, emit_pooled_real(emitter, from, 0));
    uint32_t not_positive = x64_skip(code, CC_BELOW_EQUAL);
    x64_unary(code, X64_NOT, size_of(inst), x64_register(result));
    x64_op(code, X64_UCOMIS, ir_type_size(from), FLOAT_SCRATCH, emit_pooled_real(emitter, from, limit));
    uint32_t too_large = x64_skip(code, CC_ABOVE_EQUAL);
    x64_op(code, to_integer(from), 8, result, x64_register(FLOAT_SCRATCH));
    if (inst->type != TY_I32)
        add_excess_over_sign_bit(emitter, from, result);
    x64_land(code, not_positive);
    x64_land(code, too_large);
}

void emit_float_to_float(Emitter *emitter, const IrInst *inst, X64Register result)
{
    const IrInst *input = inst->inputs[0];
    emit_into(emitter, result, input);
    if (input->type != inst->type)
        x64_op(&emitter->code, X64_CVTS2S, size_of(input), result, x64_register(result));
}
