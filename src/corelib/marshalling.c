/* Arrays that are marshalled AsAny. */
#include "corelib/entry_points.h"
#include "types/field.h"
#include "vm/objects.h"

#include <stdlib.h>
#include <string.h>

#include "corelib/marshalling_known.def"

/* AsAny takes only arrays of primitives. All but these two are copied as they are. */
enum { VARIANT_NARROW_CHAR = 253, VARIANT_WIDE_BOOL = 254 };
enum { ASCII_LIMIT = 0x80, REPLACEMENT_CHARACTER = 0xFFFD };

static int16_t variant_type(const uint8_t *state)
{
    return *(const int16_t *)(state + known_field(&FIELD_ARRAY_VARIANT_TYPE)->offset);
}

static size_t length_of(const Object *array)
{
    return ((const Array *)array)->length;
}

static void *elements_of(Object *array)
{
    return (uint8_t *)array + type_of(array)->table.base_size - BASE_SIZE_BIAS;
}

static size_t native_size(const uint8_t *state, const Object *array)
{
    if (variant_type(state) == VARIANT_NARROW_CHAR)
        return length_of(array);
    bool is_bool = variant_type(state) == VARIANT_WIDE_BOOL;
    return length_of(array) * (is_bool ? sizeof(WideBool) : type_of(array)->target->size);
}

static void allocate_native_array(const uint8_t *state, ObjectHandleOnStack array, void **native, Error *err)
{
    *native = calloc(MAX(native_size(state, stack_handle_get(array)), 1), 1);
    if (!*native)
        error_set_kind(err, ERR_OUT_OF_MEMORY);
}

static void array_to_native(const uint8_t *state, ObjectHandleOnStack handle, void *const *native)
{
    Object *array = stack_handle_get(handle);
    if (variant_type(state) == VARIANT_WIDE_BOOL) {
        const uint8_t *flags = elements_of(array);
        for (size_t i = 0; i < length_of(array); i++)
            ((WideBool *)*native)[i] = flags[i] != 0;
    } else if (variant_type(state) == VARIANT_NARROW_CHAR) {
        const uint16_t *characters = elements_of(array);
        for (size_t i = 0; i < length_of(array); i++)
            ((uint8_t *)*native)[i] = characters[i] < ASCII_LIMIT ? (uint8_t)characters[i] : '?';
    } else {
        memcpy(*native, elements_of(array), native_size(state, array));
    }
}

static void array_to_managed(const uint8_t *state, ObjectHandleOnStack handle, void *const *native)
{
    Object *array = stack_handle_get(handle);
    if (variant_type(state) == VARIANT_WIDE_BOOL) {
        const WideBool *flags = *native;
        for (size_t i = 0; i < length_of(array); i++)
            ((uint8_t *)elements_of(array))[i] = flags[i] != 0;
    } else if (variant_type(state) == VARIANT_NARROW_CHAR) {
        const uint8_t *bytes = *native;
        for (size_t i = 0; i < length_of(array); i++)
            ((uint16_t *)elements_of(array))[i] = bytes[i] < ASCII_LIMIT ? bytes[i] : REPLACEMENT_CHARACTER;
    } else {
        memcpy(elements_of(array), *native, native_size(state, array));
    }
}

#include "corelib/marshalling.def"
