/* jit/ir/fold_rules.h: the rules behind ir_fold, one for each family of operations. Each answers as ir_fold does. */
#pragma once

#include "jit/ir/build.h"
#include "jit/ir/fold.h"

typedef IrInst *FoldRule(IrFunction *function, IrInst *inst);

FoldRule fold_add, fold_subtract, fold_multiply, fold_and, fold_or, fold_xor, fold_shift, fold_unary;
FoldRule fold_divide, fold_checked, fold_extend, fold_truncate, fold_retype;
FoldRule fold_compare, fold_branch, fold_select, fold_check, fold_bounds_check, fold_null_check;
FoldRule fold_address, fold_load, fold_store, fold_store_local, fold_barrier, fold_block_write, fold_header_read;
FoldRule fold_ensure, fold_part, fold_with_part, fold_widen, fold_lanes, fold_machine;

/* Turns arithmetic or a conversion whose inputs are all constants into its result, unless it would throw. */
bool fold_constants(IrInst *inst);

/* The values that a load of `access` can give. */
IrRange fold_type_range(IrType access);

static inline void fold_exchange_inputs(IrInst *inst)
{
    IrInst *first = inst->inputs[0];
    inst->inputs[0] = inst->inputs[1];
    inst->inputs[1] = first;
}

/* Whether the value is `op` of something and a constant. */
static inline bool fold_has_constant(const IrInst *value, IrOp op)
{
    return value->op == op && ir_is_constant(value->inputs[1]);
}

static inline bool fold_is_power_of_two(uint64_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

static inline IrInst *fold_again(IrFunction *function, IrInst *inst, IrOp op, IrInst *first, IrInst *second)
{
    return ir_fold(function, ir_rewrite(function, inst, op, first, second));
}
