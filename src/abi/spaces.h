/* abi/spaces.h: the address ranges that hold loader data, per-process data and code.
 * Invariants:
 *  - All lie below 2 GiB, at a random base. So a pointer into them fits 32 bits (an object's type id is the
 *    address of its MethodTable), and generated code reaches any of them with one instruction and no base register.
 *  - What running code changes or depends on the run (statics, call cells, counters, class initialisation state,
 *    native addresses) goes in the process space, away from the types and methods that every thread reads.
 *  - A collectible loader keeps both kinds in the collectible space (abi/lifetime.h).
 * Threads: every function may be called from any thread. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum Space { SPACE_LOADER, SPACE_PROCESS, SPACE_COLLECTIBLE, SPACE_CODE, SPACE_COUNT } Space;

enum { SPACES_LOWEST_ADDRESS = 16 << 20 }; /* keeps small integers from looking like types */

/* A pointer into one of the spaces. */
typedef uint32_t LowPointer;

static inline LowPointer low_pointer(const void *pointer)
{
    return (LowPointer)(uintptr_t)pointer;
}

static inline void *low_pointer_target(LowPointer pointer)
{
    return (void *)(uintptr_t)pointer;
}

/* Reserves the address ranges, once. */
MUST_USE bool spaces_start(Error *err);

/* An arena over SPACE_LOADER or SPACE_PROCESS. */
Arena space_open_arena(Space space);

/* Whether the address lies in a part of SPACE_LOADER or SPACE_PROCESS that has been given out. */
bool space_is_in_use(uintptr_t address);

/* The whole range. SPACE_COLLECTIBLE and SPACE_CODE are only reserved: their users open them. */
Bytes space_range(Space space);
