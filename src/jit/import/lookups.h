/* jit/import/lookups.h: probes of the runtime's hash tables, which optimized code makes without a call. */
#pragma once

#include "jit/import/importer.h"

enum { CAST_ANSWER_NO, CAST_ANSWER_YES }; /* any larger unsigned number means that the table does not know */

/* `source` and `target` are MethodTables, and the answer is an I64. */
IrInst *lookup_cast(Importer *im, IrInst *source, IrInst *target);

/* The cell that `dispatch_cell` leads to for a receiver of this MethodTable, if the first probe finds it; or else
 * `dispatch_cell` itself, whose code looks further. */
IrInst *lookup_dispatch(Importer *im, IrInst *table, IrInst *dispatch_cell);

/* An I64. */
IrInst *load_low_pointer(Importer *im, IrInst *base, ptrdiff_t offset, uint16_t flags);
IrInst *load_vtable(Importer *im, IrInst *table);
