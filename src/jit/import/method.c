/* A method as a whole: its variables, its entry and its returns. */
#include "base/options.h"
#include "jit/import/importer.h"
#include "jit/replacement.h"
#include "jit/stress.h"
#include "types/loader.h"
#include "types/names.h"

enum { MOST_RESTARTS = 1000 };

/* The instruction is still imported to its end. What it sets or clears on the way must leave the first error alone. */
void fail(Importer *im)
{
    if (!im->failed)
        im->err = ARENA_NEW(im->arena, Error);
    im->failed = true;
}

void fail_invalid(Importer *im, const char *problem)
{
    if (!im->failed) {
        error_set(im->err, ERR_INVALID_PROGRAM, "Invalid IL in %s at offset 0x%X: %s.",
                  names_method(im->arena, im->unit->method), im->unit->offset, problem);
    }
    fail(im);
}

void fail_open(Importer *im, const Type *type)
{
    if (!im->failed) {
        error_set(im->err, ERR_TYPE_LOAD,
                  "The generic type '%s' was used with the wrong number of generic arguments in %s.", type->name,
                  names_method(im->arena, im->unit->method));
    }
    fail(im);
}

static bool declare_variables(Importer *im, Unit *unit, LocalList locals)
{
    const Signature *signature = unit->signature;
    bool has_this = signature->has_this && !signature->explicit_this;
    unit->argument_count = has_this + signature->parameter_count;
    unit->variable_count = unit->argument_count + locals.count;
    Variable *variable = unit->variables = ARENA_ARRAY(im->arena, Variable, unit->variable_count);
    if (has_this && !(variable++->type = method_this_type(unit->body, im->err)))
        return false;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        variable++->type = signature->parameters[i];
    for (uint32_t i = 0; i < locals.count; i++, variable++) {
        variable->type = locals.items[i].type;
        variable->is_pinned = locals.items[i].is_pinned && ir_is_traced(shape_scalar(variable->type));
    }
    return true;
}

bool unit_open(Importer *im, Unit *unit)
{
    LocalList locals;
    unit->signature = method_signature(unit->body, im->err);
    if (!unit->signature || !method_body(unit->body, im->arena, &unit->il, im->err) ||
        !method_locals(unit->body, &unit->il, im->arena, &locals, im->err) || !declare_variables(im, unit, locals))
        return false;
    if (!scan_body(im->arena, &unit->il, unit->argument_count, locals.count, &unit->scan, im->err))
        return error_note(im->err, "in %s", names_method(im->arena, unit->method));
    if (im->optimizing) {
        const MethodProfile *profile = atomic_load(jit_runtime->profile_slot(unit->method));
        unit->profile = profile && profile->block_count == unit->scan.block_count ? profile : NULL;
    }
    /* What a stand-in does for other code than CoreLib's may depend on names that it has looked up, and under stress
     * CoreLib has some that it otherwise lacks. */
    if (unit->body != unit->method && (unit->method->module != core_types.module || options.gc_stress))
        references_spoil(im->function);
    unit->stack_base = im->stack.count;
    im->unit = unit;
    unit->copy = flow_new_copy(im, NULL);
    return true;
}

Variable *unit_variable(Importer *im, uint32_t number)
{
    Unit *unit = im->unit;
    Variable *variable = &unit->variables[number];
    if (UNLIKELY(!variable->local)) {
        bool is_zeroed = number >= unit->argument_count && unit->il.init_locals && !unit->caller;
        uint32_t flags = (is_zeroed ? LOCAL_ZEROED : 0) | (variable->is_pinned ? LOCAL_PINNED : 0);
        variable->local = ir_new_local(im->function, require_shape(im, variable->type), flags);
    }
    return variable;
}

static Place replaced_place(Importer *im, uint32_t number)
{
    IrInst *frame = build_load(im, place_of_local(im->replaced_frame), TY_I64);
    return (Place){.base = frame, .offset = im->request->loop->frame->variables[number].offset, .is_off_heap = true};
}

Place variable_place(Importer *im, uint32_t number)
{
    if (UNLIKELY(im->replaced_frame) && !im->unit->caller && im->request->shared_locals[number])
        return replaced_place(im, number);
    return place_of_local(unit_variable(im, number)->local);
}

