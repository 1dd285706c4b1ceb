/* types/signature.h: method signatures and local variables, with their types resolved (ECMA-335 II.23.2).
 * The types are only named. Custom modifiers are dropped, except those that name an unmanaged convention.
 * A blob may embed a type as 0x21 and an 8-byte handle only where `embeds_handles` says so.
 * Threads: any. Decoding is MAY_GC. */
#pragma once

#include "types/type.h"

/* The low bits of a signature's first byte. */
typedef enum CallKind {
    CALL_KIND_MANAGED = 0,
    CALL_KIND_CDECL = 1,
    CALL_KIND_STDCALL = 2,
    CALL_KIND_THISCALL = 3,
    CALL_KIND_FASTCALL = 4,
    CALL_KIND_VARARG = 5,
    CALL_KIND_UNMANAGED = 9,
} CallKind;

struct Signature {
    Type *return_type; /* System.Void for none */
    Type **parameters; /* without `this`, unless `explicit_this` */
    uint32_t parameter_count;
    uint16_t generic_count;
    uint8_t call_kind; /* a CallKind */
    bool has_this;
    bool explicit_this;
    bool suppresses_gc_transition; /* CALL_KIND_UNMANAGED with that modifier; x86-64 has no other difference */
};

static inline bool signature_is_unmanaged(const Signature *signature)
{
    return signature->call_kind != CALL_KIND_MANAGED && signature->call_kind != CALL_KIND_VARARG;
}

typedef struct LocalVariable {
    Type *type;
    bool is_pinned;
} LocalVariable;

typedef struct LocalList {
    uint32_t count;
    LocalVariable *items;
} LocalList;

/* What the tokens and generic parameters in a blob refer to. */
typedef struct SignatureScope {
    Module *module;
    GenericContext generics;
    bool embeds_handles; /* only for blobs that CoreLib built for a DynamicMethod */
} SignatureScope;

/* A method, property or stand-alone call signature. The result lives in `arena`. */
Signature *signature_decode(const SignatureScope *scope, Bytes blob, Arena *arena, Error *err);
MUST_USE bool signature_decode_locals(const SignatureScope *scope, Bytes blob, Arena *arena, LocalList *locals,
                                      Error *err);
/* A field signature, with its leading byte. */
Type *signature_decode_field(const SignatureScope *scope, Bytes blob, Error *err);
/* One type, after any modifiers. Advances `blob` past it. */
Type *signature_decode_type(const SignatureScope *scope, Bytes *blob, Error *err);

/* A copy, parameters included, that lives as long as `loader`. */
const Signature *signature_copy(Loader *loader, const Signature *signature);
/* The newest among the loaders of its types. */
Loader *signature_loader(const Signature *signature);
/* Makes `loader` keep the loaders of its types. */
void signature_keep(Loader *loader, const Signature *signature);
bool signature_equals(const Signature *first, const Signature *second);
