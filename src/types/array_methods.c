/* types/array_methods.c: the methods that every array type has without metadata (ECMA-335 II.14.2). */
#include "types/internal.h"

enum { ACCESSOR_COUNT = 3 };

static const struct {
    const char *name;
    MethodKind kind;
} methods[ACCESSOR_COUNT + 1] = {
    {"Get", METHOD_KIND_ARRAY_GET},
    {"Set", METHOD_KIND_ARRAY_SET},
    {"Address", METHOD_KIND_ARRAY_ADDRESS},
    {".ctor", METHOD_KIND_ARRAY_CONSTRUCTOR},
};

uint32_t array_method_count(const Type *array)
{
    if (!type_is_vector(array))
        return ACCESSOR_COUNT + 2;
    uint32_t count = ACCESSOR_COUNT;
    for (; type_is_vector(array); array = array->target)
        count++;
    return count;
}

void array_method_describe(Method *method)
{
    uint32_t row = MIN(method->index, ACCESSOR_COUNT);
    method->name = methods[row].name;
    method->kind = methods[row].kind;
    method->attributes = ACCESS_PUBLIC | (row == ACCESSOR_COUNT ? METHOD_ATTR_RT_SPECIAL_NAME : 0);
}

uint32_t array_method_parameter_count(const Method *method)
{
    uint32_t rank = method->owner->rank;
    if (method->kind == METHOD_KIND_ARRAY_CONSTRUCTOR)
        return rank * (method->index - ACCESSOR_COUNT + 1);
    return method->kind == METHOD_KIND_ARRAY_SET ? rank + 1 : rank;
}

Signature *array_method_signature(const Method *method, Arena *arena, Error *err)
{
    Type *element = method->owner->target;
    uint32_t count = array_method_parameter_count(method);
    Signature *signature = ARENA_NEW(arena, Signature);
    signature->has_this = true;
    signature->return_type = type_primitive(ELEMENT_VOID);
    signature->parameter_count = count;
    signature->parameters = ARENA_ARRAY(arena, Type *, count);
    for (uint32_t i = 0; i < count; i++)
        signature->parameters[i] = type_primitive(ELEMENT_I4);
    if (method->kind == METHOD_KIND_ARRAY_GET)
        signature->return_type = element;
    else if (method->kind == METHOD_KIND_ARRAY_SET)
        signature->parameters[count - 1] = element;
    else if (method->kind == METHOD_KIND_ARRAY_ADDRESS)
        signature->return_type = type_byref_to(element, err);
    return signature->return_type ? signature : NULL;
}
