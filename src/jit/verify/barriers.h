/* jit/verify/barriers.h: proves that each write of a reference marks its card before the next safepoint.
 * Excused are constants, writes to the frame, to a fixed address or flagged IR_OFF_HEAP, and writes to a small object
 * that was allocated at the last safepoint. */
#pragma once

#include "jit/ir/ir.h"

/* The function has passed ir_verify. Fails with ERR_INTERNAL. */
MUST_USE bool verify_barriers(const IrFunction *function, Error *err);
