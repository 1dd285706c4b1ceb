/* jit/backend.h: from IR to machine code, for the target that claret was built for.
 * The code refers to itself relatively and to the low spaces absolutely, so it can be copied to any address that is
 * a multiple of CODE_ALIGNMENT. */
#pragma once

#include "base/text.h"
#include "jit/ir/ir.h"

typedef struct Journal Journal;

enum { CODE_ALIGNMENT = 32 };

/* Allocates registers as `function->tier` asks, lays out the frame and encodes. Fills all of `code` but `method`
 * and `is_replacement`; the bytes and tables are in the function's arena. Sets each local's `frame_offset`.
 * Unless `journal` is null, records there what jit/verify/allocation.h needs. */
MUST_USE bool backend_generate(IrFunction *function, Code *code, Journal *journal, Error *err);

/* Appends the instructions and their safepoints, or the bytes and a note if there is no disassembler. */
void backend_print(Text *text, const Code *code);
