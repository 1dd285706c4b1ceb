/* jit/verify/operands.h: the rules that one instruction must keep by itself. */
#pragma once

#include "jit/ir/ir.h"

/* The rule that the instruction breaks, or NULL. Its inputs are present, and as many as its operation takes. */
const char *verify_operands(const IrFunction *function, const IrInst *inst);
