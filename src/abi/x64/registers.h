/* abi/x64/registers.h: the registers of abi/frame.h on x86-64.
 *
 *   r15        the thread's Mutator, always        rbp       the frame pointer, always kept
 *   arguments  rdi rsi rdx rcx r8 r9 r12 r13, and xmm0 to xmm7
 *   results    rax rdx rcx rsi, and xmm0 to xmm3   rbx       the return buffer
 *   r10        the cell being called               r11       a preserving helper's argument and result
 *   rax, rdx   a handler's exception and token     r10 r11 xmm14 xmm15 k1: scratch, where no value lives
 *
 * A call into C counts its vector arguments in al. */
#pragma once

#include "base/common.h"

enum {
    REGISTER_COUNT = 16,
    ALL_REGISTER_COUNT = 56, /* general, vector and mask registers */
    MASK_SIZE = 8,           /* the bytes of a mask register in memory */
    CELL_REGISTER_NUMBER = 10,
    HELPER_REGISTER_NUMBER = 11,
    NATIVE_ARGUMENT_REGISTER_COUNT = 6, /* System V uses the first six of ours */
    NATIVE_RESULT_ADDRESS_INDEX = 0,    /* where C passes the address for a large result, as an argument's index */
    NATIVE_MOST_PARTS = 2,              /* the registers that C gives one struct */
    TRAP_BYTE = 0xCC,                   /* memory that is filled with it cannot be run */
};

/* Bit n is general register n. */
typedef uint16_t RegisterMask;

/* The hardware number of the nth integer argument register. */
static inline unsigned argument_register(unsigned index)
{
    static const uint8_t numbers[] = {7, 6, 2, 1, 8, 9, 12, 13};
    return numbers[index];
}
