/* jit/opt/duplicate.h: copying regions of the graph, for jump threading, loop inversion and peeling.
 * A value that is used outside its region would get two definitions. It is passed through a new local instead, and
 * promotion then puts the phis in place. */
#pragma once

#include "jit/opt/optimizer.h"

typedef struct Duplicator {
    Optimizer *opt;
    const IrBlock **heads; /* by block id: the first block of its region, if it is in one */
    uint32_t block_count;
    IrBlock **block_copies;
    IrInst **copies;
} Duplicator;

Duplicator duplicator_new(Optimizer *opt);
/* Regions do not overlap, and only the head has predecessors outside. */
void duplicator_add(Duplicator *duplicator, const IrBlock *head, const IrBlock *block);
/* Comes after the last region is added and before the first is copied. */
void duplicator_prepare(Duplicator *duplicator);
/* Sends one edge from `source` to a copy of the region, whose head comes first. Edges back to the head still lead to
 * the original. Returns the copy of the head. */
IrBlock *duplicator_copy(Duplicator *duplicator, IrBlock *const *blocks, uint32_t count, IrBlock *source);
void duplicator_finish(Duplicator *duplicator);
