/* jit/opt/locals.h: how each local is used, and the steps that turn locals into values. */
#pragma once

#include "jit/opt/optimizer.h"

typedef struct LocalUse {
    bool is_exposed;   /* something other than the accesses that name it may read or write it */
    bool is_irregular; /* an access does not lie within one piece */
    bool is_loaded;    /* by LOAD_LOCAL */
    bool is_copied;    /* it is the source of a COPY */
    bool is_moved;     /* as a whole or in part, by a COPY, a ZERO or a call */
    bool is_written_in_filter;
    bool is_used_outside_filter;
    bool has_inner_load; /* other than of the value that it has on entry to a handler or filter */
    uint32_t read_count;
    const IrBlock *last_storer; /* the last block that has a STORE_LOCAL, or null */
} LocalUse;

/* By local id. */
LocalUse *opt_survey_locals(Optimizer *opt);

/* The index of the piece that can serve that access, or -1. */
int opt_find_piece(const IrShape *shape, int64_t offset, IrType access);

/* Rewrites the COPYs, ZEROs and by-value arguments of the chosen locals as accesses to their pieces. Locals that it
 * adds have ids from `count` on. */
void opt_split_blocks(Optimizer *opt, const bool *is_chosen, uint32_t count);

/* Turns the pieces of the chosen locals into values. Returns whether any piece has left memory altogether. */
bool opt_build_ssa(Optimizer *opt, const bool *is_chosen, uint32_t count);
