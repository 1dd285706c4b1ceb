/* jit/verify/verify.h: checks the invariants of jit/ir/ir.h, on the importer's output and after any pass.
 * Barriers are left to jit/verify/barriers.h. It shares no analysis with the optimizer, and leaves the function and its
 * arena as they were. */
#pragma once

#include "jit/ir/ir.h"

/* Fails with ERR_INTERNAL, naming the block, the instruction and the rule. Predecessor lists are checked if any block
 * has one. Blocks that cannot be reached are checked for everything but dominance. */
MUST_USE bool ir_verify(const IrFunction *function, Error *err);
