/* Managed calls, tail calls, and the three kinds of call into C. Stack arguments get their room call by call. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/guards.h"
#include "jit/regalloc/moves.h"

/* In a tail call these hold no argument, and nothing else is live. */
#define CALLERS_FRAME X9
#define NEW_STACK_POINTER X10

enum { UNROLLED_SLIDE_LIMIT = 128 };

Register parameter_register(IrLocation location)
{
    switch (location.place) {
    case PLACE_INTEGER:
        return argument_register(location.index);
    case PLACE_FLOAT:
        return V0 + location.index;
    case PLACE_RETURN_BUFFER:
        return X8;
    default:
        return NO_REGISTER;
    }
}

Register result_register(IrLocation location)
{
    return (location.place == PLACE_FLOAT ? V0 : X0) + location.index;
}

static void store_stack_argument(Emitter *emitter, const IrArgument *argument, const IrInst *value)
{
    Memory to = arm64_memory(SP, argument->location.index);
    if (argument->shape)
        emit_block_copy(emitter, to, emit_pointee(emitter, value, 0, SECOND_SCRATCH), argument->shape->size);
    else
        emit_store(emitter, to, value->type, value);
}

/* Also puts a computed target in the cell register. */
static void pass_arguments(Emitter *emitter, const IrInst *inst)
{
    const IrCall *call = inst->call;
    Move moves[ALL_REGISTER_COUNT];
    uint32_t move_count = 0;
    uint32_t body_depth = emitter->stack_depth;
    emit_stack_growth(emitter, call->stack_bytes);
    emitter->stack_depth += body_depth ? call->stack_bytes : 0;
    for (uint32_t i = 0; i < inst->input_count; i++) {
        const IrInst *value = inst->inputs[i];
        Register reg = i < call->argument_count ? parameter_register(call->arguments[i].location) : CELL_REGISTER;
        if (reg == NO_REGISTER)
            store_stack_argument(emitter, &call->arguments[i], value);
        else if (location_of(emitter, value) != (Location)reg)
            moves[move_count++] = (Move){(Location)reg, location_of(emitter, value), value};
    }
    moves_emit(&emitter->gen, moves, move_count);
    emitter->stack_depth = body_depth;
}

static void load_managed_target(Emitter *emitter, const IrCall *call, Register reg)
{
    if (call->target)
        arm64_move_constant(&emitter->code, CELL_REGISTER, (uintptr_t)call->target);
    if (is_guarded(call))
        emit_load_slot(emitter, reg, (const void *)&helper_table[HELPER_GUARDED_CALL]);
    else
        emit_load_from(emitter, reg, TY_I64, arm64_memory(CELL_REGISTER, offsetof(Cell, code)));
}

static void call_through(Emitter *emitter, Register reg)
{
    arm64_put(&emitter->code, A64_BLR, field_registers(X0, reg, X0));
}

void emit_return_address(Emitter *emitter, Safepoint live)
{
    emitter->last_return_address = arm64_offset(&emitter->code);
    codegen_note_safepoint(&emitter->gen, emitter->last_return_address, live);
}

static void set_anchor(Emitter *emitter, Register frame, Register pc)
{
    _Static_assert(offsetof(Anchor, pc) == offsetof(Anchor, frame) + 8, "one store sets both");
    arm64_pair(&emitter->code, A64_STP, frame, pc, THREAD_FIELD(anchor.frame));
}

/* A collector that is already waiting takes the new mode as leave to start, with no further fence. So the store
 * releases the anchor, the frame, and all that this thread wrote to the heap. */
static void enter_native_mode(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    arm64_move_constant(code, SECOND_SCRATCH, MODE_NATIVE);
    emit_store_release(emitter, emit_address_of(emitter, THREAD_FIELD(mode), FIRST_SCRATCH), 4, SECOND_SCRATCH);
    _Static_assert(SAMPLING_OFF == 0, "it is tested as zero");
    emit_load_from(emitter, FIRST_SCRATCH, TY_I32, THREAD_FIELD(sampling));
    uint32_t ready = arm64_skip(code, jump_if_zero(FIRST_SCRATCH, 4));
    arm64_refer(code, A64_BL, X0, veneer_of(emitter, HELPER_NATIVE_ENTRY));
    arm64_land(code, ready);
}

/* The processor may poll before the mode is seen, but the fence that a collector issues for all threads comes either
 * after the store or before the poll. The poll acquires, so that a collection that has just ended is seen whole. */
static void leave_native_mode(Emitter *emitter, const IrInst *inst)
{
    _Static_assert(MODE_MANAGED == 0, "it is stored as zero");
    emit_store_to(emitter, THREAD_FIELD(mode), TY_I32, ZR);
    emit_native_return_poll(emitter, inst);
}

static void raise_if_failed(Emitter *emitter)
{
    _Static_assert(ERR_NONE == 0 && sizeof(ErrorKind) == 4, "it is tested as a zero word");
    emit_load_from(emitter, FIRST_SCRATCH, TY_I32, THREAD_FIELD(error.kind));
    arm64_jump(&emitter->code, jump_opposite(jump_if_zero(FIRST_SCRATCH, 4)), veneer_of(emitter, HELPER_RAISE));
}

