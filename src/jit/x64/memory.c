/* Loads, stores, block operations, atomic operations and the write barrier. */
#include "jit/x64/emitter.h"

#include "os/cpu.h"

enum { UNROLL_LIMIT = 128, LEAST_VECTOR_MOVE = 4 };

void emit_load(Emitter *emitter, const IrInst *inst, X64Register result)
{
    IrType access = inst->access;
    if (inst->op == IR_TYPE_OF || inst->op == IR_LENGTH)
        access = TY_U32;
    else if (inst->op == IR_PARAM)
        access = inst->type;
    emit_extension(emitter, result, inst->type, access, emit_access(emitter, inst));
}

/* The stored value is folded arithmetic, whose first input is a load of the same memory. */
static void modify_in_place(Emitter *emitter, const IrInst *store)
{
    const IrInst *operation = store->inputs[0];
    const IrInst *load = operation->inputs[0];
    X64Operand memory = emit_access(emitter, load->flags & IR_MAY_FAULT ? load : store);
    X64Operand operand = is_small_constant(operation->inputs[1])
                             ? emit_operand(emitter, operation->inputs[1], VALUE_SCRATCH)
                             : x64_register(emit_in_register(emitter, operation->inputs[1], VALUE_SCRATCH));
    x64_binary(&emitter->code, arithmetic_insn(operation), ir_type_size(store->access), memory, operand);
}

static void store_low_part(Emitter *emitter, const IrInst *store)
{
    X64Register vector = emit_in_register(emitter, store->inputs[0]->inputs[0], FLOAT_SCRATCH);
    X64Operand to = emit_access(emitter, store);
    if (ir_is_vector(store->access))
        emit_vector_move(emitter, store->access, to, x64_register(vector));
    else
        x64_op(&emitter->code, X64_MOVS_TO, ir_type_size(store->access), vector, to);
}

void emit_store_instruction(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    const IrInst *value = inst->inputs[0];
    if (location_of(emitter, value) != LOCATION_FOLDED || is_rematerialized(value))
        emit_store(emitter, emit_access(emitter, inst), inst->access, value);
    else if (value->op == IR_PART)
        store_low_part(emitter, inst);
    else
        modify_in_place(emitter, inst);
}

static bool fills_general_register(IrType access)
{
    return (1 << TY_I32 | 1 << TY_I64 | 1 << TY_REF | 1 << TY_BYREF) >> access & 1;
}

void emit_load_local(Emitter *emitter, const IrInst *inst, X64Register result)
{
    if (fills_general_register(inst->access))
        x64_move_in_frame(&emitter->code, X64_MOV, size_of(inst), result, inst->local->frame_offset + inst->offset);
    else
        emit_load(emitter, inst, result);
}

void emit_store_local(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Location value = location_of(emitter, inst->inputs[0]);
    int32_t offset = inst->local->frame_offset + inst->offset;
    if (fills_general_register(inst->access) && location_is_register(value))
        x64_move_in_frame(&emitter->code, X64_MOV_TO, ir_type_size(inst->access), (X64Register)value, offset);
    else
        emit_store_instruction(emitter, inst, result);
}

static void load_address(Emitter *emitter, X64Register reg, X64Operand memory)
{
    if (memory.index == NO_REGISTER && memory.base != NO_REGISTER && !memory.value)
        emit_move(emitter, reg, TY_I64, x64_register(memory.base));
    else
        x64_op(&emitter->code, X64_LEA, 8, reg, memory);
}

void emit_address(Emitter *emitter, const IrInst *inst, X64Register result)
{
    load_address(emitter, result, emit_access(emitter, inst));
}

void emit_null_check(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    emit_position(emitter, inst);
    x64_op(&emitter->code, X64_CMP_TO, 1, RAX, emit_pointee(emitter, inst->inputs[0], 0, ADDRESS_SCRATCH));
}

