/* Prologs, epilogs, and whatever else moves the stack pointer. The stack never grows by more than a page without
 * being touched, so that it cannot step over its guard. */
#include "jit/x64/emitter.h"

#include "jit/regalloc/moves.h"
#include "jit/x64/guards.h"

#include <string.h>

enum { PATCHABLE_SUB_SIZE = 7, NEAR_JUMP_SIZE = 5, NEAR_JUMP_OPCODE = 0xE9 };

static void touch_stack(Emitter *emitter)
{
    x64_op(&emitter->code, X64_TEST, 4, RAX, x64_memory(RSP, 0));
}

/* Takes the unsigned size from ADDRESS_SCRATCH. */
static void grow_by_pages(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    X64Operand left = x64_register(ADDRESS_SCRATCH);
    uint32_t test = x64_skip(code, CC_ALWAYS);
    uint32_t loop = x64_offset(code);
    x64_binary(code, X64_SUB, 8, x64_register(RSP), x64_immediate(STACK_PAGE_SIZE));
    touch_stack(emitter);
    x64_binary(code, X64_SUB, 8, left, x64_immediate(STACK_PAGE_SIZE));
    x64_land(code, test);
    x64_binary(code, X64_CMP, 8, left, x64_immediate(STACK_PAGE_SIZE));
    x64_jump_to(code, CC_ABOVE, loop);
    x64_binary(code, X64_SUB, 8, x64_register(RSP), left);
    touch_stack(emitter);
}

void emit_stack_growth(Emitter *emitter, uint32_t size)
{
    if (size >= STACK_PAGE_SIZE) {
        x64_move_constant(&emitter->code, ADDRESS_SCRATCH, size);
        grow_by_pages(emitter);
    } else if (size) {
        x64_binary(&emitter->code, X64_SUB, 8, x64_register(RSP), x64_immediate((int32_t)size));
    }
}

static uint32_t aligned_frame_size(const Emitter *emitter)
{
    return (uint32_t)align_up(emitter->gen.frame_size, STACK_ALIGNMENT);
}

static void save_stack_pointer(Emitter *emitter)
{
    x64_op(&emitter->code, X64_MOV_TO, 8, RSP, x64_memory(RBP, emitter->gen.stack_pointer_offset));
}

void emit_prolog(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    emit_branch_target(emitter);
    x64_unary(code, X64_PUSH, 4, x64_register(RBP));
    x64_op(code, X64_MOV_TO, 8, RSP, x64_register(RBP));
    emit_shadow_push(emitter, RBP, VALUE_SCRATCH);
    if (emitter->is_frame_final) {
        emit_stack_growth(emitter, aligned_frame_size(emitter));
    } else {
        emitter->frame_allocation = x64_offset(code);
        x64_binary(code, X64_SUB, 8, x64_register(RSP), x64_immediate(INT32_MAX));
    }
    uint32_t zeroed_size = emitter->gen.zeroed_size;
    emit_block_zero(emitter, x64_memory(RBP, -(int32_t)zeroed_size), zeroed_size, ADDRESS_SCRATCH);
    if (emitter->gen.stack_pointer_offset)
        save_stack_pointer(emitter);
}

/* Completes a prolog that was emitted before the size was known. A large frame is probed out of line. */
void emit_final_frame_size(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    uint32_t patch = emitter->frame_allocation;
    uint32_t size = aligned_frame_size(emitter);
    if (size < STACK_PAGE_SIZE) {
        memcpy(code->start + patch + PATCHABLE_SUB_SIZE - sizeof size, &size, sizeof size);
        return;
    }
    emit_range(emitter, &(IrBlock){.handler = NO_HANDLER});
    uint32_t distance = x64_offset(code) - (patch + NEAR_JUMP_SIZE);
    emit_stack_growth(emitter, size);
    x64_jump_to(code, CC_ALWAYS, patch + PATCHABLE_SUB_SIZE);
    memset(code->start + patch, 0xCC, PATCHABLE_SUB_SIZE);
    code->start[patch] = NEAR_JUMP_OPCODE;
    memcpy(code->start + patch + 1, &distance, sizeof distance);
}

