/* gc/verifier.h: what the parts of gc/verify.h share. */
#pragma once

#include "gc/gc.h"
#include "gc/heap.h"

typedef struct Verifier {
    const char *moment;
    const GcCallbacks *runtime;
    size_t extent;      /* the bytes of heap that have been used */
    uint8_t *is_object; /* a bit for each word of those, which counts only in the blocks that have been walked */
    size_t walked;      /* the bytes that those blocks cover */
    size_t small_bytes[AGE_COUNT];
    size_t large_bytes;
} Verifier;

/* What a fault is about. Either may be null. */
typedef struct Suspects {
    const void *object; /* where an object is, or should be */
    const void *slot;   /* the field or root that is wrong */
} Suspects;

/* Prints the fault, the object, all that points at it and the managed stacks, and aborts. */
_Noreturn void verifier_fail(const Verifier *verifier, Suspects suspects, const char *format, ...) PRINTF_LIKE(3);

/* The table of blocks and the lists of them. Comes before anything is walked. */
void verifier_check_blocks(const Verifier *verifier);
/* The memory that the old space is about to hand out. Comes after the walk. */
void verifier_check_free_space(const Verifier *verifier);

static inline size_t verifier_offset(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap.base;
}

static inline const Block *verifier_block(const void *address)
{
    return &heap.blocks[verifier_offset(address) / BLOCK_SIZE];
}

static inline bool verifier_is_object(const Verifier *verifier, const void *address)
{
    size_t offset = verifier_offset(address);
    if (offset >= verifier->walked || offset % 8 != 0)
        return false;
    uint8_t kind = verifier_block(address)->kind;
    return (kind == BLOCK_SMALL || kind == BLOCK_LARGE) && (verifier->is_object[offset / 64] >> (offset / 8 % 8)) & 1;
}

/* The last object that starts at or before the byte, in its block or run of blocks; or null. */
const Object *verifier_object_before(const Verifier *verifier, const void *byte);
/* The object that the byte is part of, or null. */
const Object *verifier_object_around(const Verifier *verifier, const void *byte);