/* A small struct travels without its padding, which a program that has the address may read as bytes. */
void variable_start(Importer *im, uint32_t number, Value value)
{
    const Unit *unit = im->unit;
    Type *type = unit->variables[number].type;
    if (unit->scan.variables && unit->scan.variables[number].has_address_taken && has_loose_padding(im, type))
        lower_default(im, variable_place(im, number), type);
    value_store(im, variable_place(im, number), type, value);
}

static void load_variable(Importer *im, uint32_t number)
{
    const Variable *variable = &im->unit->variables[number];
    if (variable->is_substituted) {
        push(im, variable->known);
        return;
    }
    Value value = value_load(im, variable_place(im, number), variable->type);
    if (variable->known.type) {
        value.type = variable->known.type;
        value.is_exact = variable->known.is_exact;
        value.named_method = variable->known.named_method;
    }
    push(im, value);
}

static void store_variable(Importer *im, uint32_t number)
{
    Unit *unit = im->unit;
    Variable *variable = &unit->variables[number];
    Value value = pop(im);
    value_store(im, variable_place(im, number), variable->type, value);
    /* Such a local holds null or what this store put there, so it has this class at every load. */
    VariableUse use = unit->scan.variables[number];
    if (im->optimizing && number >= unit->argument_count && use.stores == 1 && !use.has_address_taken &&
        value.kind == VALUE_SCALAR && value.inst->type == TY_REF && type_is_reference(variable->type) &&
        (unit->caller || !im->replaced_frame))
        variable->known = value;
}

void import_variable(Importer *im, const IlInstruction *instruction)
{
    VariableOpcode opcode = variable_opcodes[IL_INDEX(instruction->opcode)];
    uint32_t number =
        opcode.implied + (uint32_t)instruction->integer + (opcode.is_local ? im->unit->argument_count : 0);
    if (number >= (opcode.is_local ? im->unit->variable_count : im->unit->argument_count))
        fail_invalid(im, opcode.is_local ? "there is no such local" : "there is no such argument");
    else if (opcode.action == VARIABLE_LOAD)
        load_variable(im, number);
    else if (opcode.action == VARIABLE_STORE)
        store_variable(im, number);
    else
        push_scalar(im, build_address(im, variable_place(im, number)));
}

void lower_return(Importer *im, Value value)
{
    Type *type = im->unit->signature->return_type;
    uint32_t count = 0;
    IrInst *const *results = NULL;
    if (im->return_buffer) {
        IrInst *buffer = build_load(im, place_of_local(im->return_buffer), TY_I64);
        value_store(im, (Place){.base = buffer, .is_off_heap = true}, type, value);
    } else if (!is_void(type)) {
        value = value_as(im, value, type);
        count = im->failed ? 0 : require_shape(im, type)->piece_count;
        results = value.kind == VALUE_SCALAR ? &value.inst : value.pieces;
    }
    IrInst *inst = build_new(im, IR_RETURN, TY_VOID, count);
    for (uint32_t i = 0; i < count; i++)
        inst->inputs[i] = results[i];
    block_end(im, inst, NULL, 0);
}

void import_return(Importer *im)
{
    Unit *unit = im->unit;
    Type *type = unit->signature->return_type;
    Value value = is_void(type) ? (Value){0} : pop_lazy(im);
    if (stack_depth(im) != 0)
        fail_invalid(im, "values are left on the stack at a return");
    if (!unit->caller) {
        lower_return(im, value);
        return;
    }
    if (!is_void(type) && value.kind < VALUE_TYPE_OBJECT)
        value = value_own(im, value_as(im, value, type));
    join_arrive(im, &unit->returns, value);
}

static IrInst *build_parameter(Importer *im, IrType type, IrLocation location)
{
    IrInst *inst = build_leaf(im, IR_PARAM, ir_value_type(type));
    inst->location = location;
    return inst;
}

static Value receive_argument(Importer *im, ArgumentCursor *cursor, Variable *variable)
{
    const IrShape *shape = require_shape(im, variable->type);
    if (!shape_is_small(shape)) {
        variable->local = ir_new_local(im->function, shape, LOCAL_INCOMING);
        variable->local->frame_offset = FRAME_ARGUMENTS_OFFSET + (int32_t)convention_next_block(cursor, shape).index;
        return (Value){.kind = VALUE_MEMORY};
    }
    IrInst **pieces = ARENA_ARRAY(im->arena, IrInst *, shape->piece_count);
    for (uint32_t i = 0; i < shape->piece_count; i++)
        pieces[i] = build_parameter(im, shape->pieces[i].type, convention_next_scalar(cursor, shape->pieces[i].type));
    if (variable->type->storage != STORAGE_STRUCT)
        return value_scalar(pieces[0], NULL);
    return value_pieces(im, variable->type, pieces);
}

