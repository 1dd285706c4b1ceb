/* jit/opt/opt.h: the optimizer. It takes the importer's IR, in which calls are already inlined, and leaves SSA with:
 *  - only reachable blocks, in their final order, each after its dominator and with cold ones last;
 *  - predecessors, `frequency` and `loop_depth` set, and no edge from a block with several successors to a block
 *    with several predecessors;
 *  - only the locals that are still used, renumbered; no unused removable instruction. */
#pragma once

#include "jit/ir/ir.h"

/* With `verify`, runs ir_verify after each pass, whose failure names the pass, and verify_barriers after the last. */
MUST_USE bool opt_run(IrFunction *function, bool verify, Error *err);

/* For tests: runs the comma-separated passes of jit/opt/passes.def in place of the pipeline, verifying likewise. */
MUST_USE bool opt_run_passes(IrFunction *function, const char *names, Error *err);
