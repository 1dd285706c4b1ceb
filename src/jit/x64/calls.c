/* Managed calls, tail calls, and the three kinds of call into C. Stack arguments get their room call by call. */
#include "jit/x64/emitter.h"

#include "jit/regalloc/moves.h"
#include "jit/x64/guards.h"

enum { UNROLLED_SLIDE_LIMIT = 128 };

X64Register parameter_register(IrLocation location)
{
    switch (location.place) {
    case PLACE_INTEGER:
        return argument_register(location.index);
    case PLACE_FLOAT:
        return XMM0 + location.index;
    case PLACE_RETURN_BUFFER:
        return RBX;
    default:
        return NO_REGISTER;
    }
}

X64Register result_register(IrLocation location)
{
    static const uint8_t integers[RESULT_REGISTER_COUNT] = {RAX, RDX, RCX, RSI};
    return location.place == PLACE_FLOAT ? XMM0 + location.index : integers[location.index];
}

static void store_stack_argument(Emitter *emitter, const IrArgument *argument, const IrInst *value)
{
    X64Operand to = x64_memory(RSP, (int32_t)argument->location.index);
    if (!argument->shape) {
        emit_store(emitter, to, value->type, value);
        return;
    }
    X64Operand from = emit_pointee(emitter, value, 0, VALUE_SCRATCH);
    emit_block_copy(emitter, to, from, argument->shape->size, ADDRESS_SCRATCH);
}

/* Also puts a computed target in the cell register. Returns the number of vector arguments. */
static uint32_t pass_arguments(Emitter *emitter, const IrInst *inst)
{
    const IrCall *call = inst->call;
    Move moves[ALL_REGISTER_COUNT];
    uint32_t move_count = 0;
    uint32_t vector_count = 0;
    emit_stack_growth(emitter, call->stack_bytes);
    for (uint32_t i = 0; i < inst->input_count; i++) {
        const IrInst *value = inst->inputs[i];
        X64Register reg = i < call->argument_count ? parameter_register(call->arguments[i].location) : CELL_REGISTER;
        if (reg == NO_REGISTER) {
            store_stack_argument(emitter, &call->arguments[i], value);
            continue;
        }
        vector_count += reg >= XMM0;
        if (location_of(emitter, value) != (Location)reg)
            moves[move_count++] = (Move){(Location)reg, location_of(emitter, value), value};
    }
    moves_emit(&emitter->gen, moves, move_count);
    return vector_count;
}

static X64Operand managed_target(Emitter *emitter, const IrCall *call)
{
    if (call->target && call->is_linked)
        return x64_displaced(emit_absolute(emitter, call->target, CELL_REGISTER), offsetof(Cell, code));
    if (call->target)
        x64_move_constant(&emitter->code, CELL_REGISTER, (intptr_t)call->target);
    return is_guarded(call) ? guard_for(emitter, call) : x64_memory(CELL_REGISTER, offsetof(Cell, code));
}

void emit_return_address(Emitter *emitter, Safepoint live)
{
    emitter->last_return_address = x64_offset(&emitter->code);
    codegen_note_safepoint(&emitter->gen, emitter->last_return_address, live);
}

/* A sampler takes a non-null frame to mean that the anchor is complete, so the frame is set last. */
static void set_anchor(Emitter *emitter, X64Label return_address)
{
    Assembler *code = &emitter->code;
    x64_op(code, X64_LEA, 8, ADDRESS_SCRATCH, x64_at_label(return_address));
    x64_op(code, X64_MOV_TO, 8, ADDRESS_SCRATCH, THREAD_FIELD(anchor.pc));
    x64_op(code, X64_MOV_TO, 8, RBP, THREAD_FIELD(anchor.frame));
}

static void clear_anchor(Emitter *emitter)
{
    _Static_assert(offsetof(Anchor, pc) == offsetof(Anchor, frame) + 8, "one store clears both");
    emit_block_zero(emitter, THREAD_FIELD(anchor.frame), VECTOR_SIZE, NO_REGISTER);
}

static void set_mode(Emitter *emitter, int32_t mode)
{
    x64_binary(&emitter->code, X64_MOV, 4, THREAD_FIELD(mode), x64_immediate(mode));
}

static void enter_native_mode(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    X64Label ready = x64_new_label(code);
    set_mode(emitter, MODE_NATIVE);
    x64_binary(code, X64_CMP, 4, THREAD_FIELD(sampling), x64_immediate(SAMPLING_OFF));
    x64_jump(code, CC_EQUAL, ready);
    x64_unary(code, X64_CALL, 4,
              emit_absolute(emitter, (const void *)&helper_table[HELPER_NATIVE_ENTRY], VALUE_SCRATCH));
    x64_bind(code, ready);
}

