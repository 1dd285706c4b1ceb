/* Random functions, shaped like the importer's output, and an evaluator to compare them before and after a change.
 * A function takes two I32s, two arrays of I32 and two objects, and returns an I64. An object has scalars from offset 8
 * and a reference at OBJECT_LINK. Any of the references may be null, and either pair may be the same. */
#pragma once

#include "base/text.h"
#include "jit/ir/ir.h"

enum { OBJECT_LINK = 40, OBJECT_BYTES = 48 };

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

const char *random_function(Arena *arena, uint64_t seed);

/* Small numbers mostly, and those at which arithmetic wraps. */
int64_t random_integer(uint64_t *state);

typedef enum Ending { RETURNED, THREW, RAN_TOO_LONG, BROKE_MEMORY } Ending;

typedef struct Outcome {
    Ending ending;
    uint64_t result; /* the value, or the ErrorKind */
    uint64_t trace;  /* a hash of what calls saw, and of the heap at the end */
} Outcome;

/* The seed chooses the arguments. */
Outcome evaluate(const IrFunction *function, uint64_t seed, uint32_t most_steps);
