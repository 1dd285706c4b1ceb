/* SVE's masks in the IR: the conversions of jit/ir/masks.h, and the rules that keep logic and selection on masks. */
#include "jit/ir/masks.h"
#include "jit/arm64/simd.h"
#include "jit/ir/build.h"
#include "jit/ir/fold.h"
#include "jit/ir/lanes.h"

#include <string.h>

enum { FULL_SIZE = 16 };

/* As on the stock runtime, and unlike the result of an AdvSimd comparison. */
const uint64_t target_active_lane = 1;

uint32_t target_converted_lane_size(const IrInst *inst)
{
    SimdVariant variant = simd_variant_of(inst->machine);
    return variant.row == A64_Z_TO_PREDICATE || variant.row == A64_Z_FROM_PREDICATE ? 1u << variant.scale : 0;
}

IrInst *simd_rewrite(IrFunction *function, IrInst *inst, SimdVariant variant, IrInst *const *inputs)
{
    ir_resize_inputs(function, inst, (uint32_t)strlen(simd_roles(variant)));
    memcpy(inst->inputs, inputs, inst->input_count * sizeof(IrInst *));
    inst->machine = simd_machine(variant, 0);
    return inst;
}

static SimdVariant for_lanes(Arm64Simd row, uint32_t lane_size)
{
    return (SimdVariant){row, SHAPE_ONLY, (uint8_t)__builtin_ctz(lane_size)};
}

static IrInst *emit(IrFunction *function, IrInst *before, IrType type, SimdVariant variant, IrInst *const *inputs)
{
    return simd_rewrite(function, ir_emit(function, before, IR_MACHINE, type, NULL, NULL), variant, inputs);
}

IrInst *target_emit_mask(IrFunction *function, IrInst *before, IrInst *vector, uint32_t lane_size)
{
    return emit(function, before, TY_MASK, for_lanes(A64_Z_TO_PREDICATE, lane_size), &vector);
}

IrInst *target_emit_image(IrFunction *function, IrInst *before, IrType type, IrInst *mask, uint32_t lane_size)
{
    return emit(function, before, type, for_lanes(A64_Z_FROM_PREDICATE, lane_size), &mask);
}

bool target_combines_images(const IrInst *inst)
{
    SimdVariant variant = simd_variant_of(inst->machine);
    return (variant.row == A64_V_AND || variant.row == A64_V_BIC || variant.row == A64_V_ORR ||
            variant.row == A64_V_EOR) &&
           variant.shape == SHAPE_FULL;
}

static IrInst *rewrite_constant(IrInst *inst, uint32_t bits)
{
    return simd_is_constant_mask(bits) ? ir_rewrite_integer(inst, bits) : inst;
}

static IrInst *fold_to_mask(IrInst *inst, uint32_t lane_size)
{
    const IrInst *vector = inst->inputs[0];
    if (vector->op != IR_VECTOR_CONST)
        return inst;
    uint32_t bits = 0;
    for (uint32_t i = 0; i < FULL_SIZE / lane_size; i++)
        bits |= (uint32_t)(lane_read(vector->bytes, lane_size, i) != 0) << i * lane_size;
    return rewrite_constant(inst, bits);
}

static IrInst *fold_image(IrFunction *function, IrInst *inst, uint32_t lane_size)
{
    const IrInst *mask = inst->inputs[0];
    if (!ir_is_constant(mask))
        return inst;
    uint8_t bytes[FULL_SIZE] = {0};
    for (uint32_t i = 0; i < FULL_SIZE; i += lane_size)
        bytes[i] = mask->integer >> i & 1;
    return lanes_rewrite_constant(function, inst, TY_V128, bytes);
}

/* The size of their lanes if both are images, and one is no constant; otherwise 0. */
static uint32_t common_lane_size(IrInst *const *vectors)
{
    uint32_t size = MAX(mask_image_lane_size(vectors[0]), mask_image_lane_size(vectors[1]));
    return size && mask_is_image(vectors[0], size) && mask_is_image(vectors[1], size) ? size : 0;
}

