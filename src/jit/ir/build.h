/* jit/ir/build.h: making and rewriting instructions in the middle of a block.
 * A new instruction goes before `before` and takes its source position. Nothing here folds. */
#pragma once

#include "jit/ir/ir.h"

static inline bool ir_is_constant(const IrInst *value)
{
    return value->op == IR_CONST;
}

/* A constant or a pointer: the same on every run of the code. */
static inline bool ir_is_known(const IrInst *value)
{
    return value->op == IR_CONST || value->op == IR_POINTER;
}

/* Only for values that are not floats. */
static inline bool ir_is_integer(const IrInst *value, int64_t integer)
{
    return value->op == IR_CONST && value->integer == integer;
}

static inline unsigned ir_type_bits(IrType type)
{
    return ir_type_size(type) * 8;
}

/* The low bits of `bits`, extended as a load of `type` would. */
static inline int64_t ir_wrap(IrType type, uint64_t bits)
{
    unsigned unused = 64 - MIN(ir_type_bits(type), 64u);
    bool is_unsigned = type == TY_U8 || type == TY_U16 || type == TY_U32;
    return is_unsigned ? (int64_t)(bits << unused >> unused) : (int64_t)(bits << unused) >> unused;
}

/* An integer constant, read as unsigned. */
static inline uint64_t ir_unsigned(const IrInst *constant)
{
    return constant->type == TY_I32 ? (uint32_t)constant->integer : (uint64_t)constant->integer;
}

/* Where a LOAD, STORE, BARRIER or ADDRESS has its base. Its index, if any, is the next input. */
static inline unsigned ir_base_position(const IrInst *access)
{
    return access->op == IR_STORE ? 1 : 0;
}

static inline IrInst *ir_base(const IrInst *access)
{
    return access->inputs[ir_base_position(access)];
}

static inline IrInst *ir_index(const IrInst *access)
{
    unsigned position = ir_base_position(access) + 1;
    return position < access->input_count ? access->inputs[position] : NULL;
}

/* Inputs that are null are left out. */
IrInst *ir_emit(IrFunction *function, IrInst *before, IrOp op, IrType type, IrInst *first, IrInst *second);
/* For a float or vector type, only zero. */
IrInst *ir_emit_integer(IrFunction *function, IrInst *before, IrType type, int64_t integer);
IrInst *ir_emit_with_integer(IrFunction *function, IrInst *before, IrOp op, IrInst *first, int64_t second);
IrInst *ir_emit_extend(IrFunction *function, IrInst *before, IrType type, IrType access, IrInst *value);
/* A copy with the same inputs, in no block. */
IrInst *ir_clone(IrFunction *function, const IrInst *inst);

/* Keeps the first inputs. Any new ones are for the caller to set. */
void ir_resize_inputs(IrFunction *function, IrInst *inst, uint32_t count);

/* These turn an instruction into another way to compute its value, and return it. It keeps its type, its position
 * and what is known about the value. */
IrInst *ir_rewrite(IrFunction *function, IrInst *inst, IrOp op, IrInst *first, IrInst *second);
IrInst *ir_rewrite_integer(IrInst *inst, int64_t integer);
IrInst *ir_rewrite_real(IrInst *inst, double real);
