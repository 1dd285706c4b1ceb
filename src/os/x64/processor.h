/* os/x64/processor.h: the few facts of the processor that C code needs inline. */
#pragma once

#include "base/common.h"

enum { MEMORY_PAGE_SIZE = 4096, MEMORY_LARGEST_PAGE_SIZE = MEMORY_PAGE_SIZE };

/* Whether a call leaves its return address in a register rather than on the stack. */
enum { HAS_LINK_REGISTER = false };

/* Whether a volatile or interlocked access faults at an address that is not a multiple of its size. */
enum { ORDERED_ACCESSES_NEED_ALIGNMENT = false };

/* Tells the processor that this is one turn of a spin loop. */
static inline void spin_pause(void)
{
    __builtin_ia32_pause();
}

/* Return addresses are not signed. */
static inline const uint8_t *without_signature(const uint8_t *address)
{
    return address;
}

static inline const uint8_t *with_signature(const uint8_t *address, MAYBE_UNUSED const void *stack_pointer)
{
    return address;
}
