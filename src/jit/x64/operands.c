/* Finding values, and forming addresses. */
#include "jit/x64/emitter.h"

#include "jit/regalloc/journal.h"

#include <string.h>

enum { POOL_SEARCH_LIMIT = 32 };

X64Operand emit_pooled(Emitter *emitter, uint64_t bits)
{
    uint32_t count = emitter->constants.count;
    for (uint32_t i = count - MIN(count, (uint32_t)POOL_SEARCH_LIMIT); i < count; i++) {
        if (emitter->constants.items[i].bits == bits)
            return x64_at_label(emitter->constants.items[i].label);
    }
    X64Label label = x64_new_label(&emitter->code);
    VECTOR_PUSH(emitter->gen.arena, &emitter->constants, (PoolConstant){bits, label});
    return x64_at_label(label);
}

static int64_t real_bits(IrType type, double real)
{
    if (type == TY_F32) {
        float single = (float)real;
        int32_t bits;
        memcpy(&bits, &single, sizeof bits);
        return bits;
    }
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

X64Operand emit_pooled_real(Emitter *emitter, IrType type, double real)
{
    return emit_pooled(emitter, (uint64_t)real_bits(type, real));
}

static X64Operand local_memory(const IrInst *inst)
{
    return x64_memory(RBP, inst->local->frame_offset + inst->offset);
}

static X64Operand integer_operand(Emitter *emitter, int64_t integer, IrType type, X64Register scratch)
{
    if (fits_int32(integer) || type == TY_I32)
        return x64_immediate((int32_t)integer);
    x64_move_constant(&emitter->code, scratch, integer);
    return x64_register(scratch);
}

static X64Operand folded_operand(Emitter *emitter, const IrInst *value, X64Register scratch)
{
    switch (value->op) {
    case IR_CONST:
        if (ir_is_float(value->type))
            return emit_pooled_real(emitter, value->type, value->real);
        if (value->type == TY_MASK)
            return emit_pooled(emitter, (uint64_t)value->integer);
        return integer_operand(emitter, value->integer, value->type, scratch);
    case IR_VECTOR_CONST:
        return emit_pooled_vector(emitter, value);
    case IR_THREAD:
        return x64_register(THREAD_REGISTER);
    case IR_FRAME:
        return x64_register(RBP);
    case IR_LOCAL_ADDRESS:
        x64_op(&emitter->code, X64_LEA, 8, scratch, local_memory(value));
        return x64_register(scratch);
    default:
        return emit_access(emitter, value);
    }
}

static X64Operand location_operand(Location location)
{
    return location < 0 ? x64_memory(RBP, location) : x64_register((X64Register)location);
}

X64Operand emit_operand(Emitter *emitter, const IrInst *value, X64Register scratch)
{
    Location location = location_of(emitter, value);
    return location == LOCATION_FOLDED ? folded_operand(emitter, value, scratch) : location_operand(location);
}

static bool is_vector_or_mask(IrType type)
{
    return ir_is_vector(type) || type == TY_MASK;
}

void emit_move(Emitter *emitter, X64Register reg, IrType type, X64Operand from)
{
    Assembler *code = &emitter->code;
    if (is_vector_or_mask(type))
        emit_vector_move(emitter, type, x64_register(reg), from);
    else if (from.kind == OPERAND_IMMEDIATE)
        x64_move_constant(code, reg, type == TY_I32 ? (int64_t)(uint32_t)from.value : from.value);
    else if (from.kind == OPERAND_MEMORY)
        x64_op(code, reg >= XMM0 ? X64_MOVS : X64_MOV, ir_type_size(type), reg, from);
    else if (from.base != reg)
        x64_op(code, reg >= XMM0 ? X64_MOVAPS : X64_MOV, ir_type_size(type), reg, from);
}

X64Operand emit_register_or_memory(Emitter *emitter, const IrInst *value, X64Register scratch)
{
    X64Operand operand = emit_operand(emitter, value, scratch);
    if (operand.kind != OPERAND_IMMEDIATE)
        return operand;
    emit_move(emitter, scratch, value->type, operand);
    return x64_register(scratch);
}

static bool is_folded_vector(const Emitter *emitter, const IrInst *value)
{
    return value->op == IR_VECTOR_CONST && location_of(emitter, value) == LOCATION_FOLDED;
}

X64Register emit_in_register(Emitter *emitter, const IrInst *value, X64Register scratch)
{
    if (is_folded_vector(emitter, value)) {
        emit_vector_constant(emitter, value, scratch);
        return scratch;
    }
    X64Operand operand = emit_operand(emitter, value, scratch);
    if (operand.kind == OPERAND_REGISTER)
        return operand.base;
    emit_move(emitter, scratch, value->type, operand);
    return scratch;
}

void emit_into(Emitter *emitter, X64Register reg, const IrInst *value)
{
    /* The bits of a positive zero are those of the integer. */
    if (value->op == IR_CONST && value->integer == 0)
        x64_clear(&emitter->code, reg);
    else if (is_folded_vector(emitter, value))
        emit_vector_constant(emitter, value, reg);
    else
        emit_move(emitter, reg, value->type, emit_operand(emitter, value, reg));
}

void emit_extension(Emitter *emitter, X64Register reg, IrType type, IrType access, X64Operand from)
{
    Assembler *code = &emitter->code;
    switch (access) {
    case TY_I8:
    case TY_I16:
        x64_op(code, access == TY_I8 ? X64_MOVSX_BYTE : X64_MOVSX_WORD, ir_type_size(type), reg, from);
        break;
    case TY_U8:
    case TY_U16:
        x64_op(code, access == TY_U8 ? X64_MOVZX_BYTE : X64_MOVZX_WORD, 4, reg, from);
        break;
    case TY_I32:
        x64_op(code, type == TY_I32 ? X64_MOV : X64_MOVSXD, ir_type_size(type), reg, from);
        break;
    case TY_U32:
        x64_op(code, X64_MOV, 4, reg, from);
        break;
    default:
        emit_move(emitter, reg, access, from);
    }
}

static void store_operand(Emitter *emitter, X64Operand to, unsigned size, X64Operand from)
{
    if (from.kind == OPERAND_MEMORY) {
        x64_op(&emitter->code, X64_MOV, MAX(size, 4), VALUE_SCRATCH, from);
        from = x64_register(VALUE_SCRATCH);
    }
    if (from.kind == OPERAND_REGISTER && from.base >= XMM0)
        x64_op(&emitter->code, X64_MOVS_TO, size, from.base, to);
    else
        x64_binary(&emitter->code, X64_MOV, size, to, from);
}

void emit_store(Emitter *emitter, X64Operand to, IrType access, const IrInst *value)
{
    if (is_vector_or_mask(access)) {
        X64Register scratch = access == TY_MASK ? MASK_SCRATCH : FLOAT_SCRATCH;
        emit_vector_move(emitter, access, to, x64_register(emit_in_register(emitter, value, scratch)));
        return;
    }
    X64Operand from = value->op == IR_CONST && ir_is_float(value->type)
                          ? integer_operand(emitter, real_bits(value->type, value->real), TY_I64, VALUE_SCRATCH)
                          : emit_operand(emitter, value, VALUE_SCRATCH);
    store_operand(emitter, to, ir_type_size(access), from);
}

void target_move(Codegen *gen, Location to, Location from, const IrInst *value)
{
    Emitter *emitter = (Emitter *)gen;
    if (UNLIKELY(gen->journal))
        journal_move(gen->journal, to, from, value);
    if (from == LOCATION_FOLDED && to < 0)
        emit_store(emitter, location_operand(to), value->type, value);
    else if (from == LOCATION_FOLDED)
        emit_into(emitter, (X64Register)to, value);
    else if (is_vector_or_mask(value->type))
        emit_vector_move(emitter, value->type, location_operand(to), location_operand(from));
    else if (to < 0)
        store_operand(emitter, location_operand(to), size_of(value), location_operand(from));
    else
        emit_move(emitter, (X64Register)to, value->type, location_operand(from));
}

/* Room is left for what a block operation adds to the displacement. */
static bool fits_displacement(int64_t base, int64_t offset)
{
    return fits_int32(base) && fits_int32(base + offset) && base + offset < INT32_MAX - STACK_PAGE_SIZE;
}

/* Whether `base + offset` is an address as it stands. */
static bool find_direct_address(const Emitter *emitter, const IrInst *base, int32_t offset, X64Operand *memory)
{
    Location location = location_of(emitter, base);
    if (location_is_register(location))
        *memory = x64_memory((X64Register)location, offset);
    else if (base->op == IR_THREAD || base->op == IR_FRAME)
        *memory = x64_memory(base->op == IR_THREAD ? THREAD_REGISTER : RBP, offset);
    else if (base->op == IR_LOCAL_ADDRESS && fits_displacement(local_memory(base).value, offset))
        *memory = x64_displaced(local_memory(base), offset);
    else if (base->op == IR_CONST && fits_displacement(base->integer, offset))
        *memory = x64_memory(NO_REGISTER, (int32_t)(base->integer + offset));
    else
        return false;
    return true;
}

X64Operand emit_pointee(Emitter *emitter, const IrInst *base, int32_t offset, X64Register scratch)
{
    X64Operand memory;
    if (find_direct_address(emitter, base, offset, &memory))
        return memory;
    return x64_memory(emit_in_register(emitter, base, scratch), offset);
}

X64Operand emit_absolute(Emitter *emitter, const void *address, X64Register scratch)
{
    if (fits_int32((intptr_t)address))
        return x64_memory(NO_REGISTER, (int32_t)(intptr_t)address);
    x64_move_constant(&emitter->code, scratch, (intptr_t)address);
    return x64_memory(scratch, 0);
}

/* For when the index is in the scratch register, which the base would need too. */
static void add_base_to_scratch(Emitter *emitter, const IrInst *base, unsigned scale)
{
    Assembler *code = &emitter->code;
    if (base->op == IR_LOCAL_ADDRESS) {
        x64_op(code, X64_LEA, 8, ADDRESS_SCRATCH, x64_indexed(RBP, ADDRESS_SCRATCH, scale, local_memory(base).value));
        return;
    }
    if (scale > 1)
        x64_with_immediate(code, X64_SHL_IMMEDIATE, 8, x64_register(ADDRESS_SCRATCH), __builtin_ctz(scale));
    X64Operand addend = base->op == IR_CONST ? emit_pooled(emitter, (uint64_t)base->integer)
                                             : location_operand(location_of(emitter, base));
    x64_op(code, X64_ADD, 8, ADDRESS_SCRATCH, addend);
}

static X64Operand indexed_address(Emitter *emitter, const IrInst *inst, const IrInst *base, const IrInst *index)
{
    if (is_small_constant(index) && fits_int32(index->integer * inst->scale + inst->offset))
        return emit_pointee(emitter, base, (int32_t)(index->integer * inst->scale + inst->offset), ADDRESS_SCRATCH);
    X64Operand memory;
    X64Register index_register = emit_in_register(emitter, index, ADDRESS_SCRATCH);
    if (index_register != ADDRESS_SCRATCH) {
        memory = emit_pointee(emitter, base, inst->offset, ADDRESS_SCRATCH);
    } else if (!find_direct_address(emitter, base, inst->offset, &memory)) {
        add_base_to_scratch(emitter, base, inst->scale);
        return x64_memory(ADDRESS_SCRATCH, inst->offset);
    }
    return x64_indexed(memory.base, index_register, inst->scale, memory.value);
}

X64Operand emit_access(Emitter *emitter, const IrInst *inst)
{
    if (inst->op == IR_LOAD_LOCAL || inst->op == IR_STORE_LOCAL)
        return local_memory(inst);
    if (inst->flags & IR_MAY_FAULT)
        emit_position(emitter, inst);
    switch (inst->op) {
    case IR_PARAM:
        return x64_memory(RBP, FRAME_ARGUMENTS_OFFSET + (int32_t)inst->location.index);
    case IR_TYPE_OF:
        return emit_pointee(emitter, inst->inputs[0], offsetof(Object, type), ADDRESS_SCRATCH);
    case IR_LENGTH:
        return emit_pointee(emitter, inst->inputs[0], ARRAY_LENGTH_OFFSET, ADDRESS_SCRATCH);
    default: {
        uint32_t base = inst->op == IR_STORE;
        if (inst->input_count > base + 1)
            return indexed_address(emitter, inst, inst->inputs[base], inst->inputs[base + 1]);
        return emit_pointee(emitter, inst->inputs[base], inst->offset, ADDRESS_SCRATCH);
    }
    }
}
