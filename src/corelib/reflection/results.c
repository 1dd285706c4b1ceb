#include "corelib/reflection/results.h"

#include "types/cast.h"

#include "corelib/reflection/known.def"

uintptr_t result_type_handle(Type *type, Error *err)
{
    return type && type_load(type, LOAD_FULL, err) ? type_handle(type) : 0;
}

void result_set_type(ObjectHandleOnStack result, Type *type, Error *err)
{
    stack_handle_set(result, type ? type_object(thread_self(), type, err) : NULL);
}

void result_set_method(ObjectHandleOnStack result, Method *method, Error *err)
{
    stack_handle_set(result, method_object(thread_self(), method, err));
}

void result_set_text(StringHandleOnStack result, const Text *text, Error *err)
{
    stack_handle_set(result, string_from_utf8_bytes(thread_self(), text_string(text), text->length, err));
}

void result_set_string(StringHandleOnStack result, const char *utf8, Error *err)
{
    stack_handle_set(result, string_from_utf8(thread_self(), utf8, err));
}

Array *result_type_array(Type *const *types, uint32_t count, bool is_internal, Error *err)
{
    /* RuntimeTypes never move, so the array needs no root if it is made after them. */
    Thread *self = thread_self();
    for (uint32_t index = 0; index < count; index++) {
        if (!type_object(self, types[index], err))
            return NULL;
    }
    Array *array = array_new_of(self, known_type(is_internal ? &TYPE_RUNTIME_TYPE : &TYPE_TYPE), count, err);
    for (uint32_t index = 0; array && index < count; index++)
        array_set_reference(array, index, type_existing_object(types[index]));
    return array;
}

void result_set_types(ObjectHandleOnStack result, Type *const *types, uint32_t count, bool is_internal, Error *err)
{
    if (count)
        stack_handle_set(result, result_type_array(types, count, is_internal, err));
}

Type *instantiate_over_handles(const Type *generic, const uintptr_t *handles, uint32_t count, Error *err)
{
    Arena scratch = arena_open();
    Type **arguments = ARENA_ARRAY(&scratch, Type *, count);
    for (uint32_t index = 0; index < count; index++)
        arguments[index] = type_from_handle(handles[index]);
    Type *type = type_instantiate(generic->definition, arguments, count, err);
    arena_close(&scratch);
    return type && cast_check_constraints(type, err) ? type : NULL;
}