static IrInst *receive_return_buffer(Importer *im)
{
    Type *type = im->unit->signature->return_type;
    if (is_void(type) || shape_is_small(require_shape(im, type)))
        return NULL;
    im->return_buffer = ir_new_local(im->function, ir_scalar_shape(TY_I64), 0);
    return build_parameter(im, TY_I64, (IrLocation){PLACE_RETURN_BUFFER, 0});
}

static void receive_arguments(Importer *im)
{
    Unit *unit = im->unit;
    ArgumentCursor cursor = {0};
    Value *values = ARENA_ARRAY(im->arena, Value, unit->argument_count);
    IrInst *buffer = receive_return_buffer(im);
    for (uint32_t i = 0; i < unit->argument_count; i++)
        values[i] = receive_argument(im, &cursor, &unit->variables[i]);
    im->function->stack_argument_bytes = convention_stack_bytes(&cursor);
    if (buffer)
        build_store(im, place_of_local(im->return_buffer), TY_I64, buffer);
    for (uint32_t i = 0; i < unit->argument_count; i++) {
        if (values[i].kind != VALUE_MEMORY)
            variable_start(im, i, values[i]);
    }
    build_leaf(im, IR_POLL, TY_VOID)->flags = IR_AT_ENTRY;
}

/* Moves the variables out of the baseline frame, which must not keep their objects alive. */
static void receive_replaced_frame(Importer *im)
{
    Unit *unit = im->unit;
    IrInst *buffer = receive_return_buffer(im);
    IrInst *frame = build_parameter(im, TY_I64, (IrLocation){PLACE_INTEGER, 0});
    if (buffer)
        build_store(im, place_of_local(im->return_buffer), TY_I64, buffer);
    im->replaced_frame = ir_new_local(im->function, ir_scalar_shape(TY_I64), 0);
    build_store(im, place_of_local(im->replaced_frame), TY_I64, frame);
    first_faults_take_over(im, frame);
    for (uint32_t i = 0; i < unit->variable_count; i++) {
        if (im->request->loop->frame->variables[i].size == 0 || im->request->shared_locals[i])
            continue;
        Type *type = unit->variables[i].type;
        variable_start(im, i, value_load(im, replaced_place(im, i), type));
        if (!im->failed && type_holds_pointers(type))
            build_zero(im, replaced_place(im, i), require_shape(im, type));
    }
    build_leaf(im, IR_POLL, TY_VOID)->flags = IR_AT_ENTRY;
}

static void import_il(Importer *im, Unit *unit)
{
    const LoopCounter *loop = im->request->loop;
    if (loop) {
        receive_replaced_frame(im);
    } else {
        receive_arguments(im);
        counters_at_entry(im);
        lower_entry_class_init(im, unit->method);
    }
    flow_import_from(im, loop ? loop->il_offset : 0);
    if (!im->failed)
        regions_finish(im);
}

/* The body of a method that has no IL worth the name: the same as a call of it, returned. A null `source` asks for
 * the compiler's own expansion, and then the result is false if there is none. */
static bool import_forwarding(Importer *im, Unit *unit, const MethodSource *source)
{
    unit->signature = method_signature(unit->method, im->err);
    if (!unit->signature || !declare_variables(im, unit, (LocalList){0})) {
        fail(im);
        return true;
    }
    receive_arguments(im);
    Call call = {unit->method,
                 unit->signature,
                 unit->argument_count,
                 ARENA_ARRAY(im->arena, Value, unit->argument_count),
                 false,
                 false,
                 false};
    for (uint32_t i = 0; i < call.count; i++)
        call.arguments[i] = value_of_temporary(im, unit_variable(im, i)->local, unit->variables[i].type);
    if (source) {
        lower_entry_class_init(im, unit->method);
        lower_native_call(im, &call, source, NULL);
    } else if (!lower_expansion(im, &call)) {
        return false;
    }
    import_return(im);
    return true;
}

