/* Moves and constants of vectors and masks, and reading and writing the parts of vectors. */
#include "jit/x64/emitter.h"

#include "jit/x64/machine.h"
#include "os/cpu.h"

static void simd(Emitter *emitter, X64Simd row, unsigned width, X64Register reg, X64Operand operand, unsigned immediate)
{
    X64SimdInsn insn = {.row = row, .width = width, .reg = reg, .operand = operand, .immediate = (uint8_t)immediate};
    if (simd_rows[row].form == FORM_BINARY)
        insn.source = reg;
    x64_simd(&emitter->code, &insn);
}

void emit_vector_move(Emitter *emitter, IrType type, X64Operand to, X64Operand from)
{
    if (to.kind == OPERAND_MEMORY && from.kind == OPERAND_MEMORY) {
        X64Operand between = x64_register(type == TY_MASK ? VALUE_SCRATCH : FLOAT_SCRATCH);
        if (type == TY_MASK) {
            x64_binary(&emitter->code, X64_MOV, 8, between, from);
            x64_binary(&emitter->code, X64_MOV, 8, to, between);
            return;
        }
        x64_vector_move(&emitter->code, ir_type_size(type), between, from);
        from = between;
    }
    if (type != TY_MASK)
        x64_vector_move(&emitter->code, ir_type_size(type), to, from);
    else if (to.kind == OPERAND_MEMORY)
        simd(emitter, SIMD_KMOVQ_TO, VECTOR_SIZE, from.base, to, 0);
    else if (from.kind == OPERAND_MEMORY || from.base != to.base)
        simd(emitter, SIMD_KMOVQ, VECTOR_SIZE, to.base, from, 0);
}

X64Operand emit_pooled_vector(Emitter *emitter, const IrInst *constant)
{
    VECTOR_EACH(known, &emitter->vectors) {
        if (known->constant->bytes == constant->bytes && known->constant->type == constant->type)
            return x64_at_label(known->label);
    }
    X64Label label = x64_new_label(&emitter->code);
    VECTOR_PUSH(emitter->gen.arena, &emitter->vectors, (PoolVector){constant, label});
    return x64_at_label(label);
}

void emit_vector_constant(Emitter *emitter, const IrInst *inst, X64Register result)
{
    if (inst->bytes == ir_zero_vector)
        x64_clear(&emitter->code, result);
    else if (machine_is_all_ones(inst) && result < XMM16 && simd_has(SIMD_PCMPEQD, size_of(inst)))
        simd(emitter, SIMD_PCMPEQD, size_of(inst), result, x64_register(result), 0);
    else
        emit_vector_move(emitter, inst->type, x64_register(result), emit_pooled_vector(emitter, inst));
}

/* A register whose low `size` bytes, 16 or 32, are those of `vector` from `offset` on. */
static X64Register extract(Emitter *emitter, X64Register vector, uint32_t size, uint32_t offset, X64Register scratch)
{
    if (offset == 0 && vector < XMM16)
        return vector;
    X64Simd row = size == 32 ? SIMD_EXTRACTI64X4 : SIMD_EXTRACTF128;
    if (offset == 0)
        x64_vector_move(&emitter->code, size, x64_register(scratch), x64_register(vector));
    else
        simd(emitter, row, offset >= 32 ? 64 : 32, vector, x64_register(scratch), offset / size);
    return scratch;
}

static void read_lane(Emitter *emitter, const IrInst *inst, X64Register result, X64Register chunk, uint32_t offset)
{
    uint32_t size = ir_type_size(inst->access);
    if (size < sizeof(uint32_t)) {
        simd(emitter, SIMD_PEXTRW, VECTOR_SIZE, result, x64_register(chunk), offset / 2);
        if (offset % 2)
            x64_with_immediate(&emitter->code, X64_SHR_IMMEDIATE, 4, x64_register(result), 8);
        if (inst->access != TY_U16)
            emit_extension(emitter, result, TY_I32, inst->access, x64_register(result));
        return;
    }
    if (offset) {
        X64Register lowered = ir_is_float(inst->type) ? result : FLOAT_SCRATCH;
        unsigned from_there_on = 0xE4 >> offset / 2;
        simd(emitter, SIMD_PSHUFD, VECTOR_SIZE, lowered, x64_register(chunk), from_there_on);
        chunk = lowered;
    }
    if (ir_is_float(inst->type))
        emit_move(emitter, result, inst->type, x64_register(chunk));
    else
        simd(emitter, SIMD_MOVD_TO, size, chunk, x64_register(result), 0);
}

static bool can_be_displaced(X64Operand operand)
{
    return operand.kind == OPERAND_MEMORY && operand.base != LABEL_BASE;
}

void emit_part(Emitter *emitter, const IrInst *inst, X64Register result)
{
    const IrInst *whole = inst->inputs[0];
    uint32_t offset = (uint32_t)inst->offset;
    X64Operand operand = emit_operand(emitter, whole, ADDRESS_SCRATCH);
    if (can_be_displaced(operand)) {
        emit_extension(emitter, result, inst->type, inst->access, x64_displaced(operand, inst->offset));
        return;
    }
    X64Register vector = emit_in_register(emitter, whole, FLOAT_SCRATCH);
    if (ir_is_vector(inst->type)) {
        emit_move(emitter, result, inst->type, x64_register(extract(emitter, vector, size_of(inst), offset, result)));
        return;
    }
    X64Register chunk = extract(emitter, vector, VECTOR_SIZE, offset - offset % VECTOR_SIZE, FLOAT_SCRATCH);
    read_lane(emitter, inst, result, chunk, offset % VECTOR_SIZE);
}

