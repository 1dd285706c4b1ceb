/* interop/native_layout.h: how a struct, or a class with a declared layout, looks to native code.
 * A type is blittable if that is exactly how it lies in managed memory. A layout lives as long as its type.
 * Threads: any, in either mode. Whatever takes an Error is MAY_GC. */
#pragma once

#include "abi/frame.h"
#include "interop/conversions.h"

typedef struct NativeField {
    Field *field;
    uint32_t offset;
    Conversion conversion;
} NativeField;

enum { SCALARS_INTEGER = 1, SCALARS_FLOAT = 2, SCALARS_DOUBLE = 4 };

typedef struct NativeLayout {
    Type *type;
    const struct NativeLayout *parent; /* of a derived class */
    const char *refusal;               /* null; or why a field has no native form, and then the rest means nothing */
    uint32_t size;
    uint32_t alignment;
    bool is_blittable;
    bool is_vector; /* one of the SIMD types, which are never passed */
    bool holds_int128;
    bool has_misaligned_field;
    uint8_t scalars; /* the kinds that it holds, at any depth */
    /* Bit n says what byte n belongs to, for the 16 that can travel in registers. */
    uint16_t integer_bytes;
    uint16_t float_bytes;
    uint32_t field_count; /* those that the type declares */
    NativeField *fields;
    _Atomic(Method *) stub; /* belongs to struct_stubs.c */
} NativeLayout;

/* Whether the type is sequential or explicit. */
bool native_layout_is_declared(const Type *type);
/* Fails with ERR_MARSHAL_DIRECTIVE if it is neither. */
const NativeLayout *native_layout(Type *type, Error *err);
/* The same, but a refusal is an ERR_TYPE_LOAD. */
const NativeLayout *native_layout_usable(Type *type, Error *err);

/* A laid-out blittable type that has room for the native form. If the stand-in is exact, calls pass the two alike. */
Type *native_layout_stand_in(const NativeLayout *layout, Error *err);

/* What each target defines. The first gives the primitives that the native form travels as, or 0 if it goes in memory.
 */
unsigned native_layout_parts(const NativeLayout *layout, ElementType parts[NATIVE_MOST_PARTS]);
bool native_layout_has_exact_stand_in(const NativeLayout *layout);

extern const char native_layout_automatic_refusal[];
extern const char native_layout_generic_refusal[];
extern const char native_layout_int128_refusal[];
