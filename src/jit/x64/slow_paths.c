/* Inline sequences that sometimes need a helper, and the out-of-line code that calls it. */
#include "jit/x64/emitter.h"

static SlowPath open_slow_path(Emitter *emitter, const IrInst *inst, Helper helper, int64_t argument)
{
    return (SlowPath){
        .inst = inst,
        .block = emitter->block,
        .helper = helper,
        .label = x64_new_label(&emitter->code),
        .result = LOCATION_FOLDED,
        .argument = argument,
        .live = emitter->gen.live,
    };
}

/* The slow path comes back to this point. */
static void close_slow_path(Emitter *emitter, SlowPath *path)
{
    path->resume = x64_offset(&emitter->code);
    VECTOR_PUSH(emitter->gen.arena, &emitter->slow_paths, *path);
}

static void call_helper_if(Emitter *emitter, X64Condition condition, SlowPath path)
{
    x64_jump(&emitter->code, condition, path.label);
    close_slow_path(emitter, &path);
}

static X64Label throw_label(Emitter *emitter, const IrInst *inst, ErrorKind kind)
{
    const SlowPath *alike = slow_paths_find_throw(&emitter->slow_paths, emitter->block, inst, kind);
    if (alike)
        return alike->label;
    SlowPath path = open_slow_path(emitter, inst, HELPER_THROW_KIND, kind);
    path.live = (Safepoint){0};
    VECTOR_PUSH(emitter->gen.arena, &emitter->slow_paths, path);
    return path.label;
}

void emit_throw_if(Emitter *emitter, X64Condition condition, const IrInst *inst, ErrorKind kind)
{
    x64_jump(&emitter->code, condition, throw_label(emitter, inst, kind));
}

static void poll(Emitter *emitter, SlowPath path)
{
    x64_op(&emitter->code, X64_CMP, 8, RSP, THREAD_FIELD(poll_limit));
    call_helper_if(emitter, CC_BELOW_EQUAL, path);
}

void emit_poll(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    poll(emitter, open_slow_path(emitter, inst, HELPER_POLL, 0));
}

/* The anchor still names the call, so that is the safepoint which counts. */
void emit_native_return_poll(Emitter *emitter, const IrInst *call)
{
    SlowPath path = open_slow_path(emitter, call, HELPER_NATIVE_RETURN, 0);
    path.live = (Safepoint){0};
    poll(emitter, path);
}

void emit_class_init(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    X64Operand flag = emit_absolute(emitter, (const void *)&inst->table->state->initialized, ADDRESS_SCRATCH);
    x64_binary(&emitter->code, X64_CMP, 4, flag, x64_immediate(0));
    call_helper_if(emitter, CC_EQUAL, open_slow_path(emitter, inst, HELPER_CLASS_INIT, (intptr_t)inst->table));
}

void emit_count(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED X64Register result)
{
    X64Operand counter = emit_absolute(emitter, (const void *)(uintptr_t)inst->integer, ADDRESS_SCRATCH);
    x64_binary(&emitter->code, X64_SUB, 4, counter, x64_immediate(1));
    call_helper_if(emitter, CC_SIGN, open_slow_path(emitter, inst, HELPER_TIER_UP, inst->integer));
}

void emit_ensure(Emitter *emitter, const IrInst *inst, X64Register result)
{
    SlowPath path = open_slow_path(emitter, inst, inst->lazy.helper, inst->lazy.argument);
    path.result = (Location)result;
    emit_into(emitter, result, inst->inputs[0]);
    x64_op(&emitter->code, X64_TEST, size_of(inst), result, x64_register(result));
    call_helper_if(emitter, CC_EQUAL, path);
}

/* Claims the memory from `object` up to ADDRESS_SCRATCH, if the thread has that much. */
static void bump(Emitter *emitter, const SlowPath *path, X64Register object)
{
    Assembler *code = &emitter->code;
    X64Operand type = x64_immediate((int32_t)low_pointer(path->inst->table));
    x64_op(code, X64_CMP, 8, ADDRESS_SCRATCH, THREAD_FIELD(allocation_end));
    x64_jump(code, CC_ABOVE, path->label);
    x64_op(code, X64_MOV_TO, 8, ADDRESS_SCRATCH, THREAD_FIELD(allocation_next));
    x64_binary(code, X64_MOV, 4, x64_memory(object, offsetof(Object, type)), type);
}

static void bump_fixed_size(Emitter *emitter, const SlowPath *path, X64Register object, size_t size)
{
    x64_op(&emitter->code, X64_MOV, 8, object, THREAD_FIELD(allocation_next));
    x64_op(&emitter->code, X64_LEA, 8, ADDRESS_SCRATCH, x64_memory(object, (int32_t)size));
    bump(emitter, path, object);
}

