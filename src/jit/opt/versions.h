/* jit/opt/versions.h: a copy of a loop behind guards, which lacks the tests that those have made. */
#pragma once

#include "jit/opt/counted.h"

/* A check that passes, or a branch that takes `successor`. */
typedef struct Settled {
    IrInst *test;
    uint32_t successor;
} Settled;

enum { MAX_SETTLED = 10 };

typedef struct LoopVersion {
    CountedLoop counted; /* only its loop and preheader, if the guards need no counter */
    Guards guards;
    Settled settled[MAX_SETTLED];
    uint32_t settled_count;
} LoopVersion;

/* The guards of each are complete, and the loops do not overlap. */
void opt_make_versions(Optimizer *opt, const LoopVersion *versions, uint32_t count);
