/* Plain loads and stores, block operations and the write barrier. ordering.c says which accesses are not plain. */
#include "jit/arm64/emitter.h"

enum { UNROLL_LIMIT = 128, WORD_PAIR_SIZE = 16, VECTOR_PAIR_SIZE = 32 };

void emit_load(Emitter *emitter, const IrInst *inst, Register result)
{
    if (inst->flags & IR_VOLATILE) {
        emit_ordered_load(emitter, inst, result);
        return;
    }
    IrType access = inst->access;
    if (inst->op == IR_TYPE_OF || inst->op == IR_LENGTH)
        access = TY_U32;
    else if (inst->op == IR_PARAM)
        access = inst->type;
    emit_load_from(emitter, result, access, emit_access(emitter, inst, ir_type_size(access)));
}

void emit_store_instruction(Emitter *emitter, const IrInst *inst, Register result)
{
    if (store_needs_order(inst))
        emit_ordered_store(emitter, inst, result);
    else
        emit_store(emitter, emit_access(emitter, inst, ir_type_size(inst->access)), inst->access, inst->inputs[0]);
}

void emit_address(Emitter *emitter, const IrInst *inst, Register result)
{
    emit_move(emitter, TY_I64, result, emit_address_of(emitter, emit_access(emitter, inst, 0), result));
}

void emit_null_check(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    emit_position(emitter, inst);
    emit_load_from(emitter, ZR, TY_U8, emit_pointee(emitter, inst->inputs[0], 0, FIRST_SCRATCH));
}

/* Takes the card's index from FIRST_SCRATCH. */
static void mark_card(Emitter *emitter, Memory table)
{
    emit_load_from(emitter, SECOND_SCRATCH, TY_I64, table);
    arm64_move_constant(&emitter->code, THIRD_SCRATCH, CARD_DIRTY);
    emit_store_to(emitter, (Memory){SECOND_SCRATCH, 0, FIRST_SCRATCH, EXTEND_NONE, false}, TY_U8, THIRD_SCRATCH);
}

void emit_barrier(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Assembler *code = &emitter->code;
    const IrInst *base = inst->inputs[0];
    if (base->op == IR_LOCAL_ADDRESS)
        return;
    Register slot = emit_address_of(emitter, emit_access(emitter, inst, 0), FIRST_SCRATCH);
    if (base->type == TY_REF) {
        arm64_shift(code, SHIFT_RIGHT, 8, FIRST_SCRATCH, slot, CARD_SHIFT);
        mark_card(emitter, THREAD_FIELD(card_table.biased_cards));
        return;
    }
    _Static_assert(offsetof(CardTable, count) == offsetof(CardTable, heap_base) + 8, "one load reads both");
    arm64_pair(code, A64_LDP, SECOND_SCRATCH, THIRD_SCRATCH, THREAD_FIELD(card_table.heap_base));
    arm64_op(code, A64_SUB, 8, FIRST_SCRATCH, slot, SECOND_SCRATCH);
    arm64_shift(code, SHIFT_RIGHT, 8, FIRST_SCRATCH, FIRST_SCRATCH, CARD_SHIFT);
    arm64_op(code, A64_SUBS, 8, ZR, FIRST_SCRATCH, THIRD_SCRATCH);
    uint32_t outside = arm64_skip(code, jump_if(CC_ABOVE_EQUAL));
    mark_card(emitter, THREAD_FIELD(card_table.cards));
    arm64_land(code, outside);
}

/* Pieces shrink as they ascend, so each starts at a multiple of its size and none splits a pointer. A wider access
 * counts as one atomic access for each aligned word. */
static IrType largest_piece(uint32_t size)
{
    static const uint8_t types[] = {TY_U8, TY_U16, TY_I32, TY_I64, TY_V128};
    return types[31 - __builtin_clz(size)];
}

static Memory displaced(Memory memory, uint32_t distance)
{
    return arm64_memory(memory.base, memory.offset + distance);
}

/* Puts the address in `scratch` for a loop to advance, or if pairs cannot reach all of the block. */
static Memory prepare_block(Emitter *emitter, Memory memory, uint32_t size, Arm64Insn pair, Register scratch)
{
    bool has_pairs = size >= 2 * (uint32_t)pair_unit(arm64_insn_bits[pair]);
    bool is_in_reach =
        arm64_pair_reaches(pair, memory.offset) && arm64_pair_reaches(pair, memory.offset + UNROLL_LIMIT);
    if (size <= UNROLL_LIMIT && (!has_pairs || is_in_reach))
        return memory;
    arm64_move(&emitter->code, 8, scratch, emit_address_of(emitter, memory, scratch));
    return arm64_memory(scratch, 0);
}

