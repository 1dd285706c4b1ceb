/* jit/verify/frame.h: the part of jit/verify/allocation.h that is about the frame's layout and its fixed slots. */
#pragma once

#include "jit/regalloc/journal.h"

MUST_USE bool verify_frame(Arena *scratch, const IrFunction *function, const Journal *journal, const Code *code,
                           Error *err);
