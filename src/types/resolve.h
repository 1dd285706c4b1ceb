/* types/resolve.h: from tokens to types, methods and fields.
 * Results are exact and only named: load what you need. A token that does not depend on generic arguments is
 * resolved once for each module. Failures carry the exception and wording that .NET programs expect.
 * Threads: any. Everything here is MAY_GC. */
#pragma once

#include "types/field.h"
#include "types/method.h"

/* Tokens in the IL of `context`, through its TokenScope if it has one. No access check is made: see access.h. */
Type *resolve_type(Method *context, uint32_t token, Error *err);
Method *resolve_method(Method *context, uint32_t token, Error *err);
Field *resolve_field(Method *context, uint32_t token, Error *err);
MUST_USE bool resolve_member(Method *context, uint32_t token, Member *member, Error *err); /* for ldtoken */
/* These results live at least as long as `arena`. The string's bytes are UTF-16, and may be unaligned. */
const Signature *resolve_signature(Method *context, uint32_t token, Arena *arena, Error *err);
MUST_USE bool resolve_string(Method *context, uint32_t token, Arena *arena, Bytes *utf16, Error *err);

/* Tokens of a module. `generics` may be null. */
Type *resolve_type_in(Module *module, uint32_t token, const GenericContext *generics, Error *err);
Method *resolve_method_in(Module *module, uint32_t token, const GenericContext *generics, Error *err);
Field *resolve_field_in(Module *module, uint32_t token, const GenericContext *generics, Error *err);
MUST_USE bool resolve_member_in(Module *module, uint32_t token, const GenericContext *generics, Member *member,
                                Error *err);

/* A type of CoreLib by its full name, as in known.h; null if there is none. Only named. */
Type *resolve_core_type(const char *full_name);
