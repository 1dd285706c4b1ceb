/* A call by the managed convention: its arguments, its target and its result. */
#include "base/options.h"
#include "jit/import/importer.h"
#include "types/assembly.h"
#include "types/names.h"

void arguments_add(Importer *im, ArgumentList *list, IrInst *input, IrLocation location, const IrShape *shape)
{
    VECTOR_PUSH(im->arena, &list->inputs, input);
    VECTOR_PUSH(im->arena, &list->arguments, (IrArgument){location, shape});
}

void arguments_add_scalar(Importer *im, ArgumentList *list, IrInst *input)
{
    arguments_add(im, list, input, convention_next_scalar(&list->cursor, input->type), NULL);
}

void arguments_add_block(Importer *im, ArgumentList *list, Value value)
{
    const IrShape *shape = require_shape(im, value.type);
    bool is_in_frame = value.kind == VALUE_MEMORY && value.inst->op == IR_LOCAL_ADDRESS;
    IrInst *address = is_in_frame ? value.inst : build_address(im, value_spill(im, value, value.type));
    arguments_add(im, list, address, convention_next_block(&list->cursor, shape), shape);
}

IrInst *arguments_build_call(Importer *im, ArgumentList *list, IrOp op, IrCall call, IrInst *target)
{
    call.argument_count = list->arguments.count;
    call.arguments = list->arguments.items;
    call.stack_bytes = convention_stack_bytes(&list->cursor);
    if (list->inputs.count >= IR_MANY)
        fail_invalid(im, "a call has too many arguments");
    if (target)
        VECTOR_PUSH(im->arena, &list->inputs, target);
    IrInst *inst = build_new(im, op, TY_VOID, 0);
    inst->inputs = list->inputs.items;
    inst->input_count = (uint16_t)list->inputs.count;
    inst->call = arena_copy(im->arena, &call, sizeof call);
    ir_insert(im->block, NULL, inst);
    return inst;
}

IrInst *build_result(Importer *im, ArgumentCursor *cursor, IrType type)
{
    IrInst *result = build_leaf(im, IR_RESULT, ir_value_type(type));
    result->location = convention_next_result(cursor, type);
    return result;
}

Type *call_argument_type(const Call *call, uint32_t index)
{
    uint32_t hidden = call->count - call->signature->parameter_count;
    return index < hidden ? NULL : call->signature->parameters[index - hidden];
}

IrInst *call_receiver(Importer *im, const Call *call)
{
    Value receiver = value_force(im, call->arguments[0]);
    bool is_object = receiver.kind == VALUE_SCALAR && receiver.inst->type == TY_REF;
    if (call->method && !call->method->owner->is_value_type)
        is_object = true;
    return value_as_scalar(im, receiver, is_object ? TY_REF : TY_BYREF);
}

static void add_argument(Importer *im, ArgumentList *list, Value value, Type *type)
{
    if (type->storage != STORAGE_STRUCT && !is_void(type)) {
        arguments_add_scalar(im, list, value_as_scalar(im, value, shape_scalar(type)));
        return;
    }
    value = value_as(im, value, type);
    if (im->failed)
        return;
    if (value.kind == VALUE_MEMORY) {
        arguments_add_block(im, list, value);
        return;
    }
    const IrShape *shape = require_shape(im, type);
    for (uint32_t i = 0; i < shape->piece_count; i++)
        arguments_add_scalar(im, list, value.pieces[i]);
}

static Value receive_result(Importer *im, Type *type, const IrShape *shape)
{
    ArgumentCursor cursor = {0};
    if (type->storage != STORAGE_STRUCT)
        return value_scalar(build_result(im, &cursor, shape_scalar(type)), type);
    IrInst **pieces = ARENA_ARRAY(im->arena, IrInst *, shape->piece_count);
    for (uint32_t i = 0; i < shape->piece_count; i++)
        pieces[i] = build_result(im, &cursor, shape->pieces[i].type);
    return value_pieces(im, type, pieces);
}

