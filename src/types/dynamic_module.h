/* types/dynamic_module.h: the module of an AssemblyBuilder, whose metadata grows while its types run.
 * Guarantees:
 *  - All that it holds comes from its loader.
 *  - A TypeDef has no Type until it is declared complete, so the type system never sees a type change.
 *    <Module> is the exception: it is empty until then, and another Type afterwards.
 *  - Adding returns 0 and sets the error if the module is full; a token of 0 is harmless to all that follows.
 * Threads: any, in either mode. Each call takes the loader's lock. */
#pragma once

#include "metadata/writer.h"
#include "types/assembly.h"

typedef struct DynamicIdentity {
    const AssemblyName *name;
    const uint8_t *mvid; /* 16 bytes */
    uint32_t hash_algorithm;
} DynamicIdentity;

/* Gives a module that has only its loader and its label a manifest and <Module>. */
void dynamic_module_start(Module *module, const DynamicIdentity *identity);

/* As in metadata/writer.h. */
Token dynamic_append(Module *module, MdRow row, Error *err);
Token dynamic_intern(Module *module, MdRow row, Error *err);
Token dynamic_append_member(Module *module, MdColumn list, Token owner, MdRow row, Error *err);
Token dynamic_intern_string(Module *module, Bytes utf16, Error *err);
void dynamic_set(Module *module, Token token, MdValue value);
/* Replaces the bits of `mask` in a column of flags. */
void dynamic_set_flags(Module *module, Token token, MdColumn column, uint32_t mask, uint32_t flags);
/* For tables that have at most one row for each owner, which is the first value: changes that row, or adds it. */
void dynamic_describe(Module *module, MdRow row, Error *err);

/* Makes a method a P/Invoke. `flags` are PINVOKE_ATTR_ values. */
void dynamic_set_import(Module *module, Token method, const char *library, const char *name, uint32_t flags,
                        Error *err);

/* Both copy what they are given. Null data is `size` zeros. */
void dynamic_set_body(Module *module, Token method, const IlBody *body);
void dynamic_set_field_data(Module *module, Token field, Bytes data, Error *err);
/* Null if there is none. */
const IlBody *dynamic_body(const Module *module, Token method);
const Bytes *dynamic_field_data(const Module *module, Token field);

/* An AssemblyRef that is bound to `target` whatever its name, or the Module row for the module's own assembly. */
Token dynamic_reference_assembly(Module *module, Assembly *target, Error *err);

void dynamic_complete_type(Module *module, Token type);
bool dynamic_type_is_complete(const Module *module, Token type);
/* Lets the program complete the type in its TypeResolve event, and fails with ERR_TYPE_LOAD if it does not. */
MAY_GC MUST_USE bool dynamic_require_type(Module *module, Token type, Error *err);
/* Publishes the Type of a TypeDef, or returns the one that another thread has. */
Type *dynamic_publish_type(Module *module, Token token, Type *type);

/* Raises TypeResolve, in either mode. */
typedef bool (*TypeResolver)(Assembly *assembly, const char *name, Error *err);
void dynamic_set_type_resolver(TypeResolver resolver);

/* dynamic_imports.c: a signature of `source`, with tokens of `module`. */
MAY_GC MUST_USE bool dynamic_import_signature(Module *module, Module *source, Bytes signature, Arena *arena,
                                              Bytes *imported, Error *err);
