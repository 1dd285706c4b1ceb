/* Finding values, and forming addresses. */
#include "jit/arm64/emitter.h"

#include "jit/ir/lanes.h"
#include "jit/regalloc/journal.h"

enum { NEAR_FRAME_POINTER = 256 };

static const struct {
    uint16_t load;
    uint16_t store;
} accesses[TY_COUNT] = {
    [TY_I8] = {A64_LDRSB, A64_STRB},   [TY_U8] = {A64_LDRB, A64_STRB},    [TY_I16] = {A64_LDRSH, A64_STRH},
    [TY_U16] = {A64_LDRH, A64_STRH},   [TY_I32] = {A64_LDR_W, A64_STR_W}, [TY_U32] = {A64_LDR_W, A64_STR_W},
    [TY_I64] = {A64_LDR_X, A64_STR_X}, [TY_REF] = {A64_LDR_X, A64_STR_X}, [TY_BYREF] = {A64_LDR_X, A64_STR_X},
    [TY_F32] = {A64_LDR_S, A64_STR_S}, [TY_F64] = {A64_LDR_D, A64_STR_D}, [TY_V128] = {A64_LDR_Q, A64_STR_Q},
};

void emit_load_from(Emitter *emitter, Register reg, IrType access, Memory from)
{
    if (access == TY_MASK) {
        emit_predicate_load(emitter, reg, from);
        return;
    }
    ASSERT(accesses[access].load);
    arm64_access(&emitter->code, accesses[access].load, reg, from);
}

void emit_store_to(Emitter *emitter, Memory to, IrType access, Register reg)
{
    if (access == TY_MASK) {
        emit_predicate_store(emitter, to, reg);
        return;
    }
    ASSERT(accesses[access].store);
    arm64_access(&emitter->code, accesses[access].store, reg, to);
}

/* Negative offsets have a short reach, so the far part of a frame is better found from below. */
Memory frame_memory(const Emitter *emitter, int64_t offset)
{
    if (offset < -NEAR_FRAME_POINTER && emitter->stack_depth)
        return arm64_memory(SP, emitter->stack_depth + offset);
    return arm64_memory(FP, offset);
}

static Memory local_memory(const Emitter *emitter, const IrInst *inst, int64_t offset)
{
    return frame_memory(emitter, offset + inst->local->frame_offset + inst->offset);
}

void emit_move(Emitter *emitter, IrType type, Register to, Register from)
{
    if (register_class(type) == CLASS_INTEGER)
        arm64_move(&emitter->code, ir_type_size(type), to, from);
    else if (to != from && type == TY_MASK)
        emit_predicate_and(emitter, to, from, from);
    else if (to != from)
        arm64_put(&emitter->code, A64_ORR_VECTOR, field_registers(to, from, from));
}

static uint64_t bits_of(const IrInst *constant)
{
    uint64_t bits = ir_is_float(constant->type) ? lane_bits_of(constant) : (uint64_t)constant->integer;
    return size_of(constant) == 4 ? (uint32_t)bits : bits;
}

static void load_constant(Emitter *emitter, Register reg, const IrInst *constant)
{
    Assembler *code = &emitter->code;
    unsigned size = size_of(constant);
    uint64_t bits = bits_of(constant);
    if (constant->type == TY_MASK) {
        emit_predicate_constant(emitter, reg, (uint32_t)bits);
    } else if (!ir_is_float(constant->type)) {
        arm64_move_constant(code, reg, bits);
    } else if (!bits) {
        arm64_put(code, A64_MOVI_ZEROS, field_registers(reg, X0, X0));
    } else {
        arm64_move_constant(code, LR, bits);
        arm64_put(code, A64_FMOV_FROM_GENERAL,
                  field_width(size) | field_precision(size) | field_registers(reg, LR, X0));
    }
}

Register emit_address_of(Emitter *emitter, Memory memory, Register scratch)
{
    if (!memory.offset && memory.base != SP)
        return memory.base;
    arm64_arithmetic_constant(&emitter->code, A64_ADD, 8, scratch, memory.base, memory.offset);
    return scratch;
}

static Register find(Emitter *emitter, const IrInst *value, Location location, Register scratch)
{
    if (location_is_register(location))
        return (Register)location;
    if (location != LOCATION_FOLDED) {
        emit_load_from(emitter, scratch, value->type, frame_memory(emitter, location));
        return scratch;
    }
    switch (value->op) {
    case IR_THREAD:
        return THREAD_REGISTER;
    case IR_FRAME:
        return FP;
    case IR_LOCAL_ADDRESS:
        return emit_address_of(emitter, local_memory(emitter, value, 0), scratch);
    case IR_VECTOR_CONST:
        emit_vector_constant(emitter, value, scratch);
        return scratch;
    default:
        ASSERT(value->op == IR_CONST);
        load_constant(emitter, scratch, value);
        return scratch;
    }
}

Register emit_in_register(Emitter *emitter, const IrInst *value, Register scratch)
{
    return find(emitter, value, location_of(emitter, value), scratch);
}

Register emit_in_register_or_zero(Emitter *emitter, const IrInst *value, Register scratch)
{
    return value->op == IR_CONST && !ir_is_float(value->type) && !bits_of(value)
               ? ZR
               : emit_in_register(emitter, value, scratch);
}

