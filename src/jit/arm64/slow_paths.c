/* Inline sequences that sometimes need a helper, and the out-of-line code that calls it. */
#include "jit/arm64/emitter.h"

static SlowPath open_slow_path(Emitter *emitter, const IrInst *inst, Helper helper, int64_t argument)
{
    return (SlowPath){
        .inst = inst,
        .block = emitter->block,
        .helper = helper,
        .label = arm64_new_label(&emitter->code),
        .result = LOCATION_FOLDED,
        .argument = argument,
        .live = emitter->gen.live,
    };
}

/* The slow path comes back to this point. */
static void close_slow_path(Emitter *emitter, SlowPath *path)
{
    path->resume = arm64_offset(&emitter->code);
    VECTOR_PUSH(emitter->gen.arena, &emitter->slow_paths, *path);
}

static void call_helper_if(Emitter *emitter, Jump jump, SlowPath path)
{
    arm64_jump(&emitter->code, jump, path.label);
    close_slow_path(emitter, &path);
}

static Label throw_label(Emitter *emitter, const IrInst *inst, ErrorKind kind)
{
    const SlowPath *alike = slow_paths_find_throw(&emitter->slow_paths, emitter->block, inst, kind);
    if (alike)
        return alike->label;
    SlowPath path = open_slow_path(emitter, inst, HELPER_THROW_KIND, kind);
    path.live = (Safepoint){0};
    VECTOR_PUSH(emitter->gen.arena, &emitter->slow_paths, path);
    return path.label;
}

void emit_throw_if(Emitter *emitter, Jump jump, const IrInst *inst, ErrorKind kind)
{
    arm64_jump(&emitter->code, jump, throw_label(emitter, inst, kind));
}

/* Takes the limit from FIRST_SCRATCH. */
static void poll(Emitter *emitter, SlowPath path)
{
    uint32_t operands = field_registers(ZR, SP, FIRST_SCRATCH) | field_extension(EXTEND_NONE, 0);
    arm64_put(&emitter->code, A64_SUBS_EXTENDED, field_width(8) | operands);
    call_helper_if(emitter, jump_if(CC_BELOW_EQUAL), path);
}

void emit_poll(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    emit_load_from(emitter, FIRST_SCRATCH, TY_I64, THREAD_FIELD(poll_limit));
    poll(emitter, open_slow_path(emitter, inst, HELPER_POLL, 0));
}

/* The anchor still names the call, so that is the safepoint which counts. */
void emit_native_return_poll(Emitter *emitter, const IrInst *call)
{
    SlowPath path = open_slow_path(emitter, call, HELPER_NATIVE_RETURN, 0);
    path.live = (Safepoint){0};
    emit_load_acquire(emitter, FIRST_SCRATCH, 8, emit_address_of(emitter, THREAD_FIELD(poll_limit), FIRST_SCRATCH));
    poll(emitter, path);
}

void emit_class_init(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    arm64_move_constant(&emitter->code, FIRST_SCRATCH, (uintptr_t)&inst->table->state->initialized);
    emit_load_acquire(emitter, FIRST_SCRATCH, 4, FIRST_SCRATCH);
    call_helper_if(emitter, jump_if_zero(FIRST_SCRATCH, 4),
                   open_slow_path(emitter, inst, HELPER_CLASS_INIT, (intptr_t)inst->table));
}

void emit_count(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Memory counter = arm64_memory(FIRST_SCRATCH, 0);
    arm64_move_constant(&emitter->code, FIRST_SCRATCH, (uint64_t)inst->integer);
    emit_load_from(emitter, SECOND_SCRATCH, TY_I32, counter);
    arm64_arithmetic_constant(&emitter->code, A64_SUBS, 4, SECOND_SCRATCH, SECOND_SCRATCH, 1);
    emit_store_to(emitter, counter, TY_I32, SECOND_SCRATCH);
    call_helper_if(emitter, jump_if(CC_MINUS), open_slow_path(emitter, inst, HELPER_TIER_UP, inst->integer));
}

void emit_ensure(Emitter *emitter, const IrInst *inst, Register result)
{
    SlowPath path = open_slow_path(emitter, inst, inst->lazy.helper, inst->lazy.argument);
    path.result = (Location)result;
    emit_into(emitter, result, inst->inputs[0]);
    call_helper_if(emitter, jump_if_zero(result, size_of(inst)), path);
}

/* Leaves the free memory's start in `object`, and its end in THIRD_SCRATCH. */
static void load_free_memory(Emitter *emitter, Register object)
{
    _Static_assert(offsetof(Mutator, allocation_end) == offsetof(Mutator, allocation_next) + 8, "one load reads both");
    arm64_pair(&emitter->code, A64_LDP, object, THIRD_SCRATCH, THREAD_FIELD(allocation_next));
}

/* Claims the memory from `object` up to SECOND_SCRATCH, if the thread has that much. */
static void bump(Emitter *emitter, const SlowPath *path, Register object)
{
    Assembler *code = &emitter->code;
    arm64_op(code, A64_SUBS, 8, ZR, SECOND_SCRATCH, THIRD_SCRATCH);
    arm64_jump(code, jump_if(CC_ABOVE), path->label);
    emit_store_to(emitter, THREAD_FIELD(allocation_next), TY_I64, SECOND_SCRATCH);
    arm64_move_constant(code, SECOND_SCRATCH, low_pointer(path->inst->table));
    emit_store_to(emitter, arm64_memory(object, offsetof(Object, type)), TY_I32, SECOND_SCRATCH);
}

