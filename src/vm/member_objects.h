/* vm/member_objects.h: the objects by which CoreLib refers to types, methods and fields.
 * Guarantees: a type has one RuntimeType, which never moves or dies, so a raw pointer to it stays good. Whatever has
 * such an object is fully loaded. No managed code runs here, except to bind an assembly.
 * Threads: in MODE_MANAGED. */
#pragma once

#include "types/field.h"
#include "types/method.h"

typedef struct Thread Thread;

MAY_GC Object *type_object(Thread *self, Type *type, Error *err);
/* Null unless it has been made. In either mode. */
Object *type_existing_object(const Type *type);
/* Null gives null. */
Type *type_from_object(const Object *runtime_type);

/* A new RuntimeMethodInfoStub or RuntimeFieldInfoStub. */
MAY_GC Object *method_object(Thread *self, Method *method, Error *err);
MAY_GC Object *field_object(Thread *self, Field *field, Error *err);

/* From an IRuntimeMethodInfo or IRuntimeFieldInfo of any class. Null gives null. */
Method *method_from_object(const Object *info);
Field *field_from_object(const Object *info);

/* Rows of abi/helpers.def. */
MAY_GC uintptr_t helper_type_object(uintptr_t type, uintptr_t unused, Error *err);
MAY_GC Object *helper_member_object(void *member, int32_t is_field, Error *err);
