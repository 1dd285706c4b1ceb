/* What a random program can see and change, whether it is compiled or evaluated.
 * The heap moves at every collection, and what it leaves behind is poisoned. */
#pragma once

#include "jit/ir/ir.h"

enum {
    WORLD_OBJECT_COUNT = 16,
    WORLD_OBJECT_SIZE = 64,
    WORLD_HEAP_SIZE = WORLD_OBJECT_COUNT * WORLD_OBJECT_SIZE,
    WORLD_SPACE_COUNT = 251,
    WORLD_BUFFER_SIZE = 1024,
    WORLD_FLOAT_COUNT = 8,
};

/* The floats have their own memory, since which NaN an operation yields is not defined. */
typedef struct WorldMemory {
    uint8_t bytes[WORLD_BUFFER_SIZE];
    float singles[WORLD_FLOAT_COUNT];
    double doubles[WORLD_FLOAT_COUNT];
} WorldMemory;

typedef struct World {
    WorldMemory *low;
    WorldMemory high;
    uint8_t spaces[WORLD_SPACE_COUNT][WORLD_HEAP_SIZE];
    unsigned space;
    uint64_t trace; /* a hash of all that was observed */
} World;

extern World world;

void world_reset(uint64_t seed);
void world_observe(IrType type, uint64_t bits);
void world_observe_bytes(const void *bytes, size_t size);
void world_observe_memory(void);
/* A value that depends on the trace. The upper half of an I32 is rubbish. */
uint64_t world_invent(IrType type, uint64_t salt);

/* A collection is world_relocate for each root, then world_finish_collection. */
void world_relocate(uintptr_t *root);
void world_finish_collection(void);
