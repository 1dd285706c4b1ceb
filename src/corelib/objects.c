/* corelib/objects.c: allocating and cloning objects, strings, and what CoreLib asks a MethodTable. */
#include "vm/objects.h"
#include "corelib/entry_points.h"
#include "types/dispatch.h"
#include "vm/class_init.h"
#include "vm/literals.h"

#include "corelib/objects_known.def"

/* Bits of TypeState.corelib_flags. */
enum { STREAM_OVERRIDES_KNOWN = 0x400, STREAM_OVERRIDES_READ = 0x800, STREAM_OVERRIDES_WRITE = 0x1000 };

static Object *allocate(Type *type, Error *err)
{
    return object_new(thread_self(), type, err);
}

static void allocate_into_handle(Type *type, ObjectHandleOnStack result, Error *err)
{
    stack_handle_set(result, allocate(type, err));
}

static void allocate_initializing(Type *type, ObjectHandleOnStack result, Error *err)
{
    if (type_is_before_field_init(type) || class_init(type, err))
        allocate_into_handle(type, result, err);
}

static String *allocate_string(MAYBE_UNUSED const Type *type, intptr_t length, Error *err)
{
    return string_new(thread_self(), (size_t)length, err);
}

static MAY_GC Array *allocate_like_array(const Array *model, Error *err)
{
    Type *type = type_of(&model->header);
    if (type_is_vector(type))
        return array_new(thread_self(), type, model->length, err);
    int32_t dimensions[2 * RANK_LIMIT]; /* the lengths, then the lower bounds */
    memcpy(dimensions, model + 1, 2 * sizeof(int32_t) * type->rank);
    return array_new_ranked(thread_self(), type, dimensions, dimensions + type->rank, err);
}

/* Replaces the object in the handle by a blank one of the same type and size. */
static void allocate_clone(ObjectHandleOnStack handle, Error *err)
{
    const Object *model = stack_handle_get(handle);
    Type *type = type_of(model);
    if (type_is_array(type))
        stack_handle_set(handle, allocate_like_array((const Array *)model, err));
    else if (type == core_types.string)
        stack_handle_set(handle, string_new(thread_self(), ((const String *)model)->length, err));
    else
        stack_handle_set(handle, allocate(type, err));
}

static void intern_string(StringHandleOnStack string, Error *err)
{
    stack_handle_set(string, literal_intern(thread_self(), string.slot, err));
}

static void find_interned_string(StringHandleOnStack string)
{
    stack_handle_set(string, literal_find((const String *)stack_handle_get(string)));
}

static bool overrides(Type *type, KnownMethod *known, Error *err)
{
    Method *declared = known_method(known);
    return dispatch_resolve(type, declared, err) != declared;
}

static WideBool stream_overrides_begin_or_end(Type *stream, WideBool is_read, Error *err)
{
    bool reads = overrides(stream, &METHOD_BEGIN_READ, err) || overrides(stream, &METHOD_END_READ, err);
    bool writes = overrides(stream, &METHOD_BEGIN_WRITE, err) || overrides(stream, &METHOD_END_WRITE, err);
    stream->table.state->corelib_flags |=
        STREAM_OVERRIDES_KNOWN | (reads ? STREAM_OVERRIDES_READ : 0) | (writes ? STREAM_OVERRIDES_WRITE : 0);
    return is_read ? reads : writes;
}

static Type *matching_ancestor(Type *type, const Type *parent)
{
    return type_ancestor(type, parent->definition);
}

static uint32_t instance_field_bytes(const Type *type)
{
    return type->instance_bytes;
}

static uint32_t primitive_element_type(Type *type)
{
    return type_underlying(type)->element;
}

static Type *first_generic_argument(const Type *type, Error *err)
{
    return type_load(type->arguments[0], LOAD_FULL, err) ? type->arguments[0] : NULL;
}

#include "corelib/objects.def"