void emit_new_object(Emitter *emitter, const IrInst *inst, X64Register result)
{
    SlowPath path = open_slow_path(emitter, inst, HELPER_NEW_OBJECT, (intptr_t)inst->table);
    path.result = (Location)result;
    if (is_allocated_inline(inst->table))
        bump_fixed_size(emitter, &path, result, instance_size(inst->table, 0));
    else
        x64_jump(&emitter->code, CC_ALWAYS, path.label);
    close_slow_path(emitter, &path);
}

/* Leaves the array in VALUE_SCRATCH. The unsigned comparison sends a negative length to the helper too. */
static void bump_variable_size(Emitter *emitter, const SlowPath *path)
{
    Assembler *code = &emitter->code;
    const MethodTable *table = path->inst->table;
    uint32_t element_size = table->flags & TABLE_ELEMENT_SIZE_MASK;
    int32_t rounded_base = (int32_t)table->base_size - BASE_SIZE_BIAS + OBJECT_ALIGNMENT - 1;
    X64Operand length = emit_register_or_memory(emitter, path->inst->inputs[0], ADDRESS_SCRATCH);
    x64_binary(code, X64_CMP, 8, length, x64_immediate((int32_t)longest_small_array(table)));
    x64_jump(code, CC_ABOVE, path->label);
    x64_encode(code, X64_IMUL_IMMEDIATE, 4, ADDRESS_SCRATCH, length, element_size);
    x64_op(code, X64_MOV, 8, VALUE_SCRATCH, THREAD_FIELD(allocation_next));
    x64_op(code, X64_LEA, 8, ADDRESS_SCRATCH, x64_indexed(VALUE_SCRATCH, ADDRESS_SCRATCH, 1, rounded_base));
    x64_binary(code, X64_AND, 8, x64_register(ADDRESS_SCRATCH), x64_immediate(-OBJECT_ALIGNMENT));
    bump(emitter, path, VALUE_SCRATCH);
}

void emit_new_array(Emitter *emitter, const IrInst *inst, X64Register result)
{
    const IrInst *length = inst->inputs[0];
    SlowPath path = open_slow_path(emitter, inst, HELPER_NEW_ARRAY, (intptr_t)inst->table);
    path.result = (Location)result;
    path.second_argument = location_of(emitter, length);
    if (length->op == IR_CONST && (uint64_t)length->integer <= longest_small_array(inst->table)) {
        bump_fixed_size(emitter, &path, result, instance_size(inst->table, (size_t)length->integer));
        emit_store(emitter, x64_memory(result, ARRAY_LENGTH_OFFSET), TY_I32, length);
    } else {
        bump_variable_size(emitter, &path);
        X64Register count = emit_in_register(emitter, length, ADDRESS_SCRATCH);
        x64_op(&emitter->code, X64_MOV_TO, 4, count, x64_memory(VALUE_SCRATCH, ARRAY_LENGTH_OFFSET));
        emit_move(emitter, result, TY_REF, x64_register(VALUE_SCRATCH));
    }
    close_slow_path(emitter, &path);
}

static X64Operand helper_slot(Emitter *emitter, Helper helper)
{
    return emit_absolute(emitter, (const void *)&helper_table[helper], VALUE_SCRATCH);
}

static void emit_slow_path(Emitter *emitter, const SlowPath *path)
{
    Assembler *code = &emitter->code;
    emit_range(emitter, path->block);
    x64_bind(code, path->label);
    emit_position(emitter, path->inst);
    if (path->helper == HELPER_NEW_ARRAY) {
        target_move(&emitter->gen, HELPER_REGISTER, path->second_argument, path->inst->inputs[0]);
        x64_op(code, X64_MOV_TO, 8, HELPER_REGISTER, THREAD_FIELD(helper_argument));
    }
    if (slow_path_has_argument(path))
        x64_move_constant(code, HELPER_REGISTER, path->argument);
    x64_unary(code, X64_CALL, 4, helper_slot(emitter, path->helper));
    emit_return_address(emitter, path->live);
    slow_path_note_return(&emitter->gen, path, x64_offset(code));
    if (path->result != LOCATION_FOLDED)
        emit_move(emitter, (X64Register)path->result, TY_I64, x64_register(HELPER_REGISTER));
    if (path->resume)
        x64_jump_to(code, CC_ALWAYS, path->resume);
    else
        x64_bare(code, X64_INT3);
}

void emit_slow_paths(Emitter *emitter)
{
    VECTOR_EACH(path, &emitter->slow_paths)
        emit_slow_path(emitter, path);
    if (emitter->raise) {
        x64_bind(&emitter->code, emitter->raise);
        x64_unary(&emitter->code, X64_JMP, 4, helper_slot(emitter, HELPER_RAISE));
    }
}
