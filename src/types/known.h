/* types/known.h: CoreLib's own types and members, bound by name on first use.
 * The names stand only in `.def` tables, so that another CoreLib is a change of tables. A source file includes the
 * table of its area, whose rows define the variables that it passes here:
 *
 *     KNOWN_TYPE(TYPE_THREAD, "System.Threading.Thread")                     nested: "Outer+Inner"; generic: "List`1"
 *     KNOWN_FIELD(FIELD_THREAD_PRIORITY, TYPE_THREAD, "_priority")
 *     KNOWN_METHOD(METHOD_THREAD_START, TYPE_THREAD, "StartCallback", 0)     the count of declared parameters
 *     KNOWN_OVERLOAD(METHOD_FROM_TEXT, TYPE_X, ".ctor", "String,Int32")      simple names of the parameter types
 *
 * A name that is missing or ambiguous is fatal, with a message that names it. Binding runs no managed code.
 * Threads: any, in either mode. */
#pragma once

#include "base/common.h"

typedef struct Type Type;
typedef struct Field Field;
typedef struct Method Method;

typedef struct KnownType {
    const char *name;
    _Atomic(Type *) bound;
} KnownType;

typedef struct KnownField {
    KnownType *owner;
    const char *name;
    _Atomic(Field *) bound;
} KnownField;

typedef struct KnownMethod {
    KnownType *owner;
    const char *name;
    int parameter_count; /* -1 if `parameters` decides */
    const char *parameters;
    _Atomic(Method *) bound;
} KnownMethod;

#define KNOWN_TYPE(id, name) static MAYBE_UNUSED KnownType id = {name, NULL};
#define KNOWN_FIELD(id, owner, name) static MAYBE_UNUSED KnownField id = {&(owner), name, NULL};
#define KNOWN_METHOD(id, owner, name, count) static MAYBE_UNUSED KnownMethod id = {&(owner), name, count, NULL, NULL};
#define KNOWN_OVERLOAD(id, owner, name, types) static MAYBE_UNUSED KnownMethod id = {&(owner), name, -1, types, NULL};

/* The type, or the member's owner, is fully loaded. */
Type *known_type(KnownType *known);
Field *known_field(KnownField *known);
Method *known_method(KnownMethod *known);
