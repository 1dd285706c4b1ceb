/* Prologs, epilogs, and whatever else moves the stack pointer. The stack never grows by more than a page without
 * being touched, so that it cannot step over its guard. vm/arm64/frame_state.h knows the shape of an epilog. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/guards.h"
#include "jit/regalloc/moves.h"

enum { LARGEST_IMMEDIATE = 0xFFF000 };

static void touch_stack(Emitter *emitter)
{
    emit_load_from(emitter, ZR, TY_I64, arm64_memory(SP, 0));
}

/* Takes the unsigned size from FIRST_SCRATCH. */
static void grow_by_pages(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    uint32_t test = arm64_skip(code, jump_always());
    uint32_t loop = arm64_offset(code);
    arm64_arithmetic_constant(code, A64_SUB, 8, SP, SP, STACK_PAGE_SIZE);
    touch_stack(emitter);
    arm64_arithmetic_constant(code, A64_SUB, 8, FIRST_SCRATCH, FIRST_SCRATCH, STACK_PAGE_SIZE);
    arm64_land(code, test);
    arm64_arithmetic_constant(code, A64_SUBS, 8, ZR, FIRST_SCRATCH, STACK_PAGE_SIZE);
    arm64_jump_back(code, jump_if(CC_ABOVE), loop);
    arm64_put(code, A64_SUB_EXTENDED,
              field_width(8) | field_registers(SP, SP, FIRST_SCRATCH) | field_extension(EXTEND_NONE, 0));
    touch_stack(emitter);
}

void emit_stack_growth(Emitter *emitter, uint32_t size)
{
    if (size >= STACK_PAGE_SIZE) {
        arm64_move_constant(&emitter->code, FIRST_SCRATCH, size);
        grow_by_pages(emitter);
    } else if (size) {
        arm64_arithmetic_constant(&emitter->code, A64_SUB, 8, SP, SP, size);
    }
}

static uint32_t aligned_frame_size(const Emitter *emitter)
{
    return (uint32_t)align_up(emitter->gen.frame_size, STACK_ALIGNMENT);
}

static void save_stack_pointer(Emitter *emitter, Register copy)
{
    arm64_move(&emitter->code, 8, copy, SP);
    emit_store_to(emitter, frame_memory(emitter, emitter->gen.stack_pointer_offset), TY_I64, copy);
}

void emit_link(Emitter *emitter)
{
    emit_entry_guard(emitter);
    arm64_pair(&emitter->code, A64_STP_BEFORE, FP, LR, arm64_memory(SP, -(int64_t)sizeof(FrameLink)));
}

void emit_prolog(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    emit_link(emitter);
    arm64_move(code, 8, FP, SP);
    emitter->prolog_size = arm64_offset(code);
    emit_shadow_push(emitter);
    if (emitter->is_frame_final)
        emit_stack_growth(emitter, aligned_frame_size(emitter));
    else
        emitter->frame_allocation = arm64_skip(code, jump_always());
    uint32_t zeroed_size = emitter->gen.zeroed_size;
    emit_block_zero(emitter, arm64_memory(FP, -(int64_t)zeroed_size), zeroed_size);
    if (emitter->gen.stack_pointer_offset)
        save_stack_pointer(emitter, FIRST_SCRATCH);
}

/* Completes a prolog that was emitted before the size was known. A large frame is probed out of line. */
void emit_final_frame_size(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    uint32_t size = aligned_frame_size(emitter);
    if (size < STACK_PAGE_SIZE) {
        arm64_arithmetic_constant(code, A64_SUB, 8, SP, SP, size);
        code->words.items[emitter->frame_allocation] = VECTOR_POP(&code->words);
        return;
    }
    emit_range(emitter, &(IrBlock){.handler = NO_HANDLER});
    arm64_land(code, emitter->frame_allocation);
    emit_stack_growth(emitter, size);
    arm64_jump_back(code, jump_always(), (emitter->frame_allocation + 1) * INSN_SIZE);
}

static void pop_link(Emitter *emitter)
{
    arm64_pair(&emitter->code, A64_LDP_AFTER, FP, LR, arm64_memory(SP, sizeof(FrameLink)));
    if (signs_returns())
        arm64_put(&emitter->code, A64_AUTIASP, 0);
}

void emit_leave(Emitter *emitter)
{
    /* The return address that was checked is the one by the frame pointer. */
    if (!emitter->is_frame_final || emitter->gen.frame_size || options.shadow_stack == SHADOW_STACK_SOFTWARE)
        arm64_move(&emitter->code, 8, SP, FP);
    pop_link(emitter);
}

void emit_return(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Move moves[RESULT_REGISTER_COUNT];
    ASSERT(inst->input_count <= COUNT_OF(moves));
    for (uint32_t i = 0; i < inst->input_count; i++)
        moves[i] = (Move){target_preferred_input(inst, i), location_of(emitter, inst->inputs[i]), inst->inputs[i]};
    moves_emit(&emitter->gen, moves, inst->input_count);
    emit_shadow_pop(emitter, FP);
    emit_leave(emitter);
    /* In steps that need no register, since LR is taken again. */
    for (uint32_t left = emitter->gen.function->stack_argument_bytes; left;) {
        uint32_t step = MIN(left, (uint32_t)LARGEST_IMMEDIATE);
        arm64_arithmetic_constant(&emitter->code, A64_ADD, 8, SP, SP, step);
        left -= step;
    }
    arm64_put(&emitter->code, A64_RET, 0);
}

void emit_end_filter(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    emit_into(emitter, X0, inst->inputs[0]);
    emit_shadow_pop(emitter, SP);
    pop_link(emitter);
    arm64_put(&emitter->code, A64_RET, 0);
}

/* Takes a non-zero, aligned size from FIRST_SCRATCH. */
static void grow_with_zeros(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    uint32_t loop = arm64_offset(code);
    arm64_pair(code, A64_STP_BEFORE, ZR, ZR, arm64_memory(SP, -STACK_ALIGNMENT));
    arm64_arithmetic_constant(code, A64_SUBS, 8, FIRST_SCRATCH, FIRST_SCRATCH, STACK_ALIGNMENT);
    arm64_jump_back(code, jump_if(CC_NOT_EQUAL), loop);
}

void emit_stack_allocate(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    Register size = FIRST_SCRATCH;
    /* Rounding saturates, so that an absurd size overflows the stack instead of becoming zero. */
    arm64_arithmetic_constant(code, A64_ADDS, 8, size, emit_input(emitter, inst, 0), STACK_ALIGNMENT - 1);
    arm64_put(code, A64_CSINV, field_width(8) | field_registers(size, size, ZR) | field_condition(CC_BELOW));
    arm64_logical_constant(code, A64_AND, 8, size, size, -(uint64_t)STACK_ALIGNMENT);
    arm64_move_constant(code, result, 0);
    uint32_t empty = arm64_skip(code, jump_if_zero(size, 8));
    if (inst->integer)
        grow_with_zeros(emitter);
    else
        grow_by_pages(emitter);
    save_stack_pointer(emitter, result);
    arm64_land(code, empty);
}
