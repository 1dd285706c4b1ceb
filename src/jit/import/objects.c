/* Objects, boxes, literals, tokens and typed references. */
#include "jit/import/importer.h"
#include "types/known.h"

#include "jit/import/known.def"

Value lower_new_object(Importer *im, Type *type)
{
    if (im->failed || !jit_runtime->prepare_instances(type, im->err)) {
        fail(im);
        return value_scalar(build_integer(im, TY_REF, 0), NULL);
    }
    IrInst *object = build_leaf(im, IR_NEW_OBJECT, TY_REF);
    object->flags = IR_NON_NULL;
    object->table = refer_to_type(im, REFERENCE_NEW_TYPE, type);
    return (Value){.is_exact = true, .type = type, .inst = object};
}

IrInst *lower_type_handle(Importer *im, Type *type)
{
    if (!im->failed && !type_load(type, LOAD_FULL, im->err))
        fail(im);
    refer_to_type(im, REFERENCE_TYPE, type);
    return build_pointer(im, (const void *)type_handle(type));
}

Value lazy_box(Importer *im, Value value, Type *type)
{
    value = value_own(im, value_as(im, value, type));
    return (Value){.kind = VALUE_BOX, .type = type, .boxed = arena_copy(im->arena, &value, sizeof value)};
}

Value lazy_type_object(Type *type)
{
    return (Value){.kind = VALUE_TYPE_OBJECT, .named_type = type};
}

/* The type is fully loaded. Its first byte says whether it has a value. */
static Place nullable_value(Place nullable, const Type *type)
{
    return place_plus(nullable, type->table.nullable.offset);
}

static Value expand_box_nullable(Importer *im, Place source, Type *type)
{
    Type *held = type_nullable_argument(type);
    Join join = {.type = core_types.object};
    IrBlock *is_empty = block_guard(im, IR_NE, build_load(im, source, TY_U8), build_integer(im, TY_I32, 0), 0.7f);
    join_arrive(im, &join, lower_box(im, value_load(im, nullable_value(source, type), held), held));
    block_begin(im, is_empty);
    join_arrive(im, &join, value_scalar(build_integer(im, TY_REF, 0), NULL));
    return join_finish(im, &join);
}

static Value box_nullable(Importer *im, Value value, Type *type)
{
    IrInst *handle = lower_type_handle(im, type);
    if (im->optimizing && !im->failed)
        return expand_box_nullable(im, value_spill(im, value, type), type);
    if (!jit_runtime->prepare_instances(type_nullable_argument(type), im->err))
        fail(im);
    refer(im, REFERENCE_NEW_TYPE, type_nullable_argument(type), 0, (Bytes){0});
    IrInst *address = build_address(im, value_spill(im, value, type));
    Value arguments[] = {value_scalar(handle, NULL), value_scalar(address, NULL)};
    lower_known_call(im, known_method(&METHOD_BOX_NULLABLE), arguments);
    return pop(im);
}

Value lower_box(Importer *im, Value value, Type *type)
{
    if (type->is_byref_like) {
        /* Generic code may hold such a box on a path that never runs. */
        lower_throw_message(im, ERR_INVALID_PROGRAM, "A byref-like value cannot be boxed.");
        return value_scalar(build_integer(im, TY_REF, 0), NULL);
    }
    if (type_nullable_argument(type))
        return box_nullable(im, value, type);
    Value box = lower_new_object(im, type);
    value_store(im, place_in(box.inst, OBJECT_DATA_OFFSET), type, value);
    return box;
}

static IrInst *build_immortal(Importer *im, const Object *object)
{
    if (!object)
        fail(im);
    return build_typed_pointer(im, TY_REF, object);
}

static IrInst *load_type_object(Importer *im, Type *type)
{
    if (im->optimizing && !im->is_neutral) {
        Object *object = im->failed ? NULL : jit_runtime->type_object(type, im->err);
        return build_immortal(im, REFER(im, REFERENCE_TYPE_OBJECT, type, 0, object));
    }
    lower_type_handle(im, type);
    if (im->failed)
        return build_immortal(im, NULL);
    Object **slot =
        type_is_descriptor(type) ? &type->table.descriptor_type_object : &refer_to_type_state(im, type)->type_object;
    return build_ensure(im, build_load(im, place_absolute(im, slot), TY_REF), HELPER_TYPE_OBJECT, type);
}