static void raise_if_failed(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    if (!emitter->raise)
        emitter->raise = x64_new_label(code);
    x64_binary(code, X64_CMP, sizeof(ErrorKind), THREAD_FIELD(error.kind), x64_immediate(ERR_NONE));
    x64_jump(code, CC_NOT_EQUAL, emitter->raise);
}

static void call_c(Emitter *emitter, const IrInst *inst, uint32_t vector_count)
{
    Assembler *code = &emitter->code;
    const IrCall *call = inst->call;
    X64Label return_address = x64_new_label(code);
    x64_move_constant(code, RAX, vector_count);
    emit_clear_upper_parts(emitter);
    set_anchor(emitter, return_address);
    if (call->kind == CALL_NATIVE)
        enter_native_mode(emitter);
    X64Operand target =
        call->target ? emit_absolute(emitter, call->target, CELL_REGISTER) : x64_register(CELL_REGISTER);
    x64_unary(code, X64_CALL, 4, is_guarded(call) ? guard_for(emitter, call) : target);
    x64_bind(code, return_address);
    emit_return_address(emitter, call->kind == CALL_LEAF ? (Safepoint){0} : emitter->gen.live);
    if (call->stack_bytes)
        x64_binary(code, X64_ADD, 8, x64_register(RSP), x64_immediate((int32_t)call->stack_bytes));
    if (call->kind == CALL_RUNTIME) {
        raise_if_failed(emitter);
    } else if (call->kind == CALL_NATIVE) {
        set_mode(emitter, MODE_MANAGED);
        emit_native_return_poll(emitter, inst);
    }
    clear_anchor(emitter);
}

void emit_call(Emitter *emitter, const IrInst *inst, X64Register result)
{
    ASSERT(result == NO_REGISTER);
    emit_position(emitter, inst);
    uint32_t vector_count = pass_arguments(emitter, inst);
    if (inst->call->kind != CALL_MANAGED) {
        call_c(emitter, inst, vector_count);
        return;
    }
    x64_unary(&emitter->code, X64_CALL, 4, managed_target(emitter, inst->call));
    emit_return_address(emitter, emitter->gen.live);
}

/* Moves the stack arguments up to a frame offset. The two areas may overlap, so the highest part goes first. */
static void slide_arguments(Emitter *emitter, int32_t size, int32_t destination)
{
    Assembler *code = &emitter->code;
    if (size <= UNROLLED_SLIDE_LIMIT) {
        for (int32_t at = size - VECTOR_SIZE; at >= 0; at -= VECTOR_SIZE)
            emit_block_copy(emitter, x64_memory(RBP, destination + at), x64_memory(RSP, at), VECTOR_SIZE, NO_REGISTER);
        return;
    }
    x64_move_constant(code, ADDRESS_SCRATCH, size - VECTOR_SIZE);
    uint32_t loop = x64_offset(code);
    x64_op(code, X64_MOVUPS, 4, FLOAT_SCRATCH, x64_indexed(RSP, ADDRESS_SCRATCH, 1, 0));
    x64_op(code, X64_MOVUPS_TO, 4, FLOAT_SCRATCH, x64_indexed(RBP, ADDRESS_SCRATCH, 1, destination));
    x64_binary(code, X64_SUB, 4, x64_register(ADDRESS_SCRATCH), x64_immediate(VECTOR_SIZE));
    x64_jump_to(code, CC_ABOVE_EQUAL, loop);
}

/* The new arguments must end where ours do. They may cover the frame's link, which waits in two registers that
 * carry no argument. */
static void replace_frame(Emitter *emitter, int32_t incoming, int32_t outgoing)
{
    Assembler *code = &emitter->code;
    int32_t destination = FRAME_ARGUMENTS_OFFSET + incoming - outgoing;
    if (incoming == outgoing) {
        slide_arguments(emitter, outgoing, destination);
        x64_bare(code, X64_LEAVE);
        return;
    }
    x64_op(code, X64_MOV, 8, RAX, x64_memory(RBP, offsetof(FrameLink, return_address)));
    x64_op(code, X64_MOV, 8, R14, x64_memory(RBP, offsetof(FrameLink, caller)));
    slide_arguments(emitter, outgoing, destination);
    x64_op(code, X64_LEA, 8, RSP, x64_memory(RBP, destination));
    x64_unary(code, X64_PUSH, 4, x64_register(RAX));
    x64_op(code, X64_MOV, 8, RBP, x64_register(R14));
}

/* The arguments are built below the frame as for any call, since they may come from those that they replace. */
void emit_tail_call(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    uint32_t incoming = emitter->gen.function->stack_argument_bytes;
    pass_arguments(emitter, inst);
    emit_shadow_pop(emitter, RBP, RAX);
    if (incoming || inst->call->stack_bytes)
        replace_frame(emitter, (int32_t)incoming, (int32_t)inst->call->stack_bytes);
    else
        emit_leave(emitter);
    x64_unary(&emitter->code, X64_JMP, 4, managed_target(emitter, inst->call));
}
