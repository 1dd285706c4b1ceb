/* vm/objects.h: making and reading managed objects from C.
 * Guarantees: a new object is zeroed, its type is ready for dispatch, and its finalizer is registered. No constructor
 * and no class constructor runs. Stores mark their cards.
 * Threads: in MODE_MANAGED. Results are raw; a function that fails returns NULL or false. */
#pragma once

#include "types/known.h"
#include "vm/roots.h"

MAY_GC Object *object_new(Thread *self, Type *type, Error *err);
/* An object that never moves. It still dies when nothing refers to it. */
MAY_GC Object *object_new_fixed(Thread *self, Type *type, Error *err);

/* `type` is the vector's own. A negative length is ERR_OVERFLOW. */
MAY_GC Array *array_new(Thread *self, Type *type, intptr_t length, Error *err);
MAY_GC Array *array_new_fixed(Thread *self, Type *type, intptr_t length, Error *err);
MAY_GC Array *array_new_of(Thread *self, Type *element, intptr_t length, Error *err);
/* Any array type, with one length for each dimension. `lower_bounds` may be null; neither points into the heap.
 * A rank-1 array whose lower bound is 0 comes out as a vector. */
MAY_GC Array *array_new_ranked(Thread *self, Type *type, const int32_t *lengths, const int32_t *lower_bounds,
                               Error *err);

/* For vectors of references. Neither the index nor the element's type is checked. */
Object *array_get_reference(const Array *vector, size_t index);
void array_set_reference(Array *vector, size_t index, const void *object);

/* The text does not lie in the heap. */
MAY_GC String *string_new(Thread *self, size_t length, Error *err);
MAY_GC String *string_new_fixed(Thread *self, size_t length, Error *err);
MAY_GC String *string_from_utf8(Thread *self, const char *text, Error *err);
MAY_GC String *string_from_utf8_bytes(Thread *self, const char *bytes, size_t count, Error *err);
MAY_GC String *string_from_utf16(Thread *self, const uint16_t *units, size_t count, Error *err);
/* A null string gives NULL. */
char *string_to_utf8(Arena *arena, const String *string);

/* What `box` does: a Nullable gives a box of its value or null, and a reference type the reference at `value`.
 * `value` may point into the heap; if it does not, any references in it must be roots. `result` is set last. */
MAY_GC MUST_USE bool object_box(Thread *self, Type *type, const void *value, Object **result, Error *err);
/* What `unbox.any` does for a laid-out value type, Nullable included. `destination` may point into the heap. */
MUST_USE bool object_unbox(Type *type, const Object *box, void *destination, Error *err);
/* Sets the error of a failed cast, and returns false. */
bool object_fail_cast(const Type *source, const Type *target, Error *err);

/* Instance fields of CoreLib's classes. `object` is not null. */
void *object_field(const void *object, KnownField *field);
Object *object_get_reference(const void *object, KnownField *field);
void object_set_reference(void *object, KnownField *field, const void *value);

/* A field that holds no reference, as an lvalue of C type T. */
#define OBJECT_FIELD(T, object, field) (*(T *)object_field(object, field))

/* Rows of abi/helpers.def. */
MAY_GC uintptr_t helper_new_object(uintptr_t type, uintptr_t unused, Error *err);
MAY_GC uintptr_t helper_new_array(uintptr_t type, uintptr_t length, Error *err);
MAY_GC Object *helper_new_rank_array(Method *constructor, const int32_t *arguments, Error *err);
