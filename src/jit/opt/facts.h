/* jit/opt/facts.h: what the branches and checks above a point prove, for a walk in Optimizer.tree_order. */
#pragma once

#include "jit/opt/scoped_table.h"

typedef struct ValueFacts {
    const IrBlock *non_null_in;
    const IrBlock *constant_in;
    IrInst *constant;
} ValueFacts;

typedef struct Facts {
    ScopedTable relations;
    ValueFacts *values; /* by id; nothing is kept for values that were made during the walk */
    uint32_t value_count;
} Facts;

Facts facts_new(Optimizer *opt);

/* Learns from the edge into a block that has only one. */
void facts_enter(Facts *facts, const IrBlock *block);
/* Learns from an instruction's not having thrown. */
void facts_pass(Facts *facts, const IrInst *inst);
void facts_add_non_null(Facts *facts, const IrInst *value, const IrBlock *block);

bool facts_is_non_null(const Facts *facts, const IrInst *value, const IrBlock *block);
/* The constant that the value is known to equal, or else the value. */
IrInst *facts_substitute(const Facts *facts, IrInst *value, const IrBlock *block);
/* Whether the comparison, branch or check holds: 1, 0, or -1 if that is not known. */
int facts_decide(const Facts *facts, const IrInst *inst);