static IrInst *load_member_object(Importer *im, IrInst *handle, bool is_field)
{
    return lower_helper_call(im, HELPER_MEMBER_OBJECT, TY_REF, handle, build_integer(im, TY_I32, is_field));
}

/* Each of the three handle structs holds one reference. */
static Value wrap_in_handle(Importer *im, KnownType *handle, IrInst *object)
{
    return (Value){
        .kind = VALUE_PIECES, .type = known_type(handle), .pieces = arena_copy(im->arena, &object, sizeof(IrInst *))};
}

Value lower_lazy(Importer *im, Value value)
{
    switch (value.kind) {
    case VALUE_BOX:
        return lower_box(im, *value.boxed, value.type);
    case VALUE_TYPE_OBJECT:
        return (Value){
            .is_exact = true, .type = known_type(&TYPE_RUNTIME_TYPE), .inst = load_type_object(im, value.named_type)};
    case VALUE_TYPE_TOKEN:
        return wrap_in_handle(im, &TYPE_TYPE_HANDLE, load_type_object(im, value.named_type));
    case VALUE_FIELD_TOKEN: {
        IrInst *field = build_pointer(im, REFER(im, REFERENCE_FIELD, value.named_field, 0, value.named_field));
        return wrap_in_handle(im, &TYPE_FIELD_HANDLE, load_member_object(im, field, true));
    }
    default: {
        IrInst *method = build_method_pointer(im, value.named_method);
        return wrap_in_handle(im, &TYPE_METHOD_HANDLE, load_member_object(im, method, false));
    }
    }
}

IrInst *lower_null_test(Importer *im, Value value)
{
    if (value.kind == VALUE_BOX && type_nullable_argument(value.type))
        return build_load(im, value_spill(im, *value.boxed, value.type), TY_U8);
    if (value.kind == VALUE_BOX || value.kind == VALUE_TYPE_OBJECT)
        return build_integer(im, TY_I32, true);
    return value_as_scalar(im, value,
                           value.kind == VALUE_SCALAR && !ir_is_float(value.inst->type) ? value.inst->type : TY_I32);
}

static Place call_unbox_nullable(Importer *im, Value object, Type *type)
{
    Place result = place_of_local(ir_new_local(im->function, require_shape(im, type), 0));
    Value arguments[] = {value_scalar(build_address(im, result), NULL), value_scalar(lower_type_handle(im, type), NULL),
                         object};
    lower_known_call(im, known_method(&METHOD_UNBOX_NULLABLE), arguments);
    return result;
}

static Place unbox_nullable(Importer *im, Value object, Type *type)
{
    lower_type_handle(im, type);
    if (!im->optimizing || im->failed)
        return call_unbox_nullable(im, object, type);
    Type *held = type_nullable_argument(type);
    object = value_as(im, object, core_types.object);
    Place result = place_of_local(ir_new_local(im->function, require_shape(im, type), 0));
    lower_default(im, result, type);
    Join filled = {0};
    IrBlock *is_null = block_guard(im, IR_NE, object.inst, build_integer(im, TY_REF, 0), 0.7f);
    IrInst *table = build_header_read(im, IR_TYPE_OF, object.inst);
    IrBlock *other = block_guard(im, IR_EQ, table, build_compared_type(im, TY_I64, held), 0.999f);
    build_store(im, result, TY_U8, build_integer(im, TY_I32, true));
    value_store(im, nullable_value(result, type), held,
                value_load(im, place_in(object.inst, OBJECT_DATA_OFFSET), held));
    join_arrive(im, &filled, (Value){0});
    block_begin(im, is_null);
    join_arrive(im, &filled, (Value){0});
    block_begin(im, other);
    other->flags |= BLOCK_COLD;
    value_store(im, result, type, value_load(im, call_unbox_nullable(im, object, type), type));
    join_arrive(im, &filled, (Value){0});
    join_finish(im, &filled);
    return result;
}

