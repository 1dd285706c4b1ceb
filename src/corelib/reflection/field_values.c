/* corelib/reflection/field_values.c: reading and writing a field as an object. CoreLib comes here for a field's first
 * access, and for every access to those that have no fixed place. */
#include "corelib/reflection/results.h"
#include "gc/barrier.h"
#include "metadata/blob.h"
#include "types/cast.h"
#include "vm/call.h"
#include "vm/class_init.h"
#include "vm/exceptions.h"
#include "vm/statics.h"

#include "corelib/reflection/known.def"

/* It lies in the caller's frame, where the collector keeps it current. */
typedef struct TypedReference {
    uint8_t *address;
    uintptr_t type;
} TypedReference;

static bool is_initialized(const Type *type)
{
    return atomic_load_explicit(&type->table.state->initialized, memory_order_acquire);
}

static bool wrap_in_invocation_exception(Thread *self, Error *err)
{
    GcScope scope = gc_scope_open(self);
    Handle inner = gc_root(self, exception_from_error(self, err));
    Handle outer = gc_root(self, object_new(self, known_type(&TYPE_INVOCATION_EXCEPTION), err));
    Method *constructor = known_method(&METHOD_INVOCATION_EXCEPTION_NEW);
    uintptr_t arguments[] = {(uintptr_t)handle_get(outer), (uintptr_t)handle_get(inner)};
    if (handle_get(outer) && vm_call(constructor, arguments, NULL, err))
        exception_set_pending(self, handle_get(outer), err);
    gc_scope_close(self, scope);
    return false;
}

/* Does all that may collect before an access, and returns the field's type. */
static Type *prepare(Field *field, Error *err)
{
    Type *type = field_type(field, err);
    if (!type || !type_load(type, LOAD_FULL, err) || !field_load(field, err))
        return NULL;
    if (type->is_byref_like || type->storage == STORAGE_BYREF) {
        error_set(err, ERR_NOT_SUPPORTED, "Cannot create boxed ByRef-like values.");
        return NULL;
    }
    return class_init(field->owner, err) || wrap_in_invocation_exception(thread_self(), err) ? type : NULL;
}

static uint8_t *address_in_object(Field *field, Handle instance, Error *err)
{
    if (field_is_static(field))
        return statics_field_address(thread_self(), field, err);
    if (handle_get(instance))
        return object_data(handle_get(instance)) + field->offset;
    error_set_kind(err, ERR_NULL_REFERENCE);
    return NULL;
}

static uint8_t *address_in_referent(Field *field, const TypedReference *reference, Error *err)
{
    const Type *type = type_from_handle(reference->type);
    if (field_is_static(field))
        return statics_field_address(thread_self(), field, err);
    if (type->is_value_type && type == field->owner)
        return reference->address + field->offset;
    if (type_is_reference(type)) {
        Handle instance = (Handle)reference->address;
        if (!handle_get(instance) || cast_derives_from(type_of(handle_get(instance)), field->owner))
            return address_in_object(field, instance, err);
    }
    error_set(err, ERR_ARGUMENT, "Object type cannot be converted to target type.");
    return NULL;
}

static bool load(Type *type, const uint8_t *address, Handle result, Error *err)
{
    Thread *self = thread_self();
    if (type->element != ELEMENT_PTR)
        return object_box(self, type->element == ELEMENT_FNPTR ? type_primitive(ELEMENT_I) : type, address, result,
                          err);
    uintptr_t arguments[2] = {load_u64(address)};
    arguments[1] = (uintptr_t)type_object(self, type, err);
    uintptr_t box;
    if (!arguments[1] || !vm_call(known_method(&METHOD_POINTER_BOX), arguments, &box, err))
        return false;
    *result = (Object *)box;
    return true;
}

static CastResult fits(Type *type, const Object *value, Error *err)
{
    if (!value)
        return CAST_YES;
    Type *given = type_of(value);
    if (type_is_descriptor(type))
        return given->storage == STORAGE_NATIVE || given == known_type(&TYPE_POINTER) ? CAST_YES : CAST_NO;
    if (type->is_value_type && type_underlying(given) == type_underlying(type))
        return CAST_YES;
    return cast_is_instance(given, type, err);
}

static bool check_store(const Field *field, Type *type, Handle value, Error *err)
{
    if (field_is_static(field) && field_is_read_only(field) && is_initialized(field->owner))
        return error_set(err, ERR_FIELD_ACCESS,
                         "Cannot set initonly static field '%s' after type '%s%s%s' is initialized.", field->name,
                         field->owner->name_space, *field->owner->name_space ? "." : "", field->owner->name);
    CastResult result = fits(type, handle_get(value), err);
    if (result == CAST_NO)
        return error_set(err, ERR_ARGUMENT, "Object type cannot be converted to target type.");
    return result == CAST_YES;
}

static void copy_value(const Type *type, uint8_t *address, const void *source)
{
    if (type_holds_pointers(type))
        gc_move(address, source, type->size);
    else
        memmove(address, source, type->size);
}

/* CoreLib may pass a Nullable either as a box of its value or as a box of the Nullable itself. */
static bool store(Type *type, uint8_t *address, Object *value, Error *err)
{
    if (type_is_reference(type))
        gc_store((Object **)address, value);
    else if (!value && type_holds_pointers(type))
        gc_clear(address, type->size);
    else if (!value)
        memset(address, 0, type->size);
    else if (type_nullable_argument(type) && type_of(value) != type)
        return object_unbox(type, value, address, err);
    else if (type_of(value)->is_value_type)
        copy_value(type, address, object_data(value));
    else
        copy_value(type, address, object_field(value, &FIELD_POINTER_VALUE));
    return true;
}

static void get_value(Field *field, ObjectHandleOnStack instance, MAYBE_UNUSED QCallTypeHandle declared_type,
                      MAYBE_UNUSED QCallTypeHandle owner, WideBool *initialized, ObjectHandleOnStack result, Error *err)
{
    Type *type = prepare(field, err);
    const uint8_t *address = type ? address_in_object(field, instance.slot, err) : NULL;
    if (address && load(type, address, result.slot, err))
        *initialized = is_initialized(field->owner);
}

static void set_value(Field *field, ObjectHandleOnStack instance, ObjectHandleOnStack value,
                      MAYBE_UNUSED QCallTypeHandle declared_type, MAYBE_UNUSED QCallTypeHandle owner,
                      WideBool *initialized, Error *err)
{
    Type *type = prepare(field, err);
    if (!type || !check_store(field, type, value.slot, err))
        return;
    uint8_t *address = address_in_object(field, instance.slot, err);
    if (address && store(type, address, stack_handle_get(value), err))
        *initialized = is_initialized(field->owner);
}

static void get_value_direct(Field *field, const TypedReference *reference, MAYBE_UNUSED QCallTypeHandle declared_type,
                             MAYBE_UNUSED QCallTypeHandle owner, ObjectHandleOnStack result, Error *err)
{
    Type *type = prepare(field, err);
    const uint8_t *address = type ? address_in_referent(field, reference, err) : NULL;
    if (address)
        load(type, address, result.slot, err);
}

static void set_value_direct(Field *field, const TypedReference *reference, ObjectHandleOnStack value,
                             MAYBE_UNUSED QCallTypeHandle declared_type, MAYBE_UNUSED QCallTypeHandle owner, Error *err)
{
    Type *type = prepare(field, err);
    if (!type || !check_store(field, type, value.slot, err))
        return;
    uint8_t *address = address_in_referent(field, reference, err);
    if (address)
        store(type, address, stack_handle_get(value), err);
}

#include "corelib/reflection/field_values.def"
