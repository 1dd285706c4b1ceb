/* jit/ir/fold.h: local simplification, shared by the importer of both tiers and by the optimizer.
 * Every rule keeps the value, the exceptions and the invariants of jit/ir/ir.h. Rules look only at an instruction's
 * inputs and at theirs, so they are cheap and never make a value cross a block boundary that it did not cross. */
#pragma once

#include "jit/ir/ir.h"

/* Simplifies an instruction that is in a block. Returns:
 *  - `inst`, perhaps rewritten in place, perhaps with new instructions before it; or
 *  - an earlier value that is equal to it; or
 *  - NULL, if it has no value and does nothing, like a check that always passes.
 * In the last two cases the caller removes `inst`. A BRANCH or SWITCH keeps its operation and successors. */
IrInst *ir_fold(IrFunction *function, IrInst *inst);

/* The index of the only successor that a folded BRANCH or SWITCH can take, or -1. */
int ir_known_successor(const IrInst *branch, uint32_t successor_count);

/* Whether the value is certainly not null, by its flags and its definition. */
bool ir_is_non_null(const IrInst *value);