void emit_leave(Emitter *emitter)
{
    /* The return address that was checked is the one by the frame pointer. */
    if (emitter->is_frame_final && !emitter->gen.frame_size && !keeps_shadow_stack())
        x64_unary(&emitter->code, X64_POP, 4, x64_register(RBP));
    else
        x64_bare(&emitter->code, X64_LEAVE);
}

static void return_and_pop(Emitter *emitter, uint32_t size)
{
    Assembler *code = &emitter->code;
    if (size && size <= UINT16_MAX) {
        x64_with_immediate(code, X64_RET_AND_POP, 4, x64_register(RAX), size);
        return;
    }
    if (size) {
        x64_unary(code, X64_POP, 4, x64_register(ADDRESS_SCRATCH));
        x64_binary(code, X64_ADD, 8, x64_register(RSP), x64_immediate((int32_t)size));
        x64_unary(code, X64_PUSH, 4, x64_register(ADDRESS_SCRATCH));
    }
    x64_bare(code, X64_RET);
}

void emit_return(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    Move moves[RESULT_REGISTER_COUNT];
    ASSERT(inst->input_count <= COUNT_OF(moves));
    for (uint32_t i = 0; i < inst->input_count; i++)
        moves[i] = (Move){target_preferred_input(inst, i), location_of(emitter, inst->inputs[i]), inst->inputs[i]};
    moves_emit(&emitter->gen, moves, inst->input_count);
    emit_shadow_pop(emitter, RBP, VALUE_SCRATCH);
    emit_leave(emitter);
    return_and_pop(emitter, emitter->gen.function->stack_argument_bytes);
}

void emit_end_filter(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    emit_into(emitter, RAX, inst->inputs[0]);
    emit_shadow_pop(emitter, RSP, VALUE_SCRATCH);
    x64_unary(&emitter->code, X64_POP, 4, x64_register(RBP));
    x64_bare(&emitter->code, X64_RET);
}

/* Takes a non-zero, aligned size from ADDRESS_SCRATCH. */
static void grow_with_zeros(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    x64_clear(code, FLOAT_SCRATCH);
    uint32_t loop = x64_offset(code);
    x64_binary(code, X64_SUB, 8, x64_register(RSP), x64_immediate(VECTOR_SIZE));
    x64_op(code, X64_MOVUPS_TO, 4, FLOAT_SCRATCH, x64_memory(RSP, 0));
    x64_binary(code, X64_SUB, 8, x64_register(ADDRESS_SCRATCH), x64_immediate(VECTOR_SIZE));
    x64_jump_to(code, CC_NOT_EQUAL, loop);
}

void emit_stack_allocate(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Assembler *code = &emitter->code;
    X64Operand size = x64_register(ADDRESS_SCRATCH);
    X64Operand carry = x64_register(VALUE_SCRATCH);
    emit_into(emitter, ADDRESS_SCRATCH, inst->inputs[0]);
    x64_clear(code, result);
    /* Rounding saturates, so that an absurd size overflows the stack instead of becoming zero. */
    x64_binary(code, X64_ADD, 8, size, x64_immediate(STACK_ALIGNMENT - 1));
    x64_binary(code, X64_SBB, 8, carry, carry);
    x64_binary(code, X64_OR, 8, size, carry);
    x64_binary(code, X64_AND, 8, size, x64_immediate(-STACK_ALIGNMENT));
    uint32_t empty = x64_skip(code, CC_EQUAL);
    if (inst->integer)
        grow_with_zeros(emitter);
    else
        grow_by_pages(emitter);
    save_stack_pointer(emitter);
    emit_move(emitter, result, TY_I64, x64_register(RSP));
    x64_land(code, empty);
}
