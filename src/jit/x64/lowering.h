/* jit/x64/lowering.h: turns IR_LANES into the rows of simd.def. Private to this folder.
 * Whatever builds here gives null if the processor lacks an instruction, or if an input is null. So a recipe is
 * written without tests, and its caller can try another if it comes to nothing.
 * Only operations on 64 bytes use mask registers. Their masks are turned into vectors at once, and whatever takes
 * such a vector looks behind it for the mask. */
#pragma once

#include "jit/ir/build.h"
#include "jit/ir/lanes.h"
#include "jit/x64/simd.h"

/* The unit within which most shuffles stay. */
enum { CHUNK_SIZE = 16 };

/* Passed by value, so that a recipe can look at the same vectors as other lanes. */
typedef struct Lowering {
    IrFunction *function;
    IrInst *before;
    IrType vector;
    LaneType lane;
} Lowering;

static inline Lowering as_lanes(Lowering to, LaneType lane)
{
    to.lane = lane;
    return to;
}

static inline Lowering as_vector(Lowering to, IrType vector)
{
    to.vector = vector;
    return to;
}

static inline Lowering as_signed(Lowering to)
{
    return as_lanes(to, lane_of_integers(lane_size(to.lane), false));
}

static inline Lowering as_unsigned(Lowering to)
{
    return as_lanes(to, lane_of_integers(lane_size(to.lane), true));
}

static inline uint32_t lane_count(Lowering to)
{
    return ir_type_size(to.vector) / lane_size(to.lane);
}

static inline uint64_t sign_bit(Lowering to)
{
    return UINT64_C(1) << (8 * lane_size(to.lane) - 1);
}

/* 0 for bytes, up to 3 for quadwords. */
static inline unsigned size_index(Lowering to)
{
    return (unsigned)__builtin_ctz(lane_size(to.lane));
}

static inline bool is_row(const IrInst *value, X64Simd row)
{
    return value->op == IR_MACHINE && value->machine.row == row;
}

static inline bool is_zero_vector(const IrInst *value)
{
    return value->op == IR_VECTOR_CONST && value->bytes == ir_zero_vector;
}

/* lowering.c */
IrInst *lower_row(Lowering to, IrType type, X64Simd row, unsigned immediate, uint32_t count, IrInst *const *inputs);
IrInst *lower_unary(Lowering to, X64Simd row, IrInst *input, unsigned immediate);
IrInst *lower_binary(Lowering to, X64Simd row, IrInst *left, IrInst *right, unsigned immediate);
/* Any operation of lanes.def. `second` is null for one that has a single input. */
IrInst *lower_operation(Lowering to, LaneOperation operation, IrInst *first, IrInst *second);
IrInst *lower_select(Lowering to, IrInst *condition, IrInst *yes, IrInst *no);
IrInst *lower_constant(Lowering to, const uint8_t *bytes);
IrInst *lower_splat(Lowering to, uint64_t bits);     /* a constant with these bits in each lane */
IrInst *lower_integer(Lowering to, int64_t integer); /* an I32 */
IrInst *lower_part(Lowering to, IrType access, IrInst *vector, uint32_t offset);
IrInst *lower_widened(Lowering to, IrInst *value);
IrInst *lower_joined(Lowering to, IrInst *lower, IrInst *upper);

/* Each of these serves the operations that lowering.c gives it, where no single row does. */
typedef IrInst *Recipe(Lowering to, LaneOperation operation, IrInst *const *inputs);

/* lowering_arithmetic.c */
Recipe recipe_saturate, recipe_multiply, recipe_multiply_add, recipe_divide, recipe_negate, recipe_abs, recipe_choose,
    recipe_choose_number, recipe_round, recipe_shift, recipe_sum;

/* lowering_masks.c */
Recipe recipe_logic, recipe_not, recipe_select, recipe_compare, recipe_sign_bits, recipe_all_equal, recipe_test;

/* lowering_shuffles.c */
Recipe recipe_broadcast, recipe_to_integer, recipe_widen, recipe_narrow, recipe_narrow_saturate, recipe_shuffle;
