/* jit/stress.h: the random choices of --jit-stress. Each is one that the compiler is free to make either way.
 * Guarantees: the choices for a method follow from the seed and its name alone. So they stay the same when
 * --jit-stress-only leaves other methods out, whatever the order of compilation. */
#pragma once

#include "jit/ir/ir.h"

/* The start of the method's sequence of choices, or 0 if it is to be compiled as usual. */
uint64_t jit_stress_seed(const Method *method);

/* Advances a sequence, which never comes to 0. The result is below `bound`. */
uint32_t jit_stress_draw(uint64_t *sequence, uint32_t bound);

/* After import: makes up the odds of the branches, and shuffles baseline code's blocks. */
void jit_stress_disorder(IrFunction *function);
