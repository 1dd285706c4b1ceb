/* corelib/reflection/results.h: handing types and names to CoreLib.
 * Guarantees: a type is fully loaded before CoreLib sees it. A null type passes through as null and leaves `err`
 * alone, so the result of a call that may have failed can be given directly.
 * Threads: in MODE_MANAGED. Everything that takes an Error is MAY_GC. */
#pragma once

#include "base/text.h"
#include "corelib/entry_points.h"
#include "vm/member_objects.h"
#include "vm/objects.h"

uintptr_t result_type_handle(Type *type, Error *err);
void result_set_type(ObjectHandleOnStack result, Type *type, Error *err);
void result_set_method(ObjectHandleOnStack result, Method *method, Error *err);
void result_set_text(StringHandleOnStack result, const Text *text, Error *err);
void result_set_string(StringHandleOnStack result, const char *utf8, Error *err);

/* A RuntimeType[] if `is_internal`, and otherwise a Type[], into which a program may store any Type. */
Array *result_type_array(Type *const *types, uint32_t count, bool is_internal, Error *err);
/* The same, but the result is left alone if there are no types. */
void result_set_types(ObjectHandleOnStack result, Type *const *types, uint32_t count, bool is_internal, Error *err);

/* A generic definition, or any instantiation of it, over CoreLib's handles and with its constraints checked. */
Type *instantiate_over_handles(const Type *generic, const uintptr_t *handles, uint32_t count, Error *err);