static bool is_neutral(const JitRequest *request)
{
    return request->tier == TIER_BASELINE ? request->is_saved : request->counters != NULL;
}

static void start_attempt(Importer *im, Unit *unit, Error *err)
{
    Method *method = im->request->method;
    *im = (Importer){.arena = im->arena,
                     .request = im->request,
                     .err = err,
                     .widenings = im->widenings,
                     .optimizing = im->request->tier == TIER_OPTIMIZED,
                     .is_neutral = is_neutral(im->request),
                     .unit = unit,
                     .frequency = 1};
    *unit = (Unit){.method = method, .body = method, .bytes_left = INT32_MAX, .frequency = 1};
    im->function = ir_new_function(im->arena);
    im->function->stress = jit_stress_seed(im->request->method);
    im->function->tier = im->request->tier;
    im->function->references = im->request->is_saved ? ARENA_NEW(im->arena, References) : NULL;
    VECTOR_PUSH(im->arena, &im->function->inline_frames, (InlineFrame){method, 0, NO_IL_OFFSET});
    unit->entry = block_new(im);
    block_begin(im, unit->entry);
}

static void import_attempt(Importer *im, Unit *unit, Error *err)
{
    start_attempt(im, unit, err);
    if (!im->request->loop && may_expand(unit->method)) {
        if (import_forwarding(im, unit, NULL))
            return;
        start_attempt(im, unit, err);
    }
    MethodSource source;
    if (!jit_runtime->method_source(unit->method, &source, im->err)) {
        fail(im);
        return;
    }
    if (source.kind != SOURCE_IL) {
        import_forwarding(im, unit, &source);
        return;
    }
    unit->body = source.body;
    if (unit_open(im, unit))
        import_il(im, unit);
    else
        fail(im);
}

static IrLocal **variable_locals(const Importer *im, const Unit *unit)
{
    IrLocal **locals = ARENA_ARRAY(im->arena, IrLocal *, unit->variable_count);
    for (uint32_t i = 0; i < unit->variable_count; i++)
        locals[i] = unit->variables[i].local;
    return locals;
}

/* After Unsafe.As, an array may be passing for an instance of a class, or the reverse. */
static void forget_kinds_of_object(const IrFunction *function)
{
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            inst->flags &= ~(IR_IN_ARRAY | IR_IN_INSTANCE);
}

bool import_method(Arena *arena, const JitRequest *request, Imported *imported, JitResult *result, Error *err)
{
    if (request->method->is_open) {
        return error_set(err, ERR_INVALID_OPERATION, "%s cannot run, because it is not fully instantiated.",
                         names_method(arena, request->method));
    }
    Widenings widenings = {0};
    Importer im = {.arena = arena, .request = request, .widenings = &widenings};
    Unit unit;
    do
        import_attempt(&im, &unit, err);
    while (im.must_restart && widenings.count < MOST_RESTARTS);
    if (im.must_restart)
        return error_set(err, ERR_INVALID_PROGRAM, "Too many paths meet with different types on the stack.");
    if (im.failed)
        return false;

    if (im.function->has_disguised_object)
        forget_kinds_of_object(im.function);
    *imported = (Imported){im.function, im.frame, im.frame ? variable_locals(&im, &unit) : NULL, unit.first_faults};
    if (im.recording)
        atomic_store(jit_runtime->profile_slot(request->method), im.recording);
    result->il_size = (uint32_t)unit.il.code.size;
    result->wants_profile = !im.recording && (unit.scan.block_count > 1 || unit.scan.has_virtual_call);
    result->has_stuck_loop = im.has_stuck_loop;
    return true;
}

void import_describe_frame(const Imported *imported)
{
    if (imported->frame && imported->first_faults)
        imported->frame->first_faults_offset = imported->first_faults->frame_offset;
    for (uint32_t i = 0; imported->frame && i < imported->frame->variable_count; i++) {
        const IrLocal *local = imported->variable_locals[i];
        if (local) {
            FrameVariable *variable = &imported->frame->variables[i];
            variable->offset = local->frame_offset;
            variable->size = local->shape->size;
            variable->is_always_shared = local->flags & (LOCAL_PINNED | LOCAL_KEPT);
        }
    }
}
