/* types/constraints.c: whether generic arguments meet their parameters' constraints (ECMA-335 II.9.11). */
#include "types/cast.h"
#include "types/internal.h"
#include "types/names.h"

enum { CONSTRAINTS_MET = 0x80 }; /* a bit of Type.loaded that is no LoadStep */

static bool is_plain_value_type(const Type *argument)
{
    if (type_is_generic_parameter(argument))
        return argument->attributes & GENERIC_ATTR_VALUE_TYPE;
    return argument->is_value_type && !type_nullable_argument(argument);
}

static bool is_constructible(Type *argument)
{
    if (type_is_generic_parameter(argument))
        return argument->attributes & (GENERIC_ATTR_DEFAULT_CONSTRUCTOR | GENERIC_ATTR_VALUE_TYPE);
    const Method *constructor = type_default_constructor(argument);
    if (!constructor)
        return argument->is_value_type;
    return (constructor->attributes & ACCESS_MASK) == ACCESS_PUBLIC && !type_is_abstract(argument);
}

static Answer meets_flags(const Type *parameter, Type *argument, Error *err)
{
    uint32_t flags = parameter->attributes;
    if (argument->storage == STORAGE_STRUCT && !type_load(argument, LOAD_LAYOUT, err))
        return ANSWER_FAILED;
    bool may_be_byref_like = type_is_generic_parameter(argument) ? argument->attributes & GENERIC_ATTR_ALLOW_BYREF_LIKE
                                                                 : argument->is_byref_like;
    if ((may_be_byref_like && !(flags & GENERIC_ATTR_ALLOW_BYREF_LIKE)) ||
        ((flags & GENERIC_ATTR_VALUE_TYPE) && !is_plain_value_type(argument)) ||
        ((flags & GENERIC_ATTR_DEFAULT_CONSTRUCTOR) && !is_constructible(argument)))
        return ANSWER_NO;
    return flags & GENERIC_ATTR_REFERENCE_TYPE ? type_is_known_reference(argument, err) : ANSWER_YES;
}

static Answer meets(Arena *arena, Type *parameter, Type *argument, const GenericContext *context, Error *err)
{
    if (parameter == argument)
        return ANSWER_YES;
    TypeList constraints;
    if (!type_constraints(parameter, context, arena, &constraints, err))
        return ANSWER_FAILED;
    Answer answer = meets_flags(parameter, argument, err);
    for (uint32_t i = 0; i < constraints.count && answer == ANSWER_YES; i++)
        answer = (Answer)cast_is_assignable(argument, constraints.items[i], err);
    return answer;
}

CastResult cast_satisfies(Type *parameter, Type *argument, const GenericContext *context, Error *err)
{
    Arena scratch = arena_open();
    Answer answer = meets(&scratch, parameter, argument, context, err);
    arena_close(&scratch);
    return (CastResult)answer;
}

bool cast_check_constraints(Type *type, Error *err)
{
    Arena scratch = arena_open();
    GenericContext context = type_context(type);
    Answer answer = ANSWER_YES;
    for (uint32_t i = 0; i < type->argument_count && answer == ANSWER_YES; i++) {
        Type *parameter = type->definition->arguments[i];
        answer = meets(&scratch, parameter, type->arguments[i], &context, err);
        if (answer == ANSWER_NO)
            error_set(err, ERR_TYPE_LOAD,
                      "GenericArguments[%u], '%s', on '%s' violates the constraint of type parameter '%s'.", i,
                      names_type(&scratch, type->arguments[i]), names_type(&scratch, type->definition),
                      parameter->name);
    }
    arena_close(&scratch);
    return answer == ANSWER_YES;
}

bool cast_check_all_constraints(Type *type, Error *err)
{
    while (!type->shape && type->target)
        type = type->target;
    if (!type->argument_count || type->is_open || (type->loaded & CONSTRAINTS_MET))
        return true;
    for (uint32_t i = 0; i < type->argument_count; i++) {
        if (!cast_check_all_constraints(type->arguments[i], err))
            return false;
    }
    if (!cast_check_constraints(type, err))
        return false;
    atomic_fetch_or(&type->loaded, CONSTRAINTS_MET);
    return true;
}

bool cast_check_method_constraints(Method *method, Error *err)
{
    Arena scratch = arena_open();
    GenericContext context = method_context(method);
    Answer answer = ANSWER_YES;
    for (uint32_t i = 0; i < method->argument_count && answer == ANSWER_YES; i++) {
        Type *parameter = method->definition->arguments[i];
        answer = meets(&scratch, parameter, method->arguments[i], &context, err);
        if (answer == ANSWER_NO)
            error_set(err, ERR_VERIFICATION,
                      "Method %s.%s: type argument '%s' violates the constraint of type parameter '%s'.",
                      names_type(&scratch, method->owner), method->name, names_type(&scratch, method->arguments[i]),
                      parameter->name);
    }
    arena_close(&scratch);
    return answer == ANSWER_YES;
}
