/* corelib/arrays.c: System.Array, and Buffer's large copies. */
#include "corelib/entry_points.h"
#include "metadata/blob.h"
#include "vm/cells.h"
#include "vm/objects.h"

static bool check_element_type(Type *element, Error *err)
{
    if (element->element == ELEMENT_BYREF || type_is_generic_parameter(element))
        return error_set(err, ERR_NOT_SUPPORTED, "Type is not supported.");
    if (element->is_open)
        return error_set(err, ERR_NOT_SUPPORTED, "Cannot create arrays of open type.");
    if (element->element == ELEMENT_VOID)
        return error_set(err, ERR_NOT_SUPPORTED, "Arrays of System.Void are not supported.");
    if (!type_load(element, LOAD_FULL, err))
        return false;
    return !element->is_byref_like || error_set(err, ERR_NOT_SUPPORTED, "Cannot create arrays of ByRef-like values.");
}

/* CoreLib may point into pinned arrays, which stay put. */
static void create_instance(QCallTypeHandle handle, int32_t rank, const int32_t *lengths, const int32_t *lower_bounds,
                            WideBool is_array_type, ObjectHandleOnStack result, Error *err)
{
    Type *element = is_array_type ? qcall_type(handle)->target : qcall_type(handle);
    if (!check_element_type(element, err))
        return;
    if (rank == 1 && (!lower_bounds || lower_bounds[0] == 0)) {
        stack_handle_set(result, array_new_of(thread_self(), element, lengths[0], err));
        return;
    }
    Type *type = type_array_of(element, (uint32_t)rank, err);
    if (type)
        stack_handle_set(result, array_new_ranked(thread_self(), type, lengths, lower_bounds, err));
}

static void create_from_constructor_arguments(uintptr_t type, uint32_t count, const int32_t *arguments,
                                              ObjectHandleOnStack result, Error *err)
{
    Method *constructor = type_find_method(type_from_handle(type), ".ctor", (int)count);
    if (constructor)
        stack_handle_set(result, helper_new_rank_array(constructor, arguments, err));
    else
        error_set(err, ERR_MISSING_METHOD, "The array type has no constructor that takes %u arguments.", count);
}

static Cell *element_constructor(QCallTypeHandle array, Error *err)
{
    Type *element = qcall_type(array)->target;
    Method *constructor = element->is_value_type ? type_default_constructor(element) : NULL;
    return constructor && method_prepare_call(constructor, err) ? method_cell(constructor) : NULL;
}

static uint32_t element_type_of_elements(const Object *array)
{
    const Type *element = type_underlying(type_of(array)->target);
    return element->element;
}

/* The memory is pinned or native, and may be long, so collections need not wait. */
static void buffer_clear(void *start, size_t size)
{
    Thread *self = thread_self();
    thread_enter_native(self);
    memset(start, 0, size);
    thread_enter_managed(self);
}

static void buffer_move(void *destination, const void *source, size_t size)
{
    Thread *self = thread_self();
    thread_enter_native(self);
    memmove(destination, source, size);
    thread_enter_managed(self);
}

#include "corelib/arrays.def"