/* ECMA-335 forbids a tail call to pass such a pointer, but .NET keeps the frame, and programs rely on that. */
static bool may_pass_stack_block(const Importer *im, const Call *call)
{
    for (uint32_t i = 0; im->unit->scan.has_localloc && i < call->count; i++) {
        const Type *type = call_argument_type(call, i);
        if (!type)
            type = call->method ? call->method->owner : NULL;
        if (!type || type->storage == STORAGE_STRUCT || shape_scalar(type) == TY_I64 || shape_scalar(type) == TY_BYREF)
            return true;
    }
    return false;
}

/* The callee's result must do as the caller's without any conversion. */
static bool can_jump(Importer *im, const Call *call)
{
    Type *theirs = call->signature->return_type;
    Type *ours = im->unit->signature->return_type;
    if (im->unit->caller || im->block->handler != NO_HANDLER || stack_depth(im) != 0 || may_pass_stack_block(im, call))
        return false;
    if (theirs->storage == STORAGE_STRUCT || ours->storage == STORAGE_STRUCT)
        return theirs == ours;
    return shape_scalar(theirs) == shape_scalar(ours);
}

static bool searches_stack(const Method *method)
{
    return method && (method->attributes & METHOD_ATTR_REQUIRE_SECURITY_OBJECT);
}

static bool is_entry_point(const Method *method)
{
    return method->token && method->token == method->module->image.entry_point;
}

/* Programs mark a method NoInlining so as to find it in stack traces. */
static bool may_lose_frame(const Importer *im, const Call *call)
{
    const Method *compiled = im->request->method;
    return im->optimizing && !im->replaced_frame && !searches_stack(call->method) && !searches_stack(compiled) &&
           !(compiled->impl_attributes & IMPL_ATTR_NO_INLINING) && !is_entry_point(compiled);
}

static IrCall describe_target(Importer *im, const Call *call, const IrInst *cell)
{
    IrCall target = {.kind = CALL_MANAGED, .may_be_tail = may_lose_frame(im, call)};
    if (!cell) {
        target.target = refer_to_cell(im, call->method);
        target.is_linked = !im->function->references && jit_runtime->is_compiled(call->method);
    } else if (cell->op == IR_POINTER && cell->integer == (LowPointer)cell->integer) {
        target.target = low_pointer_target((LowPointer)cell->integer);
    }
    if (options.dump && call->method)
        target.name = names_method(im->arena, call->method);
    return target;
}

void lower_managed_call(Importer *im, const Call *call, IrInst *cell)
{
    if (im->unit->caller && searches_stack(call->method))
        fail_invalid(im, "the callee looks for its caller's frame");
    ArgumentList list = {0};
    for (uint32_t i = 0; i < call->count; i++) {
        Type *type = call_argument_type(call, i);
        if (type)
            add_argument(im, &list, call->arguments[i], type);
        else
            arguments_add_scalar(im, &list, call_receiver(im, call));
    }
    Type *type = call->signature->return_type;
    const IrShape *shape = is_void(type) ? NULL : require_shape(im, type);
    bool jumps = call->is_tail && !searches_stack(call->method) && can_jump(im, call);
    IrLocal *buffer = NULL;
    if (shape && !shape_is_small(shape)) {
        buffer = jumps ? NULL : ir_new_local(im->function, shape, 0);
        IrInst *address = jumps ? build_load(im, place_of_local(im->return_buffer), TY_I64)
                                : build_address(im, place_of_local(buffer));
        arguments_add(im, &list, address, (IrLocation){PLACE_RETURN_BUFFER, 0}, NULL);
    }
    IrCall target = describe_target(im, call, cell);
    IrInst *inst = arguments_build_call(im, &list, jumps ? IR_TAIL_CALL : IR_CALL, target, target.target ? NULL : cell);
    if (jumps)
        block_end(im, inst, NULL, 0);
    else if (buffer)
        push(im, value_of_temporary(im, buffer, type));
    else if (shape)
        push(im, receive_result(im, type, shape));
}
