/* os/arm64/processor.h: the few facts of the processor that C code needs inline. */
#pragma once

#include "base/common.h"

#include <unistd.h>

/* The kernel is built for pages of 4, 16 or 64 KiB. */
#define MEMORY_PAGE_SIZE ((size_t)getpagesize())
enum { MEMORY_LARGEST_PAGE_SIZE = 64 << 10 };

/* Whether a call leaves its return address in a register rather than on the stack. */
enum { HAS_LINK_REGISTER = true };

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
