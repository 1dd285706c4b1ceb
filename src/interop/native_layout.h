/* interop/native_layout.h: how a struct, or a class with a declared layout, looks to native code.
 * A type is blittable if that is exactly how it lies in managed memory.
 * Threads: any, in either mode. Everything here is MAY_GC, and fails with ERR_MARSHAL_DIRECTIVE for a type that has
 * no native form. */
#pragma once

#include "types/field.h"

typedef struct NativeLayout {
    uint32_t size;
    uint32_t alignment;
    bool is_blittable;
} NativeLayout;

MUST_USE bool native_layout(Type *type, NativeLayout *layout, Error *err);
MUST_USE bool native_layout_offset(Field *field, uint32_t *offset, Error *err);
