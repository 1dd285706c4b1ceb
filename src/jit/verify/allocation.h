/* jit/verify/allocation.h: proves a function's register allocation and stack maps, whichever allocator made them.
 * It reads only the IR, the journal of emitted steps and the finished tables, and shows that on every path:
 *  - each instruction finds each input where it looks for it;
 *  - each reference or byref that is used after a safepoint is in that safepoint's map, with its kind;
 *  - each place that a map names holds a pointer of that kind, which every earlier safepoint kept up to date;
 *  - the fixed slots are exactly the pointers in the locals, and spill slots overlap nothing else.
 * It takes on trust that the emitter encodes each step as the journal has it. */
#pragma once

#include "jit/regalloc/journal.h"

/* Fails with ERR_INTERNAL. */
MUST_USE bool verify_allocation(const IrFunction *function, const Journal *journal, const Code *code, Error *err);
