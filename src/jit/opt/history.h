/* jit/opt/history.h: the writes that precede a point, newest first, along its path in the dominator tree.
 * The writes on the ways into a join, or around a loop, appear as one event with their combined footprint. */
#pragma once

#include "jit/opt/alias.h"

typedef struct Event {
    const struct Event *previous;
    IrInst *inst; /* a write or an allocation; null at a join */
    Access write;
} Event;

typedef struct History {
    Optimizer *opt;
    const LocalUse *uses;
    const Event **at_end; /* by block id; null until the block is left */
    const Event *now;
} History;

/* Blocks are entered in Optimizer.tree_order. */
History opt_history_start(Optimizer *opt);
void opt_history_enter(History *history, const IrBlock *block);
void opt_history_record(History *history, IrInst *inst);
void opt_history_leave(History *history, const IrBlock *block);

/* The newest event that may have given the location its contents. Two reads that find the same one are equal. */
const Event *opt_history_find(const History *history, const Access *read);

/* The value that `load` gets from that event, made before it if need be, or NULL if that is not known. */
IrInst *opt_history_forward(const History *history, const Event *event, const Access *read, IrInst *load);
