/* corelib/reflection/generics.c: generic types and their parameters. */
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "types/cast.h"

static bool is_open(const Object *object)
{
    return type_from_object(object)->is_open;
}

static bool is_parameter(const Object *object)
{
    return type_is_generic_parameter(type_from_object(object));
}

static uint32_t get_parameter_index(const Object *object)
{
    return type_from_object(object)->parameter_index;
}

static void get_definition(QCallTypeHandle type, ObjectHandleOnStack result, Error *err)
{
    result_set_type(result, qcall_type(type)->definition, err);
}

static void get_arguments(QCallTypeHandle handle, ObjectHandleOnStack result, WideBool is_internal, Error *err)
{
    const Type *type = qcall_type(handle);
    result_set_types(result, type->arguments, type->argument_count, is_internal, err);
}

static void instantiate(QCallTypeHandle generic, const uintptr_t *handles, uint32_t count, ObjectHandleOnStack result,
                        Error *err)
{
    result_set_type(result, instantiate_over_handles(qcall_type(generic), handles, count, err), err);
}

static uintptr_t get_declaring_type(uintptr_t handle, Error *err)
{
    const Type *parameter = type_from_handle(handle);
    Type *owner = parameter->element == ELEMENT_MVAR ? parameter->declaring_method->owner : parameter->declaring_type;
    return result_type_handle(owner->definition, err);
}

static void get_declaring_method(QCallTypeHandle handle, ObjectHandleOnStack result, Error *err)
{
    const Type *parameter = qcall_type(handle);
    if (parameter->element == ELEMENT_MVAR)
        result_set_method(result, parameter->declaring_method->definition, err);
}

static void get_constraints(QCallTypeHandle parameter, ObjectHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    TypeList constraints;
    if (type_constraints(qcall_type(parameter), NULL, &scratch, &constraints, err))
        result_set_types(result, constraints.items, constraints.count, false, err);
    arena_close(&scratch);
}

static Type **replace_argument(Arena *arena, Type *const *arguments, uint32_t count, const Type *parameter,
                               Type *argument)
{
    Type **replaced = ARENA_ARRAY(arena, Type *, count);
    for (uint32_t index = 0; index < count; index++)
        replaced[index] = arguments[index] == parameter ? argument : arguments[index];
    return replaced;
}

/* CoreLib asks once an instantiation has failed, to learn which argument to blame. It does not pass the others. */
static WideBool satisfies_constraints(QCallTypeHandle parameter_handle, QCallTypeHandle owner, const Method *method,
                                      QCallTypeHandle argument_handle, Error *err)
{
    Type *parameter = qcall_type(parameter_handle);
    Type *argument = qcall_type(argument_handle);
    GenericContext context = method ? method_context(method) : type_context(qcall_type(owner));
    Arena scratch = arena_open();
    context.type_arguments =
        replace_argument(&scratch, context.type_arguments, context.type_argument_count, parameter, argument);
    context.method_arguments =
        replace_argument(&scratch, context.method_arguments, context.method_argument_count, parameter, argument);
    CastResult result = cast_satisfies(parameter, argument, &context, err);
    arena_close(&scratch);
    return result == CAST_YES;
}

#include "corelib/reflection/generics.def"
