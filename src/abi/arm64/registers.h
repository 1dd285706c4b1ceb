/* abi/arm64/registers.h: the registers of abi/frame.h on arm64.
 *
 *   x28        the thread's Mutator, always        x29       the frame pointer, always kept
 *   arguments  x0 to x7, and v0 to v7              x8        the return buffer
 *   results    x0 to x3, and v0 to v3              x15       the cell being called, and a preserving helper's
 *   x0, x1     a handler's exception and token               argument and result
 *   x14 to x17, x30, v23 to v31, p7 to p15: scratch, where no value lives.
 *   x18 is the platform's, and is left alone.
 *
 * Nothing is kept below the stack pointer, where a signal would overwrite it. */
#pragma once

#include "base/common.h"

enum {
    REGISTER_COUNT = 32,
    ALL_REGISTER_COUNT = 64, /* general registers, v0 to v23, and p0 to p7 */
    MASK_SIZE = 32,          /* the bytes of a predicate in memory, where vectors have the greatest length */
    CELL_REGISTER_NUMBER = 15,
    HELPER_REGISTER_NUMBER = 15,
    NATIVE_ARGUMENT_REGISTER_COUNT = 8,
    NATIVE_RESULT_ADDRESS_INDEX = 8, /* where C passes the address for a large result, as an argument's index */
    NATIVE_MOST_PARTS = 4,           /* the registers that C gives one struct */
    TRAP_BYTE = 0,                   /* memory that is filled with it cannot be run */
};

/* Bit n is general register n. */
typedef uint32_t RegisterMask;

/* The hardware number of the nth integer argument register. */
static inline unsigned argument_register(unsigned index)
{
    return index;
}
