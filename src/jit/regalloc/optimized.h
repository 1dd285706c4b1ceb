/* jit/regalloc/optimized.h: the optimized tier's allocator, for IR in the form that jit/opt/opt.h promises.
 * It is a linear scan with second chances: a value may be in a register in some places and in its slot in others.
 * docs/internals/back-end.md explains the choices. */
#pragma once

#include "jit/regalloc/codegen.h"

typedef struct Plan Plan;

/* Decides everything, the size of the frame and the order of the blocks included. `folded` says, by value id, which
 * instructions get no code and no location: whatever uses one reads its inputs instead. */
Plan *optimized_allocate(Codegen *gen, const bool *folded);

/* Emits the blocks. It may be called more than once. */
void optimized_emit(const Plan *plan);