void emit_barrier(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    Assembler *code = &emitter->code;
    const IrInst *base = inst->inputs[0];
    X64Operand card = x64_register(ADDRESS_SCRATCH);
    if (base->op == IR_LOCAL_ADDRESS)
        return;
    load_address(emitter, ADDRESS_SCRATCH, emit_access(emitter, inst));
    if (base->type == TY_REF) {
        x64_with_immediate(code, X64_SHR_IMMEDIATE, 8, card, CARD_SHIFT);
        x64_binary(code, X64_ADD, 8, card, THREAD_FIELD(card_table.biased_cards));
        x64_binary(code, X64_MOV, 1, x64_memory(ADDRESS_SCRATCH, 0), x64_immediate(CARD_DIRTY));
        return;
    }
    x64_binary(code, X64_SUB, 8, card, THREAD_FIELD(card_table.heap_base));
    x64_with_immediate(code, X64_SHR_IMMEDIATE, 8, card, CARD_SHIFT);
    x64_binary(code, X64_CMP, 8, card, THREAD_FIELD(card_table.count));
    uint32_t outside = x64_skip(code, CC_ABOVE_EQUAL);
    x64_binary(code, X64_ADD, 8, card, THREAD_FIELD(card_table.cards));
    x64_binary(code, X64_MOV, 1, x64_memory(ADDRESS_SCRATCH, 0), x64_immediate(CARD_DIRTY));
    x64_land(code, outside);
}

/* Pieces shrink as they ascend, so each starts at a multiple of its size and none splits a pointer. */
static unsigned largest_piece(uint32_t size)
{
    unsigned piece = 1u << (31 - __builtin_clz(size));
    return piece <= VECTOR_SIZE ? piece : MIN(piece, MAX(cpu_preferred_vector_size(), (uint32_t)VECTOR_SIZE));
}

static X64Operand with_counter(X64Operand memory, X64Register counter)
{
    return x64_indexed(memory.base, counter, 1, memory.value);
}

static void repeat_until(Emitter *emitter, uint32_t loop, X64Register counter, int32_t stride, uint32_t end)
{
    x64_binary(&emitter->code, X64_ADD, 4, x64_register(counter), x64_immediate(stride));
    x64_binary(&emitter->code, X64_CMP, 4, x64_register(counter), x64_immediate((int32_t)end));
    x64_jump_to(&emitter->code, CC_BELOW, loop);
}

static void copy_piece(Emitter *emitter, X64Operand to, X64Operand from, unsigned size, X64Register spare)
{
    Assembler *code = &emitter->code;
    if (size < LEAST_VECTOR_MOVE) {
        x64_op(code, size == 1 ? X64_MOVZX_BYTE : X64_MOVZX_WORD, 4, spare, from);
        x64_op(code, X64_MOV_TO, size, spare, to);
    } else if (size < VECTOR_SIZE) {
        x64_op(code, X64_MOVS, size, FLOAT_SCRATCH, from);
        x64_op(code, X64_MOVS_TO, size, FLOAT_SCRATCH, to);
    } else {
        emit_vector_move(emitter, ir_vector_type(size), to, from);
    }
}

void emit_block_copy(Emitter *emitter, X64Operand to, X64Operand from, uint32_t size, X64Register counter)
{
    uint32_t done = 0;
    if (size > UNROLL_LIMIT) {
        uint32_t stride = largest_piece(size);
        done = size - size % stride;
        x64_clear(&emitter->code, counter);
        uint32_t loop = x64_offset(&emitter->code);
        copy_piece(emitter, with_counter(to, counter), with_counter(from, counter), stride, counter);
        repeat_until(emitter, loop, counter, (int32_t)stride, done);
    }
    while (done < size) {
        /* A shape with an odd end has no pointers, so the last piece may overlap the one before. */
        if (size - done < LEAST_VECTOR_MOVE && size >= LEAST_VECTOR_MOVE)
            done = size - LEAST_VECTOR_MOVE;
        unsigned piece = largest_piece(size - done);
        copy_piece(emitter, x64_displaced(to, (int32_t)done), x64_displaced(from, (int32_t)done), piece, counter);
        done += piece;
    }
}

