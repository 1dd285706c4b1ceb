/* jit/convention.h: where arguments and results go, in managed calls (abi/frame.h) and in the calls of C.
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

/* The registers of a struct in a C call, or none if it goes in memory. Each target defines the functions below. */
typedef struct NativeClasses {
    uint32_t count;
    uint32_t stride; /* the bytes from one register's part to the next */
    IrType types[NATIVE_MOST_PARTS];
    bool is_paired;       /* starts at an even register */
    bool is_by_reference; /* as an argument, the address of a copy goes in its place */
} NativeClasses;

/* `type` is laid out. */
NativeClasses convention_classify(const Type *type);
/* A struct goes in registers only if all of it fits. Passes over those that it, or what follows, may not use. */
bool convention_make_room(ArgumentCursor *cursor, NativeClasses classes);
/* Where the address for a result in memory goes. It is asked before any argument is placed. */
IrLocation convention_native_result_address(ArgumentCursor *cursor);
