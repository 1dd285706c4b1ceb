/* jit/import/import.h: from IL to IR, for both tiers.
 * Only reachable IL is imported, and conditions on types and hardware are folded first, so dead code loads nothing.
 * For the optimizing tier the importer also inlines, devirtualizes and expands casts.
 * Invalid IL is ERR_INVALID_PROGRAM; a reference that does not resolve fails the whole method, as on CoreCLR. */
#pragma once

#include "jit/ir/ir.h"
#include "jit/jit.h"

typedef struct Imported {
    IrFunction *function;
    /* For baseline code with counted loops: the description that they point at, and each variable's local. */
    BaselineFrame *frame;
    IrLocal **variable_locals;
    IrLocal *first_faults; /* or null */
} Imported;

/* Fills all of `result` but the code. */
MAY_GC MUST_USE bool import_method(Arena *arena, const JitRequest *request, Imported *imported, JitResult *result,
                                   Error *err);

/* Completes the frame's description, once the back end has placed the locals. */
void import_describe_frame(const Imported *imported);