static void bump_fixed_size(Emitter *emitter, const SlowPath *path, Register object, size_t size)
{
    load_free_memory(emitter, object);
    arm64_arithmetic_constant(&emitter->code, A64_ADD, 8, SECOND_SCRATCH, object, (int64_t)size);
    bump(emitter, path, object);
}

void emit_new_object(Emitter *emitter, const IrInst *inst, Register result)
{
    SlowPath path = open_slow_path(emitter, inst, HELPER_NEW_OBJECT, (intptr_t)inst->table);
    path.result = (Location)result;
    if (is_allocated_inline(inst->table))
        bump_fixed_size(emitter, &path, result, instance_size(inst->table, 0));
    else
        arm64_jump(&emitter->code, jump_always(), path.label);
    close_slow_path(emitter, &path);
}

/* Leaves the array in CELL_REGISTER. The unsigned comparison sends a negative length to the helper too. */
static void bump_variable_size(Emitter *emitter, const SlowPath *path)
{
    Assembler *code = &emitter->code;
    const MethodTable *table = path->inst->table;
    int64_t rounded_base = (int64_t)table->base_size - BASE_SIZE_BIAS + OBJECT_ALIGNMENT - 1;
    Register length = emit_input(emitter, path->inst, 0);
    Register end = SECOND_SCRATCH;
    arm64_arithmetic_constant(code, A64_SUBS, 8, ZR, length, longest_small_array(table));
    arm64_jump(code, jump_if(CC_ABOVE), path->label);
    load_free_memory(emitter, CELL_REGISTER);
    arm64_move_constant(code, end, table->flags & TABLE_ELEMENT_SIZE_MASK);
    arm64_put(code, A64_MADD, field_width(8) | field_registers(end, end, length) | field_fourth(CELL_REGISTER));
    arm64_arithmetic_constant(code, A64_ADD, 8, end, end, rounded_base);
    arm64_logical_constant(code, A64_AND, 8, end, end, -(uint64_t)OBJECT_ALIGNMENT);
    bump(emitter, path, CELL_REGISTER);
    emit_store_to(emitter, arm64_memory(CELL_REGISTER, ARRAY_LENGTH_OFFSET), TY_I32, length);
}

void emit_new_array(Emitter *emitter, const IrInst *inst, Register result)
{
    const IrInst *length = inst->inputs[0];
    SlowPath path = open_slow_path(emitter, inst, HELPER_NEW_ARRAY, (intptr_t)inst->table);
    path.result = (Location)result;
    path.second_argument = location_of(emitter, length);
    if (length->op == IR_CONST && (uint64_t)length->integer <= longest_small_array(inst->table)) {
        bump_fixed_size(emitter, &path, result, instance_size(inst->table, (size_t)length->integer));
        emit_store(emitter, arm64_memory(result, ARRAY_LENGTH_OFFSET), TY_I32, length);
    } else {
        bump_variable_size(emitter, &path);
        emit_move(emitter, TY_REF, result, CELL_REGISTER);
    }
    close_slow_path(emitter, &path);
}

Label veneer_of(Emitter *emitter, Helper helper)
{
    if (!emitter->veneers[helper])
        emitter->veneers[helper] = arm64_new_label(&emitter->code);
    return emitter->veneers[helper];
}

void emit_load_slot(Emitter *emitter, Register reg, const void *slot)
{
    arm64_move_constant(&emitter->code, reg, (uintptr_t)slot);
    emit_load_from(emitter, reg, TY_I64, arm64_memory(reg, 0));
}

static void emit_slow_path(Emitter *emitter, const SlowPath *path)
{
    Assembler *code = &emitter->code;
    emit_range(emitter, path->block);
    arm64_bind(code, path->label);
    emit_position(emitter, path->inst);
    if (path->helper == HELPER_NEW_ARRAY) {
        target_move(&emitter->gen, HELPER_REGISTER, path->second_argument, path->inst->inputs[0]);
        emit_store_to(emitter, THREAD_FIELD(helper_argument), TY_I64, HELPER_REGISTER);
    }
    bool keeps_predicates = path->resume && path->inst->op != IR_CALL;
    if (keeps_predicates)
        emit_predicates_push(emitter);
    if (slow_path_has_argument(path))
        arm64_move_constant(code, HELPER_REGISTER, (uint64_t)path->argument);
    arm64_refer(code, A64_BL, X0, veneer_of(emitter, path->helper));
    emit_return_address(emitter, path->live);
    slow_path_note_return(&emitter->gen, path, arm64_offset(code));
    if (keeps_predicates)
        emit_predicates_pop(emitter);
    if (path->result != LOCATION_FOLDED)
        emit_move(emitter, TY_I64, (Register)path->result, HELPER_REGISTER);
    if (path->resume)
        arm64_jump_back(code, jump_always(), path->resume);
    else
        arm64_put(code, A64_BRK, 0);
}

void emit_slow_paths(Emitter *emitter)
{
    emitter->stack_depth = 0;
    VECTOR_EACH(path, &emitter->slow_paths)
        emit_slow_path(emitter, path);
    for (Helper helper = 0; helper < HELPER_COUNT; helper++) {
        if (!emitter->veneers[helper])
            continue;
        arm64_bind(&emitter->code, emitter->veneers[helper]);
        emit_load_slot(emitter, SECOND_SCRATCH, (const void *)&helper_table[helper]);
        arm64_put(&emitter->code, A64_BR, field_registers(X0, SECOND_SCRATCH, X0));
    }
}
