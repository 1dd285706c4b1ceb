/* types/field.h: fields, made on demand and interned for each exact owner.
 * Threads: any. Whatever takes an Error is MAY_GC. */
#pragma once

#include "types/type.h"

typedef enum FieldKind {
    FIELD_KIND_INSTANCE,
    FIELD_KIND_STATIC,
    FIELD_KIND_THREAD_STATIC,
    FIELD_KIND_RVA,     /* a static whose bytes are in the assembly: see field_rva_data */
    FIELD_KIND_LITERAL, /* a constant, without storage */
} FieldKind;

struct Field {
    Type *owner;
    const char *name;
    uint32_t token;
    uint32_t index;      /* among the owner's fields */
    uint16_t attributes; /* FieldAttributes */
    uint8_t kind;        /* a FieldKind */
    /* These two are set by field_load, or by the owner's LOAD_LAYOUT or LOAD_STATICS. An instance field's offset
     * counts from the start of the data, and a static's from the start of its block. */
    uint8_t storage; /* a Storage */
    uint32_t offset;
    /* Null until field_type. Layout sets it too for every value type, and lays that type out; it leaves the types
     * of references, byrefs and pointers alone, since their assemblies may be absent. */
    _Atomic(Type *) type;
    _Atomic(void *) state; /* belongs to vm */
};

/* All the fields that a type declares, in metadata order. Arrays and descriptors have none. */
uint32_t type_field_count(const Type *type);
Field *type_field_at(Type *type, uint32_t index);
/* The first declared field with this name, or null. Base classes are not searched. */
Field *type_find_field(Type *type, const char *name);

/* The same field of another instantiation of its owner. */
Field *field_on(Type *owner, const Field *field);
/* The field of the owner's definition. */
Field *field_definition(const Field *field);

/* The field's type, only named. */
Type *field_type(Field *field, Error *err);
/* Loads the owner as far as `offset` and `storage` need. */
MUST_USE bool field_load(Field *field, Error *err);
/* The bytes of a FIELD_KIND_RVA field, as many as its type has, and suitably aligned. They are writable unless the
 * field is read-only. */
void *field_rva_data(Field *field, Error *err);
Bytes field_signature_blob(const Field *field);
bool field_is_read_only(const Field *field);

static inline bool field_is_static(const Field *field)
{
    return field->kind != FIELD_KIND_INSTANCE;
}