Place lower_unbox(Importer *im, Value object, Type *type)
{
    if (type_nullable_argument(type))
        return unbox_nullable(im, object, type);
    object = value_as(im, object, core_types.object);
    Value arguments[] = {value_scalar(lower_type_handle(im, type), NULL), object};
    if (!im->optimizing) {
        lower_known_call(im, known_method(&METHOD_UNBOX), arguments);
        return place_in(pop_as(im, TY_BYREF), 0);
    }
    /* The helper throws, or lets an enum pass as its underlying type. */
    Join checked = {0};
    IrBlock *other = block_guard(im, IR_EQ, build_header_read(im, IR_TYPE_OF, object.inst), arguments[0].inst, 0.999f);
    join_arrive(im, &checked, (Value){0});
    block_begin(im, other);
    other->flags |= BLOCK_COLD;
    lower_known_call(im, known_method(&METHOD_UNBOX), arguments);
    pop_lazy(im);
    join_arrive(im, &checked, (Value){0});
    join_finish(im, &checked);
    return place_in(object.inst, OBJECT_DATA_OFFSET);
}

void import_unbox(Importer *im, Type *type, bool loads)
{
    Value object = pop_lazy(im);
    if (!type->is_value_type && !loads)
        fail_invalid(im, "unbox names a type that is not a value type");
    else if (!type->is_value_type)
        push(im, lower_cast(im, object, type, true));
    else if (!loads)
        push_scalar(im, build_address(im, lower_unbox(im, object, type)));
    else if (object.kind == VALUE_BOX && type_underlying(object.type) == type_underlying(type))
        push(im, *object.boxed);
    else
        push(im, value_load(im, lower_unbox(im, object, type), type));
}

void import_string(Importer *im, Token token)
{
    /* Messages on paths that throw are not worth allocating. */
    bool now = im->optimizing && !im->is_neutral && im->frequency > 0;
    Method *body = im->unit->body;
    Object **slot = jit_runtime->string_literal(body, token, now, im->err);
    if (!slot) {
        fail(im);
        return;
    }
    Object *string = im->is_neutral ? NULL : __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    IrInst *inst = NULL;
    if (string) {
        inst = build_immortal(im, REFER(im, REFERENCE_LITERAL, body, token, string));
    } else {
        Place place = place_absolute(im, REFER(im, REFERENCE_LITERAL_SLOT, body, token, slot));
        inst = build_ensure(im, build_load(im, place, TY_REF), HELPER_STRING_LITERAL, slot);
    }
    push(im, (Value){.is_exact = true, .type = core_types.string, .inst = inst});
}

void import_token(Importer *im, Token token)
{
    Member member;
    if (!resolve_member(im->unit->body, token, &member, im->err))
        fail(im);
    else if (member.type)
        push(im, (Value){.kind = VALUE_TYPE_TOKEN, .named_type = member.type});
    else if (member.field)
        push(im, (Value){.kind = VALUE_FIELD_TOKEN, .named_field = member.field});
    else
        push(im, (Value){.kind = VALUE_METHOD_TOKEN, .named_method = member.method});
}

static void make_typed_reference(Importer *im, Value pointer, Type *type)
{
    Type *typed_reference = known_type(&TYPE_TYPED_REFERENCE);
    IrLocal *local = ir_new_local(im->function, require_shape(im, typed_reference), 0);
    Place place = place_of_local(local);
    build_store(im, place_plus(place, known_field(&FIELD_TYPED_REFERENCE_VALUE)->offset), TY_BYREF,
                value_as_pointer(im, pointer));
    build_store(im, place_plus(place, known_field(&FIELD_TYPED_REFERENCE_TYPE)->offset), TY_I64,
                lower_type_handle(im, type));
    push(im, value_of_temporary(im, local, typed_reference));
}

void import_typed_reference(Importer *im, IlOpcode opcode, Type *type)
{
    Value operand = pop(im);
    if (opcode == IL_MKREFANY) {
        make_typed_reference(im, operand, type);
    } else if (opcode == IL_REFANYVAL) {
        Value arguments[] = {value_scalar(lower_type_handle(im, type), NULL), operand};
        lower_known_call(im, known_method(&METHOD_TYPED_REFERENCE_VALUE), arguments);
    } else {
        Place reference = value_spill(im, operand, known_type(&TYPE_TYPED_REFERENCE));
        IrInst *handle =
            build_load(im, place_plus(reference, known_field(&FIELD_TYPED_REFERENCE_TYPE)->offset), TY_I64);
        lower_known_call(im, known_method(&METHOD_TYPE_HANDLE_FROM_NATIVE), (Value[]){value_scalar(handle, NULL)});
    }
}
