/* jit/import/structure.h: the rules for protected regions and handlers (ECMA-335 I.12.4.2.5 to I.12.4.2.8).
 * Guarantees, on which the importer relies:
 *  - Regions nest properly, inner clauses come first, and a handler lies beside its try block.
 *  - A try block is entered only at its start, and a handler or filter only by an exception.
 *  - A region is left only by the instruction that suits it: `leave`, `endfinally` or `endfilter`. */
#pragma once

#include "jit/import/scan.h"

/* For a body that has clauses, once its blocks are known. Records what surrounds each block and clause.
 * Fails with ERR_INVALID_PROGRAM. */
MUST_USE bool structure_check(Arena *arena, const IlBody *body, IlScan *scan, Error *err);
