/* types/method.h: methods, made on demand and interned for each exact owner and instantiation.
 * A generic method over its own parameters is the generic definition on that owner. Making a method loads nothing:
 * its owner may be only named.
 * Threads: any. Whatever takes an Error is MAY_GC. */
#pragma once

#include "types/signature.h"

struct IlBody;

typedef enum MethodKind {
    METHOD_KIND_DEFINED, /* by a MethodDef row */
    METHOD_KIND_SYNTHETIC,
    METHOD_KIND_ARRAY_GET,
    METHOD_KIND_ARRAY_SET,
    METHOD_KIND_ARRAY_ADDRESS,
    /* Takes int32s: a length for each dimension, or a lower bound and a length for each. A vector of vectors has a
     * constructor for each depth of nesting. */
    METHOD_KIND_ARRAY_CONSTRUCTOR,
} MethodKind;

/* What a token names. Exactly one is set. */
typedef struct Member {
    Type *type;
    Method *method;
    Field *field;
} Member;

/* Gives meaning to the tokens in a synthetic method's IL, catch clauses included. Embed it in a larger struct to
 * carry data. The callbacks are MAY_GC, and are called in either mode with no lock held. */
typedef struct TokenScope TokenScope;
struct TokenScope {
    bool (*member)(const TokenScope *scope, uint32_t token, Member *member, Error *err);
    /* For `calli`. The result lives at least as long as `arena`. */
    const Signature *(*signature)(const TokenScope *scope, uint32_t token, Arena *arena, Error *err);
    /* For `ldstr`: UTF-16 bytes that live at least as long as `arena`. */
    bool (*string)(const TokenScope *scope, uint32_t token, Arena *arena, Bytes *utf16, Error *err);
};

/* The code of a synthetic method. All that it points at lives as long as the method. */
typedef struct SyntheticBody {
    const struct IlBody *il; /* its locals token is ignored */
    LocalList locals;
    const TokenScope *scope;
} SyntheticBody;

/* Supplies a body when it is first needed. Racing threads may each call it; one result is kept. */
typedef const SyntheticBody *(*BodyProvider)(Method *method, Error *err);

struct Method {
    Type *owner; /* never null */
    Module *module;
    Loader *loader;
    const char *name;
    Method *definition; /* on the owner's definition, and without method arguments; itself if it has no MethodDef */
    Type **arguments;   /* of a generic method; of a generic definition, its parameters */
    uint32_t token;     /* a MethodDef, or 0 */
    uint32_t index;     /* among the owner's methods */
    uint16_t argument_count;
    uint16_t attributes;                  /* MethodAttributes */
    uint16_t impl_attributes;             /* MethodImplAttributes */
    uint8_t kind;                         /* a MethodKind */
    bool is_open;                         /* the owner or an argument is open, so it cannot run */
    _Atomic(struct MethodState *) state;  /* belongs to vm */
    _Atomic(const Signature *) signature; /* null until method_signature */
    struct Synthetic *synthetic;          /* private to src/types */
};

/* All the methods that a type declares, in metadata order. An array has Get, Set, Address and its constructors. */
uint32_t type_method_count(const Type *type);
Method *type_method_at(Type *type, uint32_t index);
/* The first declared method with this name and this many parameters (-1: any number), or null. Base classes are
 * not searched, and no signature is resolved. */
Method *type_find_method(Type *type, const char *name, int parameter_count);
/* The next declared method with the same name, or null. */
Method *method_next_overload(const Method *method);

/* The same method of another instantiation of its owner, without method arguments. */
Method *method_on(Type *owner, const Method *method);
/* `method` may be any instantiation. Constraints are not checked here: see cast_check_method_constraints. */
Method *method_instantiate(Method *method, Type *const *arguments, uint32_t count, Error *err);

static inline GenericContext method_context(const Method *method)
{
    return (GenericContext){method->owner->arguments, method->arguments, method->owner->argument_count,
                            method->argument_count};
}

const Signature *method_signature_slow(Method *method, Error *err);

static inline const Signature *method_signature(Method *method, Error *err)
{
    const Signature *signature = atomic_load_explicit(&method->signature, memory_order_acquire);
    return LIKELY(signature) ? signature : method_signature_slow(method, err);
}

/* Empty unless the method has a MethodDef. */
Bytes method_signature_blob(const Method *method);
/* Without `this`. Resolves nothing. */
uint32_t method_parameter_count(const Method *method);
/* The type of argument 0 of an instance method: the owner, or a byref to it for a value type. */
Type *method_this_type(const Method *method, Error *err);

bool method_is_static(const Method *method);
bool method_is_virtual(const Method *method);
bool method_is_abstract(const Method *method);
bool method_is_final(const Method *method);       /* not virtual, or `final`, or of a sealed type */
bool method_is_constructor(const Method *method); /* of instances */
bool method_is_class_constructor(const Method *method);
bool method_is_generic_definition(const Method *method);
/* Whether the method carries a custom attribute of this class. */
bool method_has_attribute(const Method *method, const char *name_space, const char *name);

/* Whether method_body has anything to give: false for abstract, P/Invoke, runtime, array and extern methods. */
bool method_has_body(const Method *method);
/* The IL. What `body` points at lives at least as long as `arena`. */
MUST_USE bool method_body(Method *method, Arena *arena, struct IlBody *body, Error *err);
MUST_USE bool method_locals(Method *method, const struct IlBody *body, Arena *arena, LocalList *locals, Error *err);

/* Describes a stub or a DynamicMethod. It is static unless its signature has `this`. */
typedef struct SyntheticMethod {
    const char *name;           /* copied */
    const Signature *signature; /* copied */
    Type *owner;                /* null: the module's <Module> type */
    Module *module;             /* null: the owner's, or CoreLib if there is no owner either */
    Loader *loader;             /* null: the newest of the owner's and the signature's */
    uint16_t impl_attributes;
    const SyntheticBody *body; /* or null, with a provider; with neither, it only describes a call of C */
    BodyProvider provide_body;
    void *data;      /* the creator's own: see method_synthetic_data */
    bool is_dynamic; /* a DynamicMethod, which stack traces show, rather than a stub */
} SyntheticMethod;

/* Each call makes a new method. It is not among its owner's methods, and no access check applies to its IL. */
Method *method_new_synthetic(const SyntheticMethod *description);
void *method_synthetic_data(const Method *method);
bool method_is_dynamic(const Method *method);
/* The scope of a synthetic method whose body has been asked for; null for any other method. */
const TokenScope *method_token_scope(const Method *method);
