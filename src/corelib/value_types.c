/* corelib/value_types.c: the equality and hash codes of structs that override neither. */
#include "corelib/entry_points.h"
#include "types/dispatch.h"
#include "types/field.h"
#include "types/known.h"

#include <string.h>

#include "corelib/value_types_known.def"

/* Bits of TypeState.corelib_flags. */
enum { BIT_COMPARISON_KNOWN = 0x2, BIT_COMPARISON_WORKS = 0x4 };

/* ValueType.ValueTypeHashCodeStrategy: how to hash the one field that stands for a struct. */
typedef enum HashStrategy {
    HASH_NOTHING,
    HASH_REFERENCE,
    HASH_DOUBLE,
    HASH_SINGLE,
    HASH_BYTES,
    HASH_BY_OVERRIDE,
} HashStrategy;

static bool overrides(Type *type, KnownMethod *method, Error *err)
{
    const Method *target = dispatch_resolve(type, known_method(method), err);
    return !target || target->owner == type;
}

static uint32_t size_of_field(const Field *field)
{
    const Type *type = field->type;
    return type ? type->size : sizeof(void *);
}

static bool overlap(const Field *first, const Field *second)
{
    return first->offset < second->offset + size_of_field(second) &&
           second->offset < first->offset + size_of_field(first);
}

/* Whether the fields cover each byte once, so that no padding takes part in a comparison. */
static bool is_tightly_packed(const Type *type)
{
    uint64_t covered = 0;
    for (uint32_t i = 0; i < type->instance_field_count; i++) {
        covered += size_of_field(type->instance_fields[i]);
        for (uint32_t j = 0; type->has_explicit_layout && j < i; j++) {
            if (overlap(type->instance_fields[i], type->instance_fields[j]))
                return false;
        }
    }
    return covered == type->size;
}

static bool has_comparable_bits(Type *type, Error *err)
{
    if (type_holds_pointers(type) || type->inline_array_length || !is_tightly_packed(type) ||
        overrides(type, &METHOD_EQUALS, err) || overrides(type, &METHOD_GET_HASH_CODE, err))
        return false;
    for (uint32_t i = 0; i < type->instance_field_count; i++) {
        const Field *field = type->instance_fields[i];
        if (field->storage == STORAGE_R4 || field->storage == STORAGE_R8 ||
            (field->storage == STORAGE_STRUCT && !has_comparable_bits(field->type, err)))
            return false;
    }
    return true;
}

static WideBool can_compare_bits(Type *type, Error *err)
{
    if (type->inline_array_length)
        return error_set(err, ERR_NOT_SUPPORTED,
                         "Calling built-in Equals() or GetHashCode() on type marked as InlineArray is invalid.");
    bool works = has_comparable_bits(type, err);
    if (err->kind == ERR_NONE)
        type->table.state->corelib_flags |= BIT_COMPARISON_KNOWN | (works ? BIT_COMPARISON_WORKS : 0);
    return works;
}

/* The first field that is not a null reference, in the struct that lies `offset` bytes into the box. */
static const Field *first_present_field(const Type *type, const Object *box, uint32_t offset)
{
    for (uint32_t i = 0; i < type->instance_field_count; i++) {
        const Field *field = type->instance_fields[i];
        if (field->storage != STORAGE_REFERENCE || *(Object **)(object_data(box) + offset + field->offset))
            return field;
    }
    return NULL;
}

static HashStrategy hash_code_strategy(Type *type, ObjectHandleOnStack box, uint32_t *offset, uint32_t *size,
                                       Type **field_table, Error *err)
{
    const Field *field = first_present_field(type, stack_handle_get(box), *offset);
    if (!field)
        return HASH_NOTHING;
    *offset += field->offset;
    *size = size_of_field(field);
    switch (field->storage) {
    case STORAGE_REFERENCE:
        return HASH_REFERENCE;
    case STORAGE_R8:
        return HASH_DOUBLE;
    case STORAGE_R4:
        return HASH_SINGLE;
    case STORAGE_STRUCT:
        break;
    default:
        return HASH_BYTES;
    }
    Type *inner = field->type;
    if (!type_load(inner, LOAD_FULL, err))
        return HASH_NOTHING;
    if (has_comparable_bits(inner, err))
        return HASH_BYTES;
    if (!overrides(inner, &METHOD_GET_HASH_CODE, err))
        return hash_code_strategy(inner, box, offset, size, field_table, err);
    *field_table = inner;
    return HASH_BY_OVERRIDE;
}

/* Both are boxes of one type. */
static bool content_equals(const Object *first, const Object *second)
{
    return memcmp(object_data(first), object_data(second), type_of(first)->instance_bytes) == 0;
}

#include "corelib/value_types.def"
