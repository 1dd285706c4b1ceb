#include "vm/objects.h"

#include <string.h>

#include "base/text.h"
#include "gc/barrier.h"
#include "gc/gc.h"
#include "types/assembly.h"
#include "types/field.h"
#include "types/names.h"
#include "vm/dispatch.h"

enum { STRING_MAX_LENGTH = 0x3FFFFFDF };

static const char dimensions_exceeded[] = "Array dimensions exceeded supported range.";

static void *allocate(Thread *self, Type *type, size_t length, unsigned flags, Error *err)
{
    if (!dispatch_prepare(type, err))
        return NULL;
    return gc_allocate(&self->mutator, &type->table, length, flags, err);
}

Object *object_new(Thread *self, Type *type, Error *err)
{
    return allocate(self, type, 0, 0, err);
}

Object *object_new_fixed(Thread *self, Type *type, Error *err)
{
    return allocate(self, type, 0, GC_NEVER_MOVE, err);
}

static bool check_length(intptr_t length, Error *err)
{
    if (length < 0)
        return error_set_kind(err, ERR_OVERFLOW);
    if (length > ARRAY_MAX_LENGTH)
        return error_set(err, length > INT32_MAX ? ERR_OVERFLOW : ERR_OUT_OF_MEMORY, dimensions_exceeded);
    return true;
}

Array *array_new(Thread *self, Type *type, intptr_t length, Error *err)
{
    return check_length(length, err) ? allocate(self, type, (size_t)length, 0, err) : NULL;
}

Array *array_new_fixed(Thread *self, Type *type, intptr_t length, Error *err)
{
    return check_length(length, err) ? allocate(self, type, (size_t)length, GC_NEVER_MOVE, err) : NULL;
}

Array *array_new_of(Thread *self, Type *element, intptr_t length, Error *err)
{
    Type *type = type_vector_of(element, err);
    return type ? array_new(self, type, length, err) : NULL;
}

static bool count_elements(unsigned rank, const int32_t *lengths, const int32_t *lower_bounds, size_t *count,
                           Error *err)
{
    *count = 1;
    for (unsigned i = 0; i < rank; i++) {
        if (lengths[i] < 0)
            return error_set_kind(err, ERR_OVERFLOW);
        if (lower_bounds && (int64_t)lower_bounds[i] + lengths[i] - 1 > INT32_MAX)
            return error_set(err, ERR_ARGUMENT_OUT_OF_RANGE,
                             "Higher indices will exceed Int32.MaxValue because of large lower bound and/or length.");
        *count *= (size_t)lengths[i];
        if (lengths[i] > ARRAY_MAX_LENGTH || *count > UINT32_MAX)
            return error_set(err, ERR_OUT_OF_MEMORY, dimensions_exceeded);
    }
    return true;
}

Array *array_new_ranked(Thread *self, Type *type, const int32_t *lengths, const int32_t *lower_bounds, Error *err)
{
    unsigned rank = type->rank;
    if (rank == 1 && (!lower_bounds || lower_bounds[0] == 0))
        return array_new_of(self, type->target, lengths[0], err);
    if (type_is_vector(type))
        type = type_array_of(type->target, 1, err);
    size_t count = 0;
    if (!type || !count_elements(rank, lengths, lower_bounds, &count, err))
        return NULL;
    Array *array = allocate(self, type, count, 0, err);
    if (!array)
        return NULL;
    int32_t *bounds = (int32_t *)(array + 1);
    memcpy(bounds, lengths, rank * sizeof *bounds);
    if (lower_bounds)
        memcpy(bounds + rank, lower_bounds, rank * sizeof *bounds);
    return array;
}

Object *array_get_reference(const Array *vector, size_t index)
{
    return ((Object *const *)(vector + 1))[index];
}

void array_set_reference(Array *vector, size_t index, const void *object)
{
    gc_store((Object **)(vector + 1) + index, (Object *)object);
}

/* A vector whose elements are filled with vectors, `depth` levels deep in all. */
static Array *new_jagged(Thread *self, Type *type, const int32_t *lengths, uint32_t depth, Error *err)
{
    Array *vector = array_new(self, type, lengths[0], err);
    if (!vector || depth == 1)
        return vector;
    GcScope scope = gc_scope_open(self);
    Handle outer = gc_root(self, vector);
    bool filled = true;
    for (int32_t i = 0; filled && i < lengths[0]; i++) {
        const Array *inner = new_jagged(self, type->target, lengths + 1, depth - 1, err);
        filled = inner != NULL;
        array_set_reference((Array *)handle_get(outer), (size_t)i, inner);
    }
    vector = filled ? (Array *)handle_get(outer) : NULL;
    gc_scope_close(self, scope);
    return vector;
}

Object *helper_new_rank_array(Method *constructor, const int32_t *arguments, Error *err)
{
    Thread *self = thread_self();
    Type *type = constructor->owner;
    uint32_t count = method_parameter_count(constructor);
    if (type_is_vector(type))
        return (Object *)new_jagged(self, type, arguments, count, err);
    if (count == type->rank)
        return (Object *)array_new_ranked(self, type, arguments, NULL, err);
    ASSERT(type->rank <= RANK_LIMIT);
    int32_t lengths[RANK_LIMIT] = {0};
    int32_t lower_bounds[RANK_LIMIT] = {0};
    for (size_t i = 0; i < type->rank; i++) {
        lower_bounds[i] = arguments[2 * i];
        lengths[i] = arguments[2 * i + 1];
    }
    return (Object *)array_new_ranked(self, type, lengths, lower_bounds, err);
}

