/* Seeded random functions that always end, over the memory of world.h and the callees of machine.h.
 * They have arbitrary flow graphs, and each instruction's IL offset is its id. */
#pragma once

#include "jit/ir/ir.h"

/* Baseline programs keep their variables in locals. Optimized ones are in the form that jit/opt/opt.h promises. */
IrFunction *random_program(Arena *arena, uint64_t seed, Tier tier);