static Register scratch_for(const IrInst *value, unsigned index, Register general)
{
    const Register by_class[CLASS_COUNT] = {general, FLOAT_SCRATCH + index, PREDICATE_SCRATCH + index};
    return by_class[register_class(value->type)];
}

Register emit_input(Emitter *emitter, const IrInst *inst, unsigned index)
{
    static const Register general[] = {FIRST_SCRATCH, SECOND_SCRATCH, THIRD_SCRATCH, CELL_REGISTER};
    const IrInst *input = inst->inputs[index];
    return emit_in_register(emitter, input, scratch_for(input, index, general[index]));
}

void emit_into(Emitter *emitter, Register reg, const IrInst *value)
{
    emit_move(emitter, value->type, reg, emit_in_register(emitter, value, reg));
}

void emit_extension(Emitter *emitter, Register to, IrType type, IrType access, Register from)
{
    bool is_signed = access == TY_I8 || access == TY_I16 || access == TY_I32;
    unsigned size = ir_type_size(access);
    if (size >= ir_type_size(type))
        emit_move(emitter, type, to, from);
    else
        arm64_bit_field(&emitter->code, is_signed ? A64_SBFM : A64_UBFM, ir_type_size(type), to, from, 0, 8 * size - 1);
}

static void store_from(Emitter *emitter, Memory to, IrType access, const IrInst *value, Location from, Register scratch)
{
    if (value->op != IR_CONST || access == TY_MASK) {
        emit_store_to(emitter, to, access, find(emitter, value, from, scratch_for(value, 0, scratch)));
        return;
    }
    uint64_t bits = bits_of(value);
    if (bits)
        arm64_move_constant(&emitter->code, scratch, bits);
    if (ir_is_float(access))
        access = access == TY_F32 ? TY_I32 : TY_I64;
    emit_store_to(emitter, to, access, bits ? scratch : ZR);
}

void emit_store(Emitter *emitter, Memory to, IrType access, const IrInst *value)
{
    store_from(emitter, to, access, value, location_of(emitter, value), SECOND_SCRATCH);
}

void target_move(Codegen *gen, Location to, Location from, const IrInst *value)
{
    Emitter *emitter = (Emitter *)gen;
    if (UNLIKELY(gen->journal))
        journal_move(gen->journal, to, from, value);
    if (to < 0)
        store_from(emitter, frame_memory(emitter, to), value->type, value, from, FIRST_SCRATCH);
    else
        emit_move(emitter, value->type, (Register)to, find(emitter, value, from, (Register)to));
}

Memory emit_pointee(Emitter *emitter, const IrInst *base, int64_t offset, Register scratch)
{
    if (base->op == IR_LOCAL_ADDRESS)
        return local_memory(emitter, base, offset);
    return arm64_memory(emit_in_register(emitter, base, scratch), offset);
}

/* An I32 index stands for its extension with zeros. */
static Memory indexed_memory(Emitter *emitter, const IrInst *inst, const IrInst *base, const IrInst *index,
                             unsigned size)
{
    if (index->op == IR_CONST && fits_int32(index->integer))
        return emit_pointee(emitter, base, index->integer * inst->scale + inst->offset, FIRST_SCRATCH);
    Memory memory = emit_pointee(emitter, base, inst->offset, FIRST_SCRATCH);
    Register reg = emit_in_register(emitter, index, THIRD_SCRATCH);
    Extension extension = index->type == TY_I32 ? EXTEND_U32 : EXTEND_NONE;
    if (size && !memory.offset && (inst->scale == 1 || inst->scale == size))
        return (Memory){memory.base, 0, reg, extension, inst->scale != 1};
    uint32_t scaling = field_extension(extension, (unsigned)__builtin_ctz(inst->scale));
    arm64_put(&emitter->code, A64_ADD_EXTENDED,
              field_width(8) | field_registers(FIRST_SCRATCH, memory.base, reg) | scaling);
    return arm64_memory(FIRST_SCRATCH, memory.offset);
}

Memory emit_access(Emitter *emitter, const IrInst *inst, unsigned size)
{
    if (inst->op == IR_LOAD_LOCAL || inst->op == IR_STORE_LOCAL)
        return local_memory(emitter, inst, 0);
    if (inst->flags & (IR_MAY_FAULT | IR_MAY_MISALIGN))
        emit_position(emitter, inst);
    switch (inst->op) {
    case IR_PARAM:
        return arm64_memory(FP, FRAME_ARGUMENTS_OFFSET + (int64_t)inst->location.index);
    case IR_TYPE_OF:
        return emit_pointee(emitter, inst->inputs[0], offsetof(Object, type), FIRST_SCRATCH);
    case IR_LENGTH:
        return emit_pointee(emitter, inst->inputs[0], ARRAY_LENGTH_OFFSET, FIRST_SCRATCH);
    default: {
        uint32_t base = inst->op == IR_STORE;
        if (inst->input_count > base + 1)
            return indexed_memory(emitter, inst, inst->inputs[base], inst->inputs[base + 1], size);
        return emit_pointee(emitter, inst->inputs[base], inst->offset, FIRST_SCRATCH);
    }
    }
}
