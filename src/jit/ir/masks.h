/* jit/ir/masks.h: masks, and the vectors that stand for them.
 * A program sees only vectors. So each MACHINE operation that gives a mask is followed by one that makes its image: a
 * vector with the target's active value in the lanes that the mask has, and zero in the others. Each operation that
 * takes a mask follows the opposite conversion. Folding removes the round trips, and the pass `masks` those that go
 * through a phi. What is left are the conversions that the program needs. */
#pragma once

#include "jit/ir/ir.h"

/* The target's, for a MACHINE operation. If it converts its one input to a mask or from one, the size of the vector's
 * lanes; otherwise 0. */
uint32_t target_converted_lane_size(const IrInst *inst);
/* The target's: those two conversions, put before `before`. */
IrInst *target_emit_mask(IrFunction *function, IrInst *before, IrInst *vector, uint32_t lane_size);
IrInst *target_emit_image(IrFunction *function, IrInst *before, IrType type, IrInst *mask, uint32_t lane_size);
/* The target's, for a MACHINE operation: whether folding makes it an image once its two inputs are images. */
bool target_combines_images(const IrInst *inst);
/* The target's own rules for a MACHINE operation. Answers as ir_fold does. */
IrInst *target_fold_machine(IrFunction *function, IrInst *inst);
/* The target's. A lane has as many of the low bytes as it has room for. */
extern const uint64_t target_active_lane;

/* If the vector is made from a mask, which is then its input, the size of its lanes; otherwise 0. */
static inline uint32_t mask_image_lane_size(const IrInst *vector)
{
    return vector->op == IR_MACHINE && ir_is_vector(vector->type) ? target_converted_lane_size(vector) : 0;
}

/* If the mask is made from a vector, which is then its input, the size of its lanes; otherwise 0. */
static inline uint32_t mask_source_lane_size(const IrInst *mask)
{
    return mask->op == IR_MACHINE && mask->type == TY_MASK ? target_converted_lane_size(mask) : 0;
}

/* Whether the vector is made from a mask with lanes of that size, or is a constant that could be. */
bool mask_is_image(const IrInst *vector, uint32_t lane_size);