static String *allocate_string(Thread *self, size_t length, unsigned flags, Error *err)
{
    if (length > STRING_MAX_LENGTH) {
        error_set_kind(err, ERR_OUT_OF_MEMORY);
        return NULL;
    }
    return allocate(self, core_types.string, length, flags, err);
}

String *string_new(Thread *self, size_t length, Error *err)
{
    return allocate_string(self, length, 0, err);
}

String *string_new_fixed(Thread *self, size_t length, Error *err)
{
    return allocate_string(self, length, GC_NEVER_MOVE, err);
}

String *string_from_utf16(Thread *self, const uint16_t *units, size_t count, Error *err)
{
    String *string = string_new(self, count, err);
    if (string && count > 0)
        memcpy(string->characters, units, count * sizeof *units);
    return string;
}

String *string_from_utf8_bytes(Thread *self, const char *bytes, size_t count, Error *err)
{
    Arena scratch = arena_open();
    size_t length = 0;
    const uint16_t *units = utf8_to_utf16(&scratch, bytes, count, &length);
    String *string = string_from_utf16(self, units, length, err);
    arena_close(&scratch);
    return string;
}

String *string_from_utf8(Thread *self, const char *text, Error *err)
{
    return string_from_utf8_bytes(self, text, strlen(text), err);
}

char *string_to_utf8(Arena *arena, const String *string)
{
    return string ? utf16_to_utf8(arena, string->characters, string->length) : NULL;
}

uintptr_t helper_new_object(uintptr_t type, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    return (uintptr_t)object_new(thread_self(), (Type *)type, err);
}

uintptr_t helper_new_array(uintptr_t type, uintptr_t length, Error *err)
{
    if ((Type *)type == core_types.string)
        return (uintptr_t)string_new(thread_self(), length, err);
    return (uintptr_t)array_new(thread_self(), (Type *)type, (intptr_t)length, err);
}

static void copy_value(const Type *type, void *destination, const void *source)
{
    if (type->table.references)
        gc_move(destination, source, type->size);
    else
        memmove(destination, source, type->size);
}

static bool box_rooted(Thread *self, Type *type, uint8_t **value, Object **result, Error *err)
{
    if (!type_load(type, LOAD_FULL, err))
        return false;
    Type *held = type_nullable_argument(type);
    if (held && !**value) {
        *result = NULL;
        return true;
    }
    Type *boxed_type = held ? held : type;
    Object *box = object_new(self, boxed_type, err);
    if (!box)
        return false;
    copy_value(boxed_type, object_data(box), *value + (held ? type->table.nullable.offset : 0));
    *result = box;
    return true;
}

bool object_box(Thread *self, Type *type, const void *value, Object **result, Error *err)
{
    if (type_is_reference(type)) {
        *result = *(Object *const *)value;
        return true;
    }
    GcScope scope = gc_scope_open(self);
    bool boxed = box_rooted(self, type, gc_root_byref(self, value), result, err);
    gc_scope_close(self, scope);
    return boxed;
}

bool object_fail_cast(const Type *source, const Type *target, Error *err)
{
    Arena scratch = arena_open();
    const char *name = names_type(&scratch, source);
    if (strcmp(name, names_type(&scratch, target)) != 0)
        error_set(err, ERR_INVALID_CAST, "Unable to cast object of type '%s' to type '%s'.",
                  names_type_unnested(&scratch, source), names_type_unnested(&scratch, target));
    else
        error_set(err, ERR_INVALID_CAST,
                  "[A]%s cannot be cast to [B]%s. Type A originates from '%s'. Type B originates from '%s'.", name,
                  name, assembly_display_name(&scratch, type_assembly(source)),
                  assembly_display_name(&scratch, type_assembly(target)));
    arena_close(&scratch);
    return false;
}

static bool unbox_nullable(const Type *type, const Type *held, const Object *box, uint8_t *destination, Error *err)
{
    if (box && type_of(box) != held)
        return object_fail_cast(type_of(box), type, err);
    if (type->table.references)
        gc_clear(destination, type->size);
    else
        memset(destination, 0, type->size);
    if (box) {
        *destination = true;
        copy_value(held, destination + type->table.nullable.offset, object_data(box));
    }
    return true;
}

bool object_unbox(Type *type, const Object *box, void *destination, Error *err)
{
    const Type *held = type_nullable_argument(type);
    if (held)
        return unbox_nullable(type, held, box, destination, err);
    if (!box)
        return error_set_kind(err, ERR_NULL_REFERENCE);
    if (type_underlying(type_of(box)) != type_underlying(type))
        return object_fail_cast(type_of(box), type, err);
    copy_value(type_of(box), destination, object_data(box));
    return true;
}

void *object_field(const void *object, KnownField *field)
{
    return object_data(object) + known_field(field)->offset;
}

Object *object_get_reference(const void *object, KnownField *field)
{
    return OBJECT_FIELD(Object *, object, field);
}

void object_set_reference(void *object, KnownField *field, const void *value)
{
    gc_store(object_field(object, field), (Object *)value);
}