static void call_c(Emitter *emitter, const IrInst *inst)
{
    Assembler *code = &emitter->code;
    const IrCall *call = inst->call;
    Label return_address = arm64_new_label(code);
    arm64_refer(code, A64_ADR, FIRST_SCRATCH, return_address);
    set_anchor(emitter, FP, FIRST_SCRATCH);
    if (call->kind == CALL_NATIVE)
        enter_native_mode(emitter);
    if (call->target)
        emit_load_slot(emitter, CELL_REGISTER, call->target);
    if (is_guarded(call))
        arm64_refer(code, A64_BL, X0, veneer_of(emitter, HELPER_GUARDED_NATIVE));
    else
        call_through(emitter, CELL_REGISTER);
    arm64_bind(code, return_address);
    emit_return_address(emitter, call->kind == CALL_LEAF ? (Safepoint){0} : emitter->gen.live);
    if (call->stack_bytes)
        arm64_arithmetic_constant(code, A64_ADD, 8, SP, SP, call->stack_bytes);
    if (call->kind == CALL_RUNTIME)
        raise_if_failed(emitter);
    else if (call->kind == CALL_NATIVE)
        leave_native_mode(emitter, inst);
    set_anchor(emitter, ZR, ZR);
}

void emit_call(Emitter *emitter, const IrInst *inst, Register result)
{
    ASSERT(result == NO_REGISTER);
    emit_position(emitter, inst);
    pass_arguments(emitter, inst);
    if (inst->call->kind != CALL_MANAGED) {
        call_c(emitter, inst);
        return;
    }
    load_managed_target(emitter, inst->call, FIRST_SCRATCH);
    call_through(emitter, FIRST_SCRATCH);
    emit_return_address(emitter, emitter->gen.live);
}

/* Moves the stack arguments up to NEW_STACK_POINTER. The two areas may overlap, so the highest part goes first. */
static void slide_arguments(Emitter *emitter, int64_t size)
{
    Assembler *code = &emitter->code;
    if (size <= UNROLLED_SLIDE_LIMIT) {
        for (int64_t at = size - VECTOR_SIZE; at >= 0; at -= VECTOR_SIZE) {
            emit_load_from(emitter, FLOAT_SCRATCH, TY_V128, arm64_memory(SP, at));
            emit_store_to(emitter, arm64_memory(NEW_STACK_POINTER, at), TY_V128, FLOAT_SCRATCH);
        }
        return;
    }
    arm64_move_constant(code, FIRST_SCRATCH, (uint64_t)size - VECTOR_SIZE);
    uint32_t loop = arm64_offset(code);
    emit_load_from(emitter, FLOAT_SCRATCH, TY_V128, (Memory){SP, 0, FIRST_SCRATCH, EXTEND_NONE, false});
    emit_store_to(emitter, (Memory){NEW_STACK_POINTER, 0, FIRST_SCRATCH, EXTEND_NONE, false}, TY_V128, FLOAT_SCRATCH);
    arm64_arithmetic_constant(code, A64_SUBS, 8, FIRST_SCRATCH, FIRST_SCRATCH, VECTOR_SIZE);
    arm64_jump_back(code, jump_if(CC_ABOVE_EQUAL), loop);
}

/* The new arguments must end where ours do, and may cover the frame's link. The return address was signed with the
 * stack pointer that this method started with. */
static void replace_frame(Emitter *emitter, int64_t incoming, int64_t outgoing)
{
    Assembler *code = &emitter->code;
    arm64_pair(code, A64_LDP, CALLERS_FRAME, X17, arm64_memory(FP, 0));
    if (signs_returns()) {
        arm64_arithmetic_constant(code, A64_ADD, 8, X16, FP, FRAME_ARGUMENTS_OFFSET);
        arm64_put(code, A64_AUTIA1716, 0);
    }
    arm64_arithmetic_constant(code, A64_ADD, 8, NEW_STACK_POINTER, FP, FRAME_ARGUMENTS_OFFSET + incoming - outgoing);
    slide_arguments(emitter, outgoing);
    arm64_move(code, 8, LR, X17);
    arm64_move(code, 8, FIRST_SCRATCH, THIRD_SCRATCH);
    arm64_move(code, 8, SP, NEW_STACK_POINTER);
    arm64_move(code, 8, FP, CALLERS_FRAME);
}

/* The arguments are built below the frame as for any call, since they may come from those that they replace. A null
 * cell faults while the frame is still there. */
void emit_tail_call(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    uint32_t incoming = emitter->gen.function->stack_argument_bytes;
    emit_position(emitter, inst);
    pass_arguments(emitter, inst);
    load_managed_target(emitter, inst->call, THIRD_SCRATCH);
    emit_shadow_pop(emitter, FP);
    if (incoming || inst->call->stack_bytes) {
        replace_frame(emitter, incoming, inst->call->stack_bytes);
    } else {
        arm64_move(&emitter->code, 8, FIRST_SCRATCH, THIRD_SCRATCH);
        emit_leave(emitter);
    }
    arm64_put(&emitter->code, A64_BR, field_registers(X0, FIRST_SCRATCH, X0));
}