static void store_zeros(Emitter *emitter, X64Operand to, unsigned size)
{
    if (size >= VECTOR_SIZE)
        emit_vector_move(emitter, ir_vector_type(size), to, x64_register(FLOAT_SCRATCH));
    else
        x64_binary(&emitter->code, X64_MOV, size, to, x64_immediate(0));
}

void emit_block_zero(Emitter *emitter, X64Operand to, uint32_t size, X64Register counter)
{
    Assembler *code = &emitter->code;
    uint32_t done = 0;
    if (size >= VECTOR_SIZE)
        x64_clear(code, FLOAT_SCRATCH);
    if (size > 2 * UNROLL_LIMIT) {
        uint32_t piece = largest_piece(size);
        done = size - size % (2 * piece);
        x64_clear(code, counter);
        uint32_t loop = x64_offset(code);
        store_zeros(emitter, with_counter(to, counter), piece);
        store_zeros(emitter, with_counter(x64_displaced(to, (int32_t)piece), counter), piece);
        repeat_until(emitter, loop, counter, 2 * (int32_t)piece, done);
    }
    while (done < size) {
        unsigned piece = largest_piece(size - done);
        store_zeros(emitter, x64_displaced(to, (int32_t)done), piece);
        done += piece;
    }
}

bool copy_needs_rax(const IrShape *shape)
{
    return shape->size < LEAST_VECTOR_MOVE || shape->size > UNROLL_LIMIT;
}

static X64Operand pointee_without_rax(Emitter *emitter, const IrInst *base, int32_t offset, X64Register scratch)
{
    X64Operand memory = emit_pointee(emitter, base, offset, scratch);
    if (memory.base != RAX)
        return memory;
    emit_move(emitter, scratch, TY_I64, x64_register(RAX));
    return x64_memory(scratch, memory.value);
}

void emit_copy(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    __auto_type find = copy_needs_rax(inst->shape) ? pointee_without_rax : emit_pointee;
    if (inst->flags & IR_MAY_FAULT)
        emit_position(emitter, inst);
    X64Operand to = find(emitter, inst->inputs[0], 0, ADDRESS_SCRATCH);
    X64Operand from = find(emitter, inst->inputs[1], 0, VALUE_SCRATCH);
    emit_block_copy(emitter, to, from, inst->shape->size, RAX);
}

void emit_zero(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    if (inst->flags & IR_MAY_FAULT)
        emit_position(emitter, inst);
    X64Operand to = emit_pointee(emitter, inst->inputs[0], 0, ADDRESS_SCRATCH);
    emit_block_zero(emitter, to, inst->shape->size, VALUE_SCRATCH);
}

void emit_exchange(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Operand memory = emit_pointee(emitter, inst->inputs[1], inst->offset, ADDRESS_SCRATCH);
    X64Insn insn = inst->op == IR_EXCHANGE ? X64_XCHG : X64_LOCK_XADD;
    emit_into(emitter, VALUE_SCRATCH, inst->inputs[0]);
    x64_op(&emitter->code, insn, ir_type_size(inst->access), VALUE_SCRATCH, memory);
    emit_extension(emitter, result, inst->type, inst->access, x64_register(VALUE_SCRATCH));
}

void emit_compare_exchange(Emitter *emitter, const IrInst *inst, X64Register result)
{
    X64Operand memory = pointee_without_rax(emitter, inst->inputs[1], inst->offset, ADDRESS_SCRATCH);
    emit_into(emitter, VALUE_SCRATCH, inst->inputs[0]);
    emit_into(emitter, RAX, inst->inputs[2]);
    x64_op(&emitter->code, X64_LOCK_CMPXCHG, ir_type_size(inst->access), VALUE_SCRATCH, memory);
    emit_extension(emitter, result, inst->type, inst->access, x64_register(RAX));
}

/* A locked instruction orders ordinary memory as mfence does, and sooner. */
void emit_fence(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    if (inst->integer)
        x64_with_immediate(&emitter->code, X64_LOCK_OR_IMMEDIATE, 4, x64_memory(RSP, 0), 0);
}
