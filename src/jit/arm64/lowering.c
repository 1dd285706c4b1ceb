/* Turns operations on lanes into AdvSimd. The lanes of an F64 are computed with the instructions for 128 bits, so each
 * step gives a V128, and only what looks across lanes has to leave out the upper half. */
#include "jit/arm64/simd.h"
#include "jit/ir/build.h"
#include "jit/ir/lanes.h"

#include <string.h>

enum { FULL_SIZE = 16, SHORT_SIZE = 8, A64_NONE = SIMD_NONE };

const uint32_t target_narrowest_vector_size = SHORT_SIZE;

static const uint16_t single_rows[LANE_OPERATION_COUNT][3] = {
#define LANE_ROWS(operation, signed, unsigned, floats) \
    [LANES_##operation] = {A64_##signed, A64_##unsigned, A64_##floats},
#include "jit/arm64/lane_rows.def"
#undef LANE_ROWS
};

typedef struct Lowering {
    IrFunction *function;
    IrInst *inst;
    LaneType lane;
    uint8_t scale;
    uint32_t size; /* of the vector */
} Lowering;

static uint16_t by_lane(const Lowering *at, Arm64Simd if_signed, Arm64Simd if_unsigned, Arm64Simd if_float)
{
    return lane_is_float(at->lane) ? if_float : lane_is_unsigned(at->lane) ? if_unsigned : if_signed;
}

static IrInst *emit(const Lowering *at, IrOp op, IrType type, IrInst *first, IrInst *second)
{
    return ir_emit(at->function, at->inst, op, type, first, second);
}

static IrInst *step(const Lowering *at, SimdVariant variant, int immediate, IrInst *const *inputs)
{
    IrInst *inst = emit(at, IR_MACHINE, TY_V128, NULL, NULL);
    ir_resize_inputs(at->function, inst, (uint32_t)strlen(simd_roles(variant)));
    memcpy(inst->inputs, inputs, inst->input_count * sizeof(IrInst *));
    inst->machine = simd_machine(variant, immediate);
    return inst;
}

static IrInst *scaled(const Lowering *at, Arm64Simd row, unsigned scale, IrInst *first, IrInst *second)
{
    return step(at, (SimdVariant){row, SHAPE_FULL, (uint8_t)scale}, 0, (IrInst *[]){first, second});
}

static IrInst *apply(const Lowering *at, Arm64Simd row, IrInst *first, IrInst *second)
{
    return scaled(at, row, at->scale, first, second);
}

static IrInst *constant(const Lowering *at, const uint8_t bytes[FULL_SIZE])
{
    IrInst *inst = emit(at, IR_VECTOR_CONST, TY_V128, NULL, NULL);
    inst->bytes = ir_intern_vector(at->function, TY_V128, bytes);
    return inst;
}

static IrInst *part(const Lowering *at, IrType access, IrInst *vector, int32_t offset)
{
    if (vector->type != TY_V128)
        vector = emit(at, IR_WIDEN, TY_V128, vector, NULL);
    IrInst *inst = emit(at, IR_PART, ir_value_type(access), vector, NULL);
    inst->access = access;
    inst->offset = offset;
    return inst;
}

static IrInst *compare_greater(const Lowering *at, bool or_equal, IrInst *left, IrInst *right)
{
    const uint16_t *rows = single_rows[or_equal ? LANES_GREATER_EQUAL : LANES_GREATER];
    return apply(at, by_lane(at, rows[0], rows[1], rows[2]), left, right);
}

static IrInst *choose_longs(const Lowering *at, bool wants_greater, IrInst *left, IrInst *right)
{
    IrInst *is_left = wants_greater ? compare_greater(at, false, left, right) : compare_greater(at, false, right, left);
    return step(at, (SimdVariant){A64_V_BSL, SHAPE_FULL, 0}, 0, (IrInst *[]){is_left, left, right});
}

static IrInst *multiply_longs(const Lowering *at, IrInst *left, IrInst *right)
{
    IrInst *low = emit(at, IR_MUL, TY_I64, part(at, TY_I64, left, 0), part(at, TY_I64, right, 0));
    IrInst *result = apply(at, A64_V_DUP_GENERAL, low, NULL);
    if (at->size == SHORT_SIZE)
        return result;
    IrInst *high = emit(at, IR_MUL, TY_I64, part(at, TY_I64, left, SHORT_SIZE), part(at, TY_I64, right, SHORT_SIZE));
    result = emit(at, IR_WITH_PART, TY_V128, result, high);
    result->access = TY_I64;
    result->offset = SHORT_SIZE;
    return result;
}

static IrInst *multiply_add(const Lowering *at, IrInst *const *inputs)
{
    SimdVariant variant = {by_lane(at, A64_V_MLA, A64_V_MLA, A64_V_FMLA), SHAPE_FULL, at->scale};
    if (!simd_exists(variant))
        return apply(at, A64_V_ADD, multiply_longs(at, inputs[0], inputs[1]), inputs[2]);
    return step(at, variant, 0, (IrInst *[]){inputs[2], inputs[0], inputs[1]});
}

static IrInst *shift_by(const Lowering *at, Arm64Simd row, IrInst *vector, int count)
{
    return count ? step(at, (SimdVariant){row, SHAPE_FULL, at->scale}, count, &vector) : vector;
}

static IrInst *shift(const Lowering *at, LaneOperation operation, IrInst *vector, IrInst *count)
{
    int most = (8 << at->scale) - 1;
    bool is_left = operation == LANES_SHIFT_LEFT;
    bool is_signed = operation == LANES_SHIFT_RIGHT && !lane_is_unsigned(at->lane);
    if (count->op == IR_CONST)
        return shift_by(at, is_left ? A64_V_SHL : is_signed ? A64_V_SSHR : A64_V_USHR, vector, count->integer & most);
    count = ir_emit_with_integer(at->function, at->inst, IR_AND, count, most);
    if (!is_left)
        count = emit(at, IR_NEG, TY_I32, count, NULL);
    /* Only the lowest byte of each lane counts. */
    return apply(at, is_signed ? A64_V_SSHL : A64_V_USHL, vector, scaled(at, A64_V_DUP_GENERAL, 0, count, NULL));
}

static IrInst *widen(const Lowering *at, bool is_upper, IrInst *vector)
{
    SimdShape shape = is_upper && at->size == FULL_SIZE ? SHAPE_FULL : SHAPE_SHORT;
    SimdVariant variant = {by_lane(at, A64_V_SSHLL, A64_V_USHLL, A64_V_FCVTL), shape, at->scale};
    IrInst *wide = step(at, variant, 0, &vector);
    if (!is_upper || at->size == FULL_SIZE)
        return wide;
    return step(at, (SimdVariant){A64_V_DUP, SHAPE_FULL, LONG_SCALE}, 1, &wide);
}

static IrInst *narrow(const Lowering *at, bool saturates, IrInst *lower, IrInst *upper)
{
    uint16_t row =
        saturates ? by_lane(at, A64_V_SQXTN, A64_V_UQXTN, SIMD_NONE) : by_lane(at, A64_V_XTN, A64_V_XTN, A64_V_FCVTN);
    uint8_t scale = at->scale - 1;
    if (row == SIMD_NONE)
        return NULL;
    if (at->size == SHORT_SIZE)
        lower = scaled(at, A64_V_ZIP1, LONG_SCALE, lower, upper);
    else if (row == A64_V_XTN)
        return scaled(at, A64_V_UZP1, scale, lower, upper);
    IrInst *half = step(at, (SimdVariant){row, SHAPE_SHORT, scale}, 0, &lower);
    return at->size == SHORT_SIZE ? half : scaled(at, row, scale, half, upper);
}

/* For a table: all ones in the bytes of a lane whose index is out of range. */
static IrInst *byte_indices(const Lowering *at, IrInst *indices)
{
    uint32_t size = lane_size(at->lane);
    uint8_t starts[FULL_SIZE], offsets[FULL_SIZE], counts[FULL_SIZE];
    for (uint32_t i = 0; i < FULL_SIZE; i++) {
        offsets[i] = (uint8_t)(i % size);
        starts[i] = (uint8_t)(i - offsets[i]);
        counts[i] = offsets[i] ? 0 : (uint8_t)(at->size / size);
    }
    if (indices->op == IR_VECTOR_CONST) {
        for (uint32_t i = 0; i < FULL_SIZE; i++) {
            uint64_t index = lane_read(indices->bytes, size, i / size);
            offsets[i] = index < counts[0] ? (uint8_t)(index * size + offsets[i]) : UINT8_MAX;
        }
        return constant(at, offsets);
    }
    IrInst *spread = scaled(at, A64_V_TBL, 0, shift_by(at, A64_V_SHL, indices, at->scale), constant(at, starts));
    IrInst *bytes = apply(at, A64_V_ORR, spread, constant(at, offsets));
    return apply(at, A64_V_ORR, bytes, apply(at, A64_V_CMHS, indices, constant(at, counts)));
}

static IrInst *shuffle(const Lowering *at, IrInst *values, IrInst *indices)
{
    if (at->scale)
        indices = byte_indices(at, indices);
    else if (at->size == SHORT_SIZE) /* clears the upper half */
        values = step(at, (SimdVariant){A64_V_ORR, SHAPE_SHORT, 0}, 0, (IrInst *[]){values, values});
    return scaled(at, A64_V_TBL, 0, values, indices);
}

/* Leaves the sum of each `size` bytes in a lane of its own, from the first on. */
static IrInst *add_neighbours(const Lowering *at, Arm64Simd row, IrInst *vector, uint32_t size)
{
    SimdVariant across = {A64_V_ADDV, size == FULL_SIZE ? SHAPE_FULL : SHAPE_SHORT, at->scale};
    if (row == A64_V_ADDP && size == at->size && simd_exists(across))
        return step(at, across, 0, &vector);
    for (; size > lane_size(at->lane); size /= 2)
        vector = apply(at, row, vector, vector);
    return vector;
}

static IrInst *sign_bits(const Lowering *at, IrInst *vector)
{
    uint32_t size = lane_size(at->lane);
    uint8_t weights[FULL_SIZE];
    for (uint32_t i = 0; i < FULL_SIZE / size; i++)
        lane_write(weights, size, i, 1u << i % 8);
    IrInst *bits = apply(at, A64_V_AND, shift_by(at, A64_V_SSHR, vector, 8 * (int)size - 1), constant(at, weights));
    IrInst *sums = add_neighbours(at, A64_V_ADDP, bits, MIN(at->size, 8 * size));
    return part(at, at->size / size > 8 ? TY_U16 : TY_U8, sums, 0);
}

static IrInst *is_uniform(const Lowering *at, IrInst *mask, bool is_set)
{
    if (at->size == FULL_SIZE)
        mask = scaled(at, is_set ? A64_V_UMINP : A64_V_UMAXP, WORD_SCALE, mask, mask);
    IrInst *expected = ir_emit_integer(at->function, at->inst, TY_I64, is_set ? -1 : 0);
    IrInst *truth = emit(at, IR_COMPARE, TY_I32, part(at, TY_I64, mask, 0), expected);
    truth->condition = IR_EQ;
    return truth;
}

static IrInst *follow_recipe(const Lowering *at, LaneOperation operation, IrInst *const *inputs)
{
    switch (operation) {
    case LANES_MULTIPLY:
        return multiply_longs(at, inputs[0], inputs[1]);
    case LANES_FUSED_MULTIPLY_ADD:
    case LANES_MULTIPLY_ADD:
        return multiply_add(at, inputs);
    case LANES_ABS:
        return inputs[0];
    case LANES_MIN:
    case LANES_MIN_NATIVE:
        return choose_longs(at, false, inputs[0], inputs[1]);
    case LANES_MAX:
    case LANES_MAX_NATIVE:
        return choose_longs(at, true, inputs[0], inputs[1]);
    case LANES_SHIFT_LEFT:
    case LANES_SHIFT_RIGHT:
    case LANES_SHIFT_RIGHT_UN:
        return shift(at, operation, inputs[0], inputs[1]);
    case LANES_LESS:
    case LANES_LESS_EQUAL:
        return compare_greater(at, operation == LANES_LESS_EQUAL, inputs[1], inputs[0]);
    case LANES_WIDEN_LOWER:
    case LANES_WIDEN_UPPER:
        return widen(at, operation == LANES_WIDEN_UPPER, inputs[0]);
    case LANES_NARROW:
    case LANES_NARROW_SATURATE:
        return narrow(at, operation == LANES_NARROW_SATURATE, inputs[0], inputs[1]);
    case LANES_SHUFFLE:
    case LANES_SHUFFLE_NATIVE:
        return shuffle(at, inputs[0], inputs[1]);
    case LANES_SUM:
        return part(at, lane_access(at->lane),
                    add_neighbours(at, by_lane(at, A64_V_ADDP, A64_V_ADDP, A64_V_FADDP), inputs[0], at->size), 0);
    case LANES_SIGN_BITS:
        return sign_bits(at, inputs[0]);
    case LANES_ALL_EQUAL:
        return is_uniform(at, apply(at, by_lane(at, A64_V_CMEQ, A64_V_CMEQ, A64_V_FCMEQ), inputs[0], inputs[1]), true);
    case LANES_ALL_SET:
    case LANES_NONE_SET:
        return is_uniform(at, inputs[0], operation == LANES_ALL_SET);
    default:
        return NULL;
    }
}

static IrInst *lower(const Lowering *at, IrInst *inst)
{
    uint8_t bytes[IR_MAX_VECTOR_SIZE] = {0};
    if (lanes_evaluate(inst->lanes, inst->inputs, bytes))
        return constant(at, bytes);
    const uint16_t *rows = single_rows[inst->lanes.operation];
    SimdVariant variant = {by_lane(at, rows[0], rows[1], rows[2]), SHAPE_FULL, at->scale};
    if (variant.row > SIMD_NONE && simd_exists(variant))
        return step(at, variant, 0, inst->inputs);
    return follow_recipe(at, inst->lanes.operation, inst->inputs);
}

IrInst *target_lower_lanes(IrFunction *function, IrInst *inst)
{
    LaneType lane = inst->lanes.lane;
    Lowering at = {function, inst, lane, (uint8_t)__builtin_ctz(lane_size(lane)), ir_type_size(inst->lanes.vector)};
    IrInst *result = lower(&at, inst);
    if (!result || result->type == inst->type)
        return result;
    if (result->op != IR_MACHINE)
        return part(&at, inst->type, result, 0);
    result->type = inst->type;
    return result;
}
