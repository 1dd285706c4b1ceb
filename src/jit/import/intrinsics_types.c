/* Intrinsics that answer questions about types, so that generic code keeps only the path for its instantiation. */
#include "jit/import/intrinsics.h"

static bool give_truth(Importer *im, bool truth)
{
    return give(im, value_boolean(im, truth));
}

INTRINSIC_HANDLER(size_of_argument)
{
    return give_scalar(im, build_integer(im, TY_I32, require_shape(im, call->method->arguments[0])->size));
}

INTRINSIC_HANDLER(argument_holds_pointers)
{
    return give_truth(im, require_shape(im, call->method->arguments[0])->pointer_count != 0);
}

INTRINSIC_HANDLER(argument_is_bitwise_equatable)
{
    return give_truth(im, is_integer_type(call->method->arguments[0]));
}

INTRINSIC_HANDLER(handle_of_argument)
{
    IrInst *handle = lower_type_handle(im, call->method->arguments[0]);
    return give(im, (Value){.kind = VALUE_PIECES,
                            .type = call->signature->return_type,
                            .pieces = arena_copy(im->arena, &handle, sizeof(IrInst *))});
}

INTRINSIC_HANDLER(type_of_object)
{
    Value object = call->arguments[0];
    if (object.kind == VALUE_BOX && !type_nullable_argument(object.type))
        return give(im, lazy_type_object(object.type));
    if (object.kind != VALUE_SCALAR || !object.is_exact)
        return false;
    build_null_check(im, object.inst);
    return give(im, lazy_type_object(object.type));
}

INTRINSIC_HANDLER(type_from_token)
{
    return call->arguments[0].kind == VALUE_TYPE_TOKEN && give(im, lazy_type_object(call->arguments[0].named_type));
}

/* A RuntimeType is equal only to itself. */
INTRINSIC_HANDLER(compare_types)
{
    Value left = call->arguments[0];
    Value right = call->arguments[1];
    if (left.kind == VALUE_TYPE_OBJECT && right.kind == VALUE_TYPE_OBJECT)
        return give_truth(im, (left.named_type == right.named_type) == (variant == IR_EQ));
    if (left.kind != VALUE_TYPE_OBJECT && right.kind != VALUE_TYPE_OBJECT)
        return false;
    IrInst *first = value_as_scalar(im, left, TY_REF);
    return give_scalar(im, build_compare(im, variant, first, value_as_scalar(im, right, TY_REF)));
}

static Type *known_receiver(const Call *call)
{
    Value receiver = call->arguments[0];
    return receiver.kind == VALUE_TYPE_OBJECT && !receiver.named_type->is_open ? receiver.named_type : NULL;
}

INTRINSIC_HANDLER(ask_of_type)
{
    const Type *type = known_receiver(call);
    if (!type)
        return false;
    bool answers[] = {
        [QUESTION_VALUE_TYPE] = type->is_value_type,
        [QUESTION_ENUM] = type_is_enum(type),
        [QUESTION_PRIMITIVE] = type_is_primitive(type),
        [QUESTION_GENERIC] = type->argument_count != 0,
    };
    return give_truth(im, answers[variant]);
}

INTRINSIC_HANDLER(underlying_type)
{
    Type *type = known_receiver(call);
    return type && type_is_enum(type) && give(im, lazy_type_object(type_underlying(type)));
}

INTRINSIC_HANDLER(compare_enums)
{
    Type *type = call->method->arguments[0];
    if (!is_integer_type(type))
        return false;
    IrInst *left = scalar_argument(im, call, 0);
    IrInst *right = scalar_argument(im, call, 1);
    if (variant == IR_EQ)
        return give_scalar(im, build_compare(im, IR_EQ, left, right));
    /* The narrow integers compare by subtracting, and programs can see the difference. */
    if (ir_type_size(shape_scalar(type)) < sizeof(int32_t))
        return give_scalar(im, build_binary(im, IR_SUB, TY_I32, left, right));
    IrCondition greater = is_unsigned_type(type) ? IR_UGT : IR_GT;
    IrInst *above = build_compare(im, greater, left, right);
    return give_scalar(im, build_binary(im, IR_SUB, TY_I32, above, build_compare(im, greater, right, left)));
}

static bool is_boxed_enum(Value value)
{
    return value.kind == VALUE_BOX && type_is_enum(value.type) && is_integer_type(value.type);
}

/* IR_EQ for Equals, and anything else for HasFlag. */
INTRINSIC_HANDLER(compare_boxed_enums)
{
    bool is_base_call = variant == IR_EQ && !call->is_virtual;
    if (is_base_call || !is_boxed_enum(call->arguments[0]) || !is_boxed_enum(call->arguments[1]) ||
        call->arguments[0].type != call->arguments[1].type)
        return false;
    IrInst *left = call->arguments[0].boxed->inst;
    IrInst *right = call->arguments[1].boxed->inst;
    if (variant != IR_EQ)
        left = build_binary(im, IR_AND, left->type, left, right);
    return give_scalar(im, build_compare(im, IR_EQ, left, right));
}

/* The number's own method gives the same hash, and needs no box. */
INTRINSIC_HANDLER(hash_enum_as_number)
{
    if (call->is_virtual && is_boxed_enum(call->arguments[0]))
        call->arguments[0].type = type_underlying(call->arguments[0].type);
    return false;
}
