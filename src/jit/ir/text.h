/* jit/ir/text.h: the IR as text, for listings and tests. docs/internals/optimizer.md describes the syntax.
 * Printing what was parsed from a listing gives that listing again. Source positions are not part of it. */
#pragma once

#include "base/text.h"
#include "jit/ir/ir.h"

void ir_print(Text *text, const IrFunction *function);

/* Parses the function at `*cursor` and moves the cursor to the next one, or to the final NUL. The result is well
 * formed enough for ir_verify, and no more. Its method tables are stand-ins that have only a size and flags. */
IrFunction *ir_parse(Arena *arena, const char **cursor, Error *err);