static IrInst *mask_behind(IrFunction *function, IrInst *before, IrInst *image, uint32_t lane_size)
{
    if (image->op != IR_VECTOR_CONST)
        return image->inputs[0];
    return fold_to_mask(target_emit_mask(function, before, image, lane_size), lane_size);
}

/* Makes `inst` the image of an operation on three masks. */
static IrInst *combine(IrFunction *function, IrInst *inst, Arm64Simd row, IrInst *const *masks, uint32_t lane_size)
{
    IrInst *mask = emit(function, inst, TY_MASK, for_lanes(row, 1), masks);
    return simd_rewrite(function, inst, for_lanes(A64_Z_FROM_PREDICATE, lane_size), &mask);
}

/* The first input governs. Where it can be one of the operands, no other mask has to be made. */
static IrInst *fold_logic(IrFunction *function, IrInst *inst)
{
    uint32_t size = common_lane_size(inst->inputs);
    if (!size)
        return inst;
    IrInst *left = mask_behind(function, inst, inst->inputs[0], size);
    IrInst *right = mask_behind(function, inst, inst->inputs[1], size);
    switch (inst->machine.row) {
    case A64_V_AND:
        return combine(function, inst, A64_P_AND, (IrInst *[]){left, right, right}, size);
    case A64_V_BIC:
        return combine(function, inst, A64_P_BIC, (IrInst *[]){left, left, right}, size);
    case A64_V_ORR:
        return combine(function, inst, A64_P_SEL, (IrInst *[]){left, left, right}, size);
    default: {
        IrInst *all = ir_emit_integer(function, inst, TY_MASK, simd_all_lanes((unsigned)__builtin_ctz(size)));
        return combine(function, inst, A64_P_EOR, (IrInst *[]){all, left, right}, size);
    }
    }
}

static bool is_zero(const IrInst *vector)
{
    return vector->op == IR_VECTOR_CONST && vector->bytes == ir_zero_vector;
}

/* A load has zeros in the lanes that its mask leaves out. */
static bool is_load_under(const IrInst *vector, const IrInst *mask, uint8_t scale)
{
    return (vector->op == IR_MACHINE_LOAD || vector->op == IR_MACHINE_STORE) && vector->inputs[0] == mask &&
           simd_variant_of(vector->machine).scale == scale;
}

static IrInst *fold_selection(IrFunction *function, IrInst *inst)
{
    uint8_t scale = simd_variant_of(inst->machine).scale;
    IrInst *mask = inst->inputs[0];
    IrInst *chosen = inst->inputs[1];
    IrInst *other = inst->inputs[2];
    if (ir_is_integer(mask, simd_all_lanes(scale)) || (is_zero(other) && is_load_under(chosen, mask, scale)))
        return chosen;
    if (ir_is_integer(mask, 0))
        return other;
    uint32_t size = 1u << scale;
    if (common_lane_size(inst->inputs + 1) != size)
        return inst;
    chosen = mask_behind(function, inst, chosen, size);
    if (is_zero(other))
        return combine(function, inst, A64_P_AND, (IrInst *[]){mask, chosen, chosen}, size);
    other = mask_behind(function, inst, other, size);
    return combine(function, inst, A64_P_SEL, (IrInst *[]){mask, chosen, other}, size);
}

static IrInst *fold_and(IrInst *inst)
{
    const IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (!ir_is_constant(left) || right != inst->inputs[2])
        return inst;
    if (ir_is_constant(right))
        return rewrite_constant(inst, (uint32_t)(left->integer & right->integer));
    return left->integer == simd_all_lanes(0) ? right : inst;
}

IrInst *target_fold_machine(IrFunction *function, IrInst *inst)
{
    switch (inst->machine.row) {
    case A64_Z_TO_PREDICATE:
        return fold_to_mask(inst, target_converted_lane_size(inst));
    case A64_Z_FROM_PREDICATE:
        return fold_image(function, inst, target_converted_lane_size(inst));
    case A64_Z_SEL:
        return fold_selection(function, inst);
    case A64_P_AND:
        return fold_and(inst);
    default:
        return inst->type == TY_V128 && target_combines_images(inst) ? fold_logic(function, inst) : inst;
    }
}
