/* corelib/reflection/methods.c: what reflection asks about a method. Every Method is exact already, so CoreLib's
 * requests to turn shared generic code into an exact method have easy answers. */
#include "corelib/reflection/results.h"
#include "types/assembly.h"
#include "types/cast.h"
#include "types/dispatch.h"
#include "types/names.h"
#include "vm/stack_walk.h"

static uint32_t get_attributes(const Method *method)
{
    return method->attributes;
}

static uint32_t get_impl_attributes(const Object *info)
{
    return method_from_object(info)->impl_attributes;
}

static Token get_token(const Method *method)
{
    return method->token ? method->token : token_make(MD_METHOD_DEF, 0);
}

static const char *get_name(const Method *method)
{
    return method->name;
}

static uintptr_t get_owner(const Method *method, Error *err)
{
    return result_type_handle(method->owner, err);
}

static uint32_t get_slot(Method *method, Error *err)
{
    uint32_t slot;
    return method_slot(method, &slot, err) ? slot : NO_SLOT;
}

static bool is_any_constructor(const Method *method)
{
    return method_is_constructor(method) || method_is_class_constructor(method);
}

/* Only a collectible loader has an object. */
static Object *get_loader_object(const Method *method)
{
    return loader_key(method->loader);
}

static WideBool is_collectible(const Method *method)
{
    return loader_is_collectible(method->loader);
}

static bool is_generic(const Method *method)
{
    return method->argument_count != 0;
}

static uint32_t get_argument_count(const Method *method)
{
    return method->argument_count;
}

static void get_arguments(const Method *method, ObjectHandleOnStack result, WideBool is_internal, Error *err)
{
    result_set_types(result, method->arguments, method->argument_count, is_internal, err);
}

static void format_arguments(const Method *method, uint32_t format, StringHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    Text text = {.arena = &scratch};
    names_add_arguments(&text, method->arguments, method->argument_count, format);
    result_set_text(result, &text, err);
    arena_close(&scratch);
}

static bool is_definition(const Object *info)
{
    const Method *method = method_from_object(info);
    return method == method->definition;
}

static void get_definition(const Method *method, ObjectHandleOnStack result, Error *err)
{
    result_set_method(result, method->definition, err);
}

/* The result already holds the method. */
static void strip_arguments(const Method *method, ObjectHandleOnStack result, Error *err)
{
    if (is_generic(method) && !method_is_generic_definition(method))
        result_set_method(result, method_on(method->owner, method), err);
}

static Method *get_exact(Method *method)
{
    return method;
}

/* The method as `type` has it, declared or inherited, without method arguments. */
static Method *move_to_type(Method *method, Type *type)
{
    if (!method->token)
        return method;
    Type *owner = type ? type_ancestor(type, method->owner->definition) : NULL;
    return method_on(owner ? owner : method->owner, method);
}

static Method *get_on_type(Method *method, const Object *type)
{
    return move_to_type(method, type_from_object(type));
}

static Method *instantiate(Method *generic, QCallTypeHandle type, ObjectHandleOnStack argument_objects, Error *err)
{
    Method *method = move_to_type(generic, qcall_type(type));
    const Array *objects = (const Array *)stack_handle_get(argument_objects);
    if (!objects || objects->length == 0)
        return method;
    if (objects->length != method->argument_count) {
        error_set(err, ERR_ARGUMENT, "The method '%s' has %u generic parameters, but %u arguments were given.",
                  method->name, method->argument_count, objects->length);
        return NULL;
    }
    Arena scratch = arena_open();
    Type **arguments = ARENA_ARRAY(&scratch, Type *, method->argument_count);
    for (uint32_t index = 0; index < method->argument_count; index++)
        arguments[index] = type_from_object(array_get_reference(objects, index));
    Method *instance = method_instantiate(method, arguments, method->argument_count, err);
    arena_close(&scratch);
    return instance && cast_check_method_constraints(instance, err) ? instance : NULL;
}

static Method *get_current(StackCrawlMarkHandle start)
{
    const Method *method = stack_crawl_find(thread_self(), start.mark);
    return method ? method->definition : NULL;
}

#include "corelib/reflection/methods.def"
