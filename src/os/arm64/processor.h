/* os/arm64/processor.h: the few facts of the processor that C code needs inline. */
#pragma once

#include "base/common.h"

#include <unistd.h>

/* The kernel is built for pages of 4, 16 or 64 KiB. */
#define MEMORY_PAGE_SIZE ((size_t)getpagesize())
enum { MEMORY_LARGEST_PAGE_SIZE = 64 << 10 };

/* Whether a call leaves its return address in a register rather than on the stack. */
enum { HAS_LINK_REGISTER = true };

/* Whether a volatile or interlocked access faults at an address that is not a multiple of its size. From Armv8.4 it
 * does only if it also crosses a multiple of 16, so the processor is left to decide. */
enum { ORDERED_ACCESSES_NEED_ALIGNMENT = true };

/* Tells the processor that this is one turn of a spin loop. Most cores ignore `yield`; this takes a few cycles. */
static inline void spin_pause(void)
{
    __asm__ volatile("isb");
}

/* The instruction does nothing on a processor that cannot sign. */
static inline const uint8_t *without_signature(const uint8_t *address)
{
    register const uint8_t *link __asm__("x30") = address;
    __asm__("xpaclri" : "+r"(link));
    return link;
}

/* What a method that starts with that stack pointer saves in place of `address`, if it signs. */
static inline const uint8_t *with_signature(const uint8_t *address, const void *stack_pointer)
{
    register const uint8_t *value __asm__("x17") = address;
    register const void *modifier __asm__("x16") = stack_pointer;
    __asm__("pacia1716" : "+r"(value) : "r"(modifier));
    return value;
}
