/* jit/ir/fold.h: local simplification, shared by the importer of both tiers and by the optimizer.
 * Every rule keeps the value, the exceptions and the invariants of jit/ir/ir.h. Rules look only at an instruction's
 * inputs and at theirs, so they are cheap and never make a value cross a block boundary that it did not cross. */
#pragma once

#include "jit/ir/ir.h"

/* Simplifies an instruction that is in a block. Returns:
 *  - `inst`, perhaps rewritten in place, perhaps with new instructions before it; or
 *  - an earlier value that is equal to it; or
 *  - NULL, if it has no value and does nothing, like a check that always passes.
 * In the last two cases the caller removes `inst`. A BRANCH or SWITCH keeps its operation and successors. */
IrInst *ir_fold(IrFunction *function, IrInst *inst);

/* The index of the only successor that a folded BRANCH or SWITCH can take, or -1. */
int ir_known_successor(const IrInst *branch, uint32_t successor_count);

/* Whether the value is certainly not null, by its flags and its definition. */
bool ir_is_non_null(const IrInst *value);

/* Rewrites an integer division or remainder by a constant into shifts and multiplications, and says whether it did.
 * This is not one of ir_fold's rules because the result hides its range: the optimizer asks for it late. */
bool ir_expand_division(IrFunction *function, IrInst *inst);

/* Inclusive bounds on an I32 or I64, read as signed. */
typedef struct IrRange {
    int64_t low;
    int64_t high;
} IrRange;

/* What the flags and definitions of the value and of its nearest inputs prove. */
IrRange ir_range(const IrInst *value);

/* The ways in which two values can be ordered. Integers that differ are ordered as signed and as unsigned; floats
 * use ORDER_LESS_BELOW and ORDER_GREATER_ABOVE. A condition holds for a set of these. */
typedef enum IrOrder {
    ORDER_EQUAL = 1 << 0,
    ORDER_LESS_BELOW = 1 << 1,
    ORDER_LESS_ABOVE = 1 << 2,
    ORDER_GREATER_BELOW = 1 << 3,
    ORDER_GREATER_ABOVE = 1 << 4,
    ORDER_UNORDERED = 1 << 5,
} IrOrder;

unsigned ir_condition_orders(IrCondition condition, IrType compared);

/* 1 if the condition holds for every order in the set, 0 if for none, else -1. */
int ir_decide(IrCondition condition, IrType compared, unsigned possible_orders);