static uint32_t begin_loop(Emitter *emitter, uint32_t trips)
{
    arm64_move_constant(&emitter->code, THIRD_SCRATCH, trips);
    return arm64_offset(&emitter->code);
}

static void end_loop(Emitter *emitter, uint32_t loop)
{
    arm64_arithmetic_constant(&emitter->code, A64_SUBS, 4, THIRD_SCRATCH, THIRD_SCRATCH, 1);
    arm64_jump_back(&emitter->code, jump_if(CC_NOT_EQUAL), loop);
}

void emit_block_copy(Emitter *emitter, Memory to, Memory from, uint32_t size)
{
    Assembler *code = &emitter->code;
    to = prepare_block(emitter, to, size, A64_STP_Q, FIRST_SCRATCH);
    from = prepare_block(emitter, from, size, A64_LDP_Q, SECOND_SCRATCH);
    if (size > UNROLL_LIMIT) {
        uint32_t loop = begin_loop(emitter, size / VECTOR_PAIR_SIZE);
        arm64_pair(code, A64_LDP_Q_AFTER, FLOAT_SCRATCH, SECOND_FLOAT_SCRATCH, displaced(from, VECTOR_PAIR_SIZE));
        arm64_pair(code, A64_STP_Q_AFTER, FLOAT_SCRATCH, SECOND_FLOAT_SCRATCH, displaced(to, VECTOR_PAIR_SIZE));
        end_loop(emitter, loop);
        size %= VECTOR_PAIR_SIZE;
    }
    uint32_t done = 0;
    for (; done + VECTOR_PAIR_SIZE <= size; done += VECTOR_PAIR_SIZE) {
        arm64_pair(code, A64_LDP_Q, FLOAT_SCRATCH, SECOND_FLOAT_SCRATCH, displaced(from, done));
        arm64_pair(code, A64_STP_Q, FLOAT_SCRATCH, SECOND_FLOAT_SCRATCH, displaced(to, done));
    }
    while (done < size) {
        IrType piece = largest_piece(size - done);
        Register reg = piece == TY_V128 ? FLOAT_SCRATCH : THIRD_SCRATCH;
        emit_load_from(emitter, reg, piece, displaced(from, done));
        emit_store_to(emitter, displaced(to, done), piece, reg);
        done += ir_type_size(piece);
    }
}

void emit_block_zero(Emitter *emitter, Memory to, uint32_t size)
{
    to = prepare_block(emitter, to, size, A64_STP, FIRST_SCRATCH);
    if (size > UNROLL_LIMIT) {
        arm64_put(&emitter->code, A64_MOVI_ZEROS, field_registers(FLOAT_SCRATCH, X0, X0));
        uint32_t loop = begin_loop(emitter, size / VECTOR_PAIR_SIZE);
        arm64_pair(&emitter->code, A64_STP_Q_AFTER, FLOAT_SCRATCH, FLOAT_SCRATCH, displaced(to, VECTOR_PAIR_SIZE));
        end_loop(emitter, loop);
        size %= VECTOR_PAIR_SIZE;
    }
    uint32_t done = 0;
    for (; done + WORD_PAIR_SIZE <= size; done += WORD_PAIR_SIZE)
        arm64_pair(&emitter->code, A64_STP, ZR, ZR, displaced(to, done));
    while (done < size) {
        IrType piece = largest_piece(size - done);
        emit_store_to(emitter, displaced(to, done), piece, ZR);
        done += ir_type_size(piece);
    }
}

static Memory begin_block_operation(Emitter *emitter, const IrInst *inst)
{
    if (inst->flags & IR_MAY_FAULT)
        emit_position(emitter, inst);
    if (block_needs_order(inst))
        arm64_put(&emitter->code, A64_DMB, 0);
    return emit_pointee(emitter, inst->inputs[0], 0, FIRST_SCRATCH);
}

void emit_copy(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Memory to = begin_block_operation(emitter, inst);
    emit_block_copy(emitter, to, emit_pointee(emitter, inst->inputs[1], 0, SECOND_SCRATCH), inst->shape->size);
    if (inst->flags & IR_VOLATILE)
        arm64_put(&emitter->code, A64_DMB_LOADS, 0);
}

void emit_zero(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    emit_block_zero(emitter, begin_block_operation(emitter, inst), inst->shape->size);
}
