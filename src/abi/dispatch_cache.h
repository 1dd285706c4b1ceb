/* abi/dispatch_cache.h: a type's hash table from dispatch cells to their targets. vm/dispatch.h fills it. */
#pragma once

#include "abi/spaces.h"

/* The first probe is at `(key >> DISPATCH_HASH_SHIFT) & mask`; later ones follow it, and a zero key ends them. */
enum { DISPATCH_HASH_SHIFT = 4 };

typedef struct DispatchCache {
    uint32_t mask;
    uint32_t count;
    _Atomic uint64_t entries[]; /* two LowPointers: the dispatch cell in the low half, the target's cell above */
} DispatchCache;
