/* Arrays that are marshalled AsAny, and exceptions for HRESULTs. */
#include "corelib/entry_points.h"
#include "types/field.h"
#include "types/method.h"
#include "types/resolve.h"
#include "vm/call.h"
#include "vm/objects.h"

#include <stdio.h>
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

/* HRESULTs */

static const struct {
    const char *name;
    const uint32_t *statuses; /* ends in 0 */
} status_exceptions[] = {
#define STATUS_EXCEPTION(name, ...) {name, (const uint32_t[]){__VA_ARGS__, 0}},
#include "corelib/status_exceptions.def"
#undef STATUS_EXCEPTION
};

static Type *exception_type_for(uint32_t wanted)
{
    for (size_t i = 0; i < COUNT_OF(status_exceptions); i++) {
        for (const uint32_t *status = status_exceptions[i].statuses; *status; status++) {
            if (*status == wanted)
                return resolve_core_type(status_exceptions[i].name);
        }
    }
    return NULL;
}

/* Linux has no IErrorInfo. A class with no default constructor is treated as unknown. */
static void exception_for_status(uint32_t status, MAYBE_UNUSED void *error_info, ObjectHandleOnStack result, Error *err)
{
    Thread *self = thread_self();
    Type *type = exception_type_for(status);
    Method *constructor = type ? type_default_constructor(type) : NULL;
    Method *chosen = constructor ? constructor : known_method(&METHOD_COM_EXCEPTION_NEW);
    stack_handle_set(result, object_new(self, chosen->owner, err));
    char text[sizeof "Error 4294967295 (0xFFFFFFFF)"];
    (void)snprintf(text, sizeof text, "Error %u (0x%08X)", status, status);
    String *message = stack_handle_get(result) ? string_from_utf8(self, text, err) : NULL;
    if (message && vm_call(chosen, (uintptr_t[]){(uintptr_t)stack_handle_get(result), (uintptr_t)message}, NULL, err))
        OBJECT_FIELD(uint32_t, stack_handle_get(result), &FIELD_EXCEPTION_STATUS) = status;
}

#include "corelib/marshalling.def"