/* Goes through the red zone, which signals leave alone. */
static void write_lane_in_memory(Emitter *emitter, const IrInst *inst, X64Register chunk, uint32_t offset)
{
    X64Operand memory = x64_memory(RSP, -VECTOR_SIZE);
    emit_vector_move(emitter, TY_V128, memory, x64_register(chunk));
    emit_store(emitter, x64_displaced(memory, (int32_t)offset), inst->access, inst->inputs[1]);
    emit_vector_move(emitter, TY_V128, x64_register(chunk), memory);
}

static void write_lane(Emitter *emitter, const IrInst *inst, X64Register chunk, uint32_t offset)
{
    static const X64Simd integer_rows[] = {[1] = SIMD_PINSRB, [2] = SIMD_PINSRW, [4] = SIMD_PINSRD, [8] = SIMD_PINSRD};
    const IrInst *part = inst->inputs[1];
    uint32_t size = ir_type_size(inst->access);
    unsigned immediate = offset / size;
    X64Simd row = integer_rows[size];
    if (inst->access == TY_F64)
        row = offset ? SIMD_UNPCKLPD : SIMD_MOVSD;
    if (inst->access == TY_F32) {
        row = offset ? SIMD_INSERTPS : SIMD_MOVSS;
        immediate <<= 4;
    }
    unsigned width = row == SIMD_PINSRD ? size : VECTOR_SIZE;
    if (!simd_has(row, width)) {
        write_lane_in_memory(emitter, inst, chunk, offset);
        return;
    }
    X64Register source = emit_in_register(emitter, part, ir_is_float(part->type) ? FLOAT_SCRATCH : VALUE_SCRATCH);
    simd(emitter, row, width, chunk, x64_register(source), immediate);
}

static void insert(Emitter *emitter, const IrInst *inst, X64Register result, X64Operand part, uint32_t size)
{
    X64SimdInsn insn = {.row = size == 32 ? SIMD_INSERTI64X4 : SIMD_INSERTF128, .width = size_of(inst), .reg = result};
    insn.source = emit_in_register(emitter, inst->inputs[0], FLOAT_SCRATCH);
    insn.operand = part;
    insn.immediate = (uint8_t)((uint32_t)inst->offset / size);
    x64_simd(&emitter->code, &insn);
}

/* A move from a general register clears all that is above it. */
static bool starts_with_integer(const IrInst *inst)
{
    const IrInst *whole = inst->inputs[0];
    return whole->op == IR_VECTOR_CONST && whole->bytes == ir_zero_vector && inst->offset == 0 &&
           (inst->access == TY_I32 || inst->access == TY_I64);
}

void emit_with_part(Emitter *emitter, const IrInst *inst, X64Register result)
{
    const IrInst *whole = inst->inputs[0];
    const IrInst *part = inst->inputs[1];
    uint32_t offset = (uint32_t)inst->offset;
    if (starts_with_integer(inst)) {
        simd(emitter, SIMD_MOVD, size_of(part), result, x64_register(emit_in_register(emitter, part, VALUE_SCRATCH)),
             0);
    } else if (ir_is_vector(part->type)) {
        insert(emitter, inst, result, emit_operand(emitter, part, ADDRESS_SCRATCH), size_of(part));
    } else if (size_of(inst) <= VECTOR_SIZE) {
        X64Register work = location_of(emitter, part) == (Location)result ? SECOND_FLOAT_SCRATCH : result;
        emit_into(emitter, work, whole);
        write_lane(emitter, inst, work, offset % VECTOR_SIZE);
        emit_move(emitter, result, inst->type, x64_register(work));
    } else {
        X64Register vector = emit_in_register(emitter, whole, FLOAT_SCRATCH);
        X64Register chunk = extract(emitter, vector, VECTOR_SIZE, offset - offset % VECTOR_SIZE, SECOND_FLOAT_SCRATCH);
        emit_move(emitter, SECOND_FLOAT_SCRATCH, TY_V128, x64_register(chunk));
        write_lane(emitter, inst, SECOND_FLOAT_SCRATCH, offset % VECTOR_SIZE);
        insert(emitter, inst, result, x64_register(SECOND_FLOAT_SCRATCH), VECTOR_SIZE);
    }
}

void emit_widen(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Register narrow = emit_in_register(emitter, inst->inputs[0], result < XMM16 ? result : FLOAT_SCRATCH);
    emit_vector_move(emitter, MAX(inst->inputs[0]->type, TY_V128), x64_register(result), x64_register(narrow));
}

/* C may use legacy SSE, which some processors run slowly while the upper parts of the registers are in use. */
void emit_clear_upper_parts(Emitter *emitter)
{
    if (cpu_has(CPU_AVX))
        simd(emitter, SIMD_VZEROUPPER, VECTOR_SIZE, RAX, x64_register(RAX), 0);
}
