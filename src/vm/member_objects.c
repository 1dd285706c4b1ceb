#include "vm/member_objects.h"

#include "gc/gc.h"
#include "vm/dispatch.h"
#include "vm/objects.h"
#include "vm/unloading.h"

#include "vm/linker_known.def"

/* The type is fully loaded. */
static Object **type_object_slot(const Type *type)
{
    return type_is_descriptor(type) ? (Object **)&type->table.descriptor_type_object : &type->table.state->type_object;
}

Object *type_existing_object(const Type *type)
{
    return type_has_loaded(type, LOAD_FULL) ? __atomic_load_n(type_object_slot(type), __ATOMIC_ACQUIRE) : NULL;
}

Object *type_object(Thread *self, Type *type, Error *err)
{
    Object *winner = type_existing_object(type);
    if (LIKELY(winner))
        return winner;
    Type *runtime_type = known_type(&TYPE_RUNTIME_TYPE);
    if (!type_load(type, LOAD_FULL, err) || !dispatch_prepare(runtime_type, err))
        return NULL;
    Object *key = loader_key(type->loader);
    Object *object = gc_allocate(&self->mutator, &runtime_type->table, 0, key ? GC_NEVER_MOVE : GC_IMMORTAL, err);
    if (!object)
        return NULL;
    if (key) {
        object_set_reference(object, &FIELD_RUNTIME_TYPE_KEY, key);
        loader_hold(type->loader, object);
    }
    OBJECT_FIELD(uintptr_t, object, &FIELD_RUNTIME_TYPE_HANDLE) = type_handle(type);
    Object **slot = type_object_slot(type);
    bool won = __atomic_compare_exchange_n(slot, &winner, object, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return won ? object : winner;
}

Type *type_from_object(const Object *runtime_type)
{
    return runtime_type ? type_from_handle(OBJECT_FIELD(uintptr_t, runtime_type, &FIELD_RUNTIME_TYPE_HANDLE)) : NULL;
}

static Object *new_stub(Thread *self, KnownField *handle, void *member, Type *owner, Error *err)
{
    if (!type_load(owner, LOAD_FULL, err))
        return NULL;
    Object *stub = object_new(self, known_type(handle->owner), err);
    if (stub)
        OBJECT_FIELD(void *, stub, handle) = member;
    return stub;
}

Object *method_object(Thread *self, Method *method, Error *err)
{
    Object *stub = new_stub(self, &FIELD_METHOD_STUB_HANDLE, method, method->owner, err);
    if (stub)
        object_set_reference(stub, &FIELD_METHOD_STUB_KEY, loader_key(method->loader));
    return stub;
}

Object *field_object(Thread *self, Field *field, Error *err)
{
    Object *stub = new_stub(self, &FIELD_FIELD_STUB_HANDLE, field, field->owner, err);
    if (stub)
        object_set_reference(stub, &FIELD_FIELD_STUB_KEY, loader_key(field->owner->loader));
    return stub;
}

/* `handles` has the field of each class that `info` may be, and ends in null. */
static void *read_handle(const Object *info, KnownField *const *handles)
{
    if (!info)
        return NULL;
    for (; *handles; handles++) {
        if (type_of(info) == known_type((*handles)->owner))
            return OBJECT_FIELD(void *, info, *handles);
    }
    fatal("CoreLib passed a %s where the runtime expects a member's handle", type_of(info)->name);
}

Method *method_from_object(const Object *info)
{
    static KnownField *const handles[] = {&FIELD_METHOD_STUB_HANDLE, &FIELD_METHOD_INFO_HANDLE,
                                          &FIELD_CONSTRUCTOR_INFO_HANDLE, NULL};
    return read_handle(info, handles);
}

Field *field_from_object(const Object *info)
{
    static KnownField *const handles[] = {&FIELD_FIELD_STUB_HANDLE, &FIELD_FIELD_INFO_HANDLE, NULL};
    return read_handle(info, handles);
}

uintptr_t helper_type_object(uintptr_t type, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    return (uintptr_t)type_object(thread_self(), (Type *)type, err);
}

Object *helper_member_object(void *member, int32_t is_field, Error *err)
{
    return is_field ? field_object(thread_self(), member, err) : method_object(thread_self(), member, err);
}
