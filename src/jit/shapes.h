/* jit/shapes.h: how the IR holds a value of each type.
 * Guarantee: a type's shape depends only on its layout and on os/cpu.h, so every compilation splits a struct in the
 * same way. Threads: any. */
#pragma once

#include "jit/ir/ir.h"
#include "types/type.h"

/* The access type of a scalar; TY_VOID for void and for structs. */
static inline IrType shape_access(Storage storage)
{
    static const uint8_t by_storage[] = {
        [STORAGE_I1] = TY_I8,       [STORAGE_U1] = TY_U8,       [STORAGE_I2] = TY_I16,     [STORAGE_U2] = TY_U16,
        [STORAGE_I4] = TY_I32,      [STORAGE_U4] = TY_I32,      [STORAGE_I8] = TY_I64,     [STORAGE_U8] = TY_I64,
        [STORAGE_R4] = TY_F32,      [STORAGE_R8] = TY_F64,      [STORAGE_NATIVE] = TY_I64, [STORAGE_REFERENCE] = TY_REF,
        [STORAGE_BYREF] = TY_BYREF, [STORAGE_STRUCT] = TY_VOID,
    };
    return by_storage[storage];
}

static inline IrType shape_scalar(const Type *type)
{
    return shape_access(type->storage);
}

/* For any type but void. Lays out a struct. */
MAY_GC const IrShape *shape_of(Type *type, Error *err);

/* `size` bytes that hold no pointer. */
const IrShape *shape_of_bytes(Arena *arena, uint32_t size);

/* Whether such a value lives, and travels, as its separate pieces. */
static inline bool shape_is_small(const IrShape *shape)
{
    return shape->piece_count != 0 && shape->piece_count <= IR_MAX_REGISTER_PIECES;
}
