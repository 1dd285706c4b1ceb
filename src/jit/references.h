/* jit/references.h: everything that ties a piece of compiled code to its process, so that the code can be saved and
 * linked into another one.
 * The importer notes each address that it hands out, and each fact that it relies on. Addresses are IR_POINTER, which
 * no rule treats as a number, so they reach the back end unchanged. The back end lists its wide fields, and those
 * whose value lies in a noted range are the relocations.
 * Guarantee: code for which that could go wrong gets no Linkage. That is code with an address that nobody noted, with
 * one that has left its range, or with a plain number that happens to lie in one. */
#pragma once

#include "abi/code.h"
#include "base/vector.h"

typedef struct IrFunction IrFunction;

typedef enum ReferenceKind {
#define REFERENCE(name, subject, is_assumption) REFERENCE_##name,
#include "jit/references.def"
#undef REFERENCE
    REFERENCE_KIND_COUNT
} ReferenceKind;

typedef enum SubjectKind { SUBJECT_NONE, SUBJECT_TYPE, SUBJECT_FIELD, SUBJECT_METHOD } SubjectKind;

SubjectKind reference_subject_kind(ReferenceKind kind);
bool reference_is_assumption(ReferenceKind kind);

enum { STATIC_VALUE_OFFSET_SHIFT = 4 };

typedef struct Reference {
    uint8_t kind;
    uint32_t size : 24; /* of what lies at `address`; 0 if it has none */
    uint32_t detail;
    void *subject;
    union {
        uintptr_t address;
        uint64_t value; /* of an assumption */
    };
} Reference;

/* A number of 4 or 8 bytes in the code. How it is written there is the target's business. */
typedef struct WideField {
    uint32_t offset : 31;
    uint32_t is_long : 1;
} WideField;

typedef VECTOR(WideField) WideFields;

/* The field holds the reference's address, plus less than its size. */
typedef struct Relocation {
    WideField field;
    uint32_t reference;
} Relocation;

typedef struct Linkage {
    uint32_t reference_count;
    uint32_t relocation_count;
    const Reference *references;
    const Relocation *relocations;
} Linkage;

/* What is gathered while a function is compiled: IrFunction.references. */
typedef struct References {
    VECTOR(Reference) noted;
    VECTOR(int64_t) numbers; /* those that are large enough to be taken for addresses */
    WideFields fields;
    bool is_spoiled; /* the code depends on something that no reference can name */
} References;

/* These do nothing for a function that is not to be saved. */
void references_note(IrFunction *function, Reference reference);
void references_note_type(IrFunction *function, const MethodTable *table); /* as REFERENCE_NAMED_TYPE */
void references_spoil(IrFunction *function);

/* Turns every IR_POINTER into the constant that the back end expects. */
void references_lower_pointers(IrFunction *function);

/* After the back end. False if the code cannot be saved. The tables are in the function's arena. */
bool references_link(const IrFunction *function, const Code *code, Linkage *linkage);

uint64_t wide_field_read(const uint8_t *code, WideField field);
void wide_field_write(uint8_t *code, WideField field, uint64_t value);
