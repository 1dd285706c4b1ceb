/* jit/convention.h: where arguments and results go, in managed calls (abi/frame.h) and in System V calls.
 * Callers, callees and the stubs between them all ask here, so they cannot disagree. */
#pragma once

#include "jit/shapes.h"

/* How much of the argument area is taken. Start one zeroed. */
typedef struct ArgumentCursor {
    uint32_t integers;
    uint32_t floats;
    uint32_t stack;
    bool is_native;
} ArgumentCursor;

IrLocation convention_next_scalar(ArgumentCursor *cursor, IrType type);
/* A struct that is copied to the stack. */
IrLocation convention_next_block(ArgumentCursor *cursor, const IrShape *shape);
IrLocation convention_next_result(ArgumentCursor *cursor, IrType type);

static inline uint32_t convention_stack_bytes(const ArgumentCursor *cursor)
{
    return (uint32_t)align_up(cursor->stack, 16);
}

/* The registers of a struct in a System V call: one I64 or F64 for each eight bytes, or none if it goes in memory. */
typedef struct NativeClasses {
    uint32_t count;
    IrType types[2];
} NativeClasses;

/* `type` is laid out. */
NativeClasses convention_classify(const Type *type);
/* System V puts a struct in registers only if all of it fits. */
bool convention_has_room(const ArgumentCursor *cursor, NativeClasses classes);
