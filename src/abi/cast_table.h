/* abi/cast_table.h: answers to "is an object of this class an instance of that type?", for optimized code to look up.
 * A pair of types has one place. If another pair holds it, the answer comes from CoreLib's slower cache each time, so
 * threads never fight over an entry.
 * Invariants:
 *  - An entry is zero, or a pair's key plus 1 for yes or 0 for no. It is written in one store.
 *  - An entry changes only from zero, and back when one of its types is unloaded. */
#pragma once

#include "abi/object.h"

enum { CAST_TABLE_BITS = 14, CAST_TABLE_SIZE = 1 << CAST_TABLE_BITS };

#define CAST_TABLE_MULTIPLIER 0x9E3779B1u

typedef struct CastTable {
    _Atomic uint64_t entries[CAST_TABLE_SIZE];
} CastTable;

/* In the process space. Set before any code is compiled. */
extern CastTable *cast_table;

static inline uint64_t cast_table_key(LowPointer source, LowPointer target)
{
    return (uint64_t)source << 32 | target;
}

static inline uint32_t cast_table_index(LowPointer source, LowPointer target)
{
    return (source ^ target) * CAST_TABLE_MULTIPLIER >> (32 - CAST_TABLE_BITS);
}
