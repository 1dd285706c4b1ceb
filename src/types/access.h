/* types/access.h: whether one method's IL may name a type or member (ECMA-335 I.8.5.3).
 * InternalsVisibleTo and IgnoresAccessChecksTo are honoured. Synthetic methods may name anything, and a
 * prechecked module anything of its own.
 * Each check fails with TypeAccessException, MethodAccessException or FieldAccessException.
 * Threads: any. The checks are MAY_GC. */
#pragma once

#include "types/field.h"
#include "types/method.h"

/* The ACCESS_ value that matches the visibility in a TypeDef's flags. */
uint32_t access_of_type(uint32_t attributes);

/* What `caller` received as a generic argument is not checked, since it did not name that itself. */
MUST_USE bool access_check_type(Method *caller, Type *type, Error *err);
MUST_USE bool access_check_method(Method *caller, Method *method, Error *err);
MUST_USE bool access_check_field(Method *caller, Field *field, Error *err);
