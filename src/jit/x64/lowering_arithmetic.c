/* Arithmetic on lanes that has no single instruction. */
#include "jit/x64/lowering.h"

#include "jit/ir/fold.h"
#include "os/cpu.h"

/* Immediates of PSHUFD and SHUFPS. */
enum { SWAP_NEIGHBOURS = 0xB1, SWAP_HALVES = 0x4E, EVEN_LANES = 0x88, INTERLEAVE_HALVES = 0xD8 };

static IrInst *shift_by(Lowering to, LaneOperation operation, IrInst *vector, int count)
{
    return lower_operation(to, operation, vector, lower_integer(to, count));
}

static IrInst *saturate_unsigned(Lowering to, bool adds, IrInst *left, IrInst *right)
{
    if (!adds)
        return lower_operation(to, LANES_SUBTRACT, lower_operation(to, LANES_MAX, left, right), right);
    IrInst *room = lower_operation(to, LANES_NOT, left, NULL);
    return lower_operation(to, LANES_ADD, left, lower_operation(to, LANES_MIN, right, room));
}

/* A signed result has overflowed if it lacks the sign of the left input although the right one pushed it that way. */
IrInst *recipe_saturate(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    bool adds = operation == LANES_ADD_SATURATE;
    IrInst *left = inputs[0];
    if (lane_size(to.lane) < 4 || lane_is_float(to.lane))
        return NULL;
    if (lane_is_unsigned(to.lane))
        return saturate_unsigned(to, adds, left, inputs[1]);
    IrInst *wrapped = lower_operation(to, adds ? LANES_ADD : LANES_SUBTRACT, left, inputs[1]);
    IrInst *turned = lower_operation(to, LANES_XOR, wrapped, left);
    IrInst *differing = lower_operation(to, LANES_XOR, left, inputs[1]);
    IrInst *overflows = lower_operation(to, adds ? LANES_AND_NOT : LANES_AND, turned, differing);
    IrInst *is_negative = shift_by(to, LANES_SHIFT_RIGHT_UN, left, 8 * (int)lane_size(to.lane) - 1);
    IrInst *limit = lower_operation(to, LANES_ADD, is_negative, lower_splat(to, sign_bit(to) - 1));
    return lower_select(to, lower_operation(to, LANES_LESS, overflows, lower_splat(to, 0)), limit, wrapped);
}

/* The product of two words has that of their low bytes in its own low byte. */
static IrInst *multiply_bytes(Lowering to, IrInst *left, IrInst *right)
{
    Lowering words = as_lanes(to, LANES_U16);
    IrInst *low_bytes = lower_splat(words, UINT8_MAX);
    IrInst *even = lower_operation(words, LANES_MULTIPLY, left, right);
    IrInst *odd_left = shift_by(words, LANES_SHIFT_RIGHT_UN, left, 8);
    IrInst *odd =
        lower_operation(words, LANES_MULTIPLY, odd_left, lower_operation(words, LANES_AND_NOT, right, low_bytes));
    return lower_operation(words, LANES_OR, odd, lower_operation(words, LANES_AND, even, low_bytes));
}

IrInst *recipe_multiply(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (lane_size(to.lane) == 1)
        return multiply_bytes(to, inputs[0], inputs[1]);
    if (lane_size(to.lane) == 2 || lane_is_float(to.lane))
        return NULL;
    Lowering quads = as_lanes(to, LANES_U64);
    IrInst *high_left = shift_by(quads, LANES_SHIFT_RIGHT_UN, inputs[0], 32);
    IrInst *high_right = shift_by(quads, LANES_SHIFT_RIGHT_UN, inputs[1], 32);
    IrInst *low = lower_binary(to, SIMD_PMULUDQ, inputs[0], inputs[1], 0);
    if (lane_size(to.lane) == 4) {
        IrInst *high = lower_binary(to, SIMD_PMULUDQ, high_left, high_right, 0);
        return lower_unary(to, SIMD_PSHUFD, lower_binary(to, SIMD_SHUFPS, low, high, EVEN_LANES), INTERLEAVE_HALVES);
    }
    IrInst *cross = lower_binary(to, SIMD_PMULUDQ, high_left, inputs[1], 0);
    cross = lower_operation(quads, LANES_ADD, cross, lower_binary(to, SIMD_PMULUDQ, inputs[0], high_right, 0));
    return lower_operation(quads, LANES_ADD, low, shift_by(quads, LANES_SHIFT_LEFT, cross, 32));
}

IrInst *recipe_multiply_add(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    return lower_operation(to, LANES_ADD, lower_operation(to, LANES_MULTIPLY, inputs[0], inputs[1]), inputs[2]);
}

static IrInst *divide_halves(Lowering to, IrInst *const *inputs)
{
    Lowering half = as_vector(to, to.vector - 1);
    IrInst *quotients[2];
    for (uint32_t i = 0; i < COUNT_OF(quotients); i++) {
        uint32_t offset = i * ir_type_size(half.vector);
        IrInst *dividend = lower_part(to, half.vector, inputs[0], offset);
        quotients[i] = lower_operation(half, LANES_DIVIDE, dividend, lower_part(to, half.vector, inputs[1], offset));
    }
    return lower_joined(to, quotients[0], quotients[1]);
}

/* A double has so many bits to spare that rounding never carries such a quotient to the next integer. */
IrInst *recipe_divide(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (to.lane != LANES_I32)
        return NULL;
    if (2 * ir_type_size(to.vector) > cpu_preferred_vector_size())
        return to.vector == TY_V128 ? NULL : divide_halves(to, inputs);
    Lowering doubles = as_lanes(as_vector(to, to.vector + 1), LANES_F64);
    IrInst *dividend = lower_unary(doubles, SIMD_CVTDQ2PD, inputs[0], 0);
    IrInst *divisor = lower_unary(doubles, SIMD_CVTDQ2PD, inputs[1], 0);
    IrInst *quotient = lower_operation(doubles, LANES_DIVIDE, dividend, divisor);
    return lower_row(doubles, to.vector, SIMD_CVTTPD2DQ, 0, 1, &quotient);
}

IrInst *recipe_negate(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (lane_is_float(to.lane))
        return lower_operation(to, LANES_XOR, inputs[0], lower_splat(to, sign_bit(to)));
    return lower_operation(to, LANES_SUBTRACT, lower_splat(to, 0), inputs[0]);
}

IrInst *recipe_abs(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (lane_is_unsigned(to.lane))
        return inputs[0];
    if (lane_is_float(to.lane))
        return lower_operation(to, LANES_AND, inputs[0], lower_splat(to, sign_bit(to) - 1));
    IrInst *is_negative = lower_operation(to, LANES_LESS, inputs[0], lower_splat(to, 0));
    return lower_operation(to, LANES_SUBTRACT, lower_operation(to, LANES_XOR, inputs[0], is_negative), is_negative);
}

/* Two NaNs give a NaN, and one gives anything. Where the inputs of MINPS are equal it gives the second, so asking it
 * both ways round shows both zeros. */
static IrInst *order_numbers(Lowering to, bool is_min, IrInst *left, IrInst *right)
{
    X64Simd range = to.lane == LANES_F32 ? SIMD_RANGEPS : SIMD_RANGEPD;
    IrInst *chosen = lower_binary(to, range, left, right, is_min ? RANGE_MINIMUM : RANGE_MAXIMUM);
    if (chosen)
        return chosen;
    LaneOperation native = is_min ? LANES_MIN_NATIVE : LANES_MAX_NATIVE;
    IrInst *forward = lower_operation(to, native, left, right);
    return lower_operation(to, is_min ? LANES_OR : LANES_AND, forward, lower_operation(to, native, right, left));
}

/* The lanes of `tested` that the table takes, and those of `other` for the rest. */
static IrInst *take_by_kind(Lowering to, uint32_t table, IrInst *tested, IrInst *other)
{
    X64Simd fixup = to.lane == LANES_F32 ? SIMD_FIXUPIMMPS : SIMD_FIXUPIMMPD;
    if (simd_has(fixup, ir_type_size(to.vector)))
        return lower_row(to, to.vector, fixup, 0, 3, (IrInst *[]){other, tested, lower_splat(to, table)});
    IrInst *is_number = lower_operation(to, LANES_EQUAL, tested, tested);
    return table == FIXUP_TAKES_NUMBER ? lower_select(to, is_number, tested, other)
                                       : lower_select(to, is_number, other, tested);
}

static IrInst *choose_floats(Lowering to, bool is_min, IrInst *left, IrInst *right)
{
    IrInst *first_nan = take_by_kind(to, FIXUP_TAKES_NAN, left, right);
    return take_by_kind(to, FIXUP_TAKES_NAN, first_nan, order_numbers(to, is_min, left, right));
}

IrInst *recipe_choose_number(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    if (!lane_is_float(to.lane))
        return NULL;
    IrInst *left = take_by_kind(to, FIXUP_TAKES_NUMBER, inputs[0], inputs[1]);
    IrInst *right = take_by_kind(to, FIXUP_TAKES_NUMBER, inputs[1], inputs[0]);
    return order_numbers(to, operation == LANES_MIN_NUMBER, right, left);
}

IrInst *recipe_choose(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    bool is_min = operation == LANES_MIN || operation == LANES_MIN_NATIVE;
    if (operation == LANES_MIN_NATIVE || operation == LANES_MAX_NATIVE)
        return lane_is_float(to.lane) ? NULL
                                      : lower_operation(to, is_min ? LANES_MIN : LANES_MAX, inputs[0], inputs[1]);
    if (lane_is_float(to.lane))
        return choose_floats(to, is_min, inputs[0], inputs[1]);
    return lower_select(to, lower_operation(to, LANES_GREATER, inputs[0], inputs[1]), inputs[is_min], inputs[!is_min]);
}

IrInst *recipe_round(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    enum { NO_EXCEPTIONS = 8 };
    _Static_assert(LANES_FLOOR - LANES_ROUND == 1 && LANES_TRUNCATE - LANES_ROUND == 3, "in the processor's order");
    if (!lane_is_float(to.lane))
        return inputs[0];
    X64Simd row = to.lane == LANES_F32 ? SIMD_ROUNDPS : SIMD_ROUNDPD;
    return lower_unary(to, row, inputs[0], NO_EXCEPTIONS | (operation - LANES_ROUND));
}

static IrInst *scalar(Lowering to, IrOp op, IrInst *left, IrInst *right)
{
    IrInst *inst = ir_emit(to.function, to.before, op, TY_I32, left, right);
    return ir_fold(to.function, inst);
}

/* `count` is in range. */
static IrInst *shift_directly(Lowering to, LaneOperation operation, IrInst *vector, IrInst *count)
{
    static const X64Simd rows[3][3][2] = {
        {{SIMD_PSLLW, SIMD_PSLLW_IMMEDIATE}, {SIMD_PSLLD, SIMD_PSLLD_IMMEDIATE}, {SIMD_PSLLQ, SIMD_PSLLQ_IMMEDIATE}},
        {{SIMD_PSRAW, SIMD_PSRAW_IMMEDIATE}, {SIMD_PSRAD, SIMD_PSRAD_IMMEDIATE}, {SIMD_PSRAQ, SIMD_PSRAQ_IMMEDIATE}},
        {{SIMD_PSRLW, SIMD_PSRLW_IMMEDIATE}, {SIMD_PSRLD, SIMD_PSRLD_IMMEDIATE}, {SIMD_PSRLQ, SIMD_PSRLQ_IMMEDIATE}},
    };
    if (lane_size(to.lane) == 1)
        return NULL;
    X64Simd row = rows[operation - LANES_SHIFT_LEFT][size_index(to) - 1][ir_is_constant(count)];
    if (ir_is_constant(count))
        return lower_unary(to, row, vector, (unsigned)count->integer);
    return lower_binary(to, row, vector, lower_row(as_vector(to, TY_I32), TY_V128, SIMD_MOVD, 0, 1, &count), 0);
}

IrInst *recipe_shift(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    IrInst *count = scalar(to, IR_AND, inputs[1], lower_integer(to, 8 * lane_size(to.lane) - 1));
    if (operation == LANES_SHIFT_RIGHT && lane_is_unsigned(to.lane))
        operation = LANES_SHIFT_RIGHT_UN;
    to = as_unsigned(to);
    IrInst *shifted = shift_directly(to, operation, inputs[0], count);
    if (shifted)
        return shifted;
    if (operation == LANES_SHIFT_RIGHT) {
        /* Flipping the shifted sign bit and then subtracting it spreads it upwards. */
        IrInst *sign = lower_operation(to, LANES_SHIFT_RIGHT_UN, lower_splat(to, sign_bit(to)), count);
        shifted = lower_operation(to, LANES_SHIFT_RIGHT_UN, inputs[0], count);
        return lower_operation(to, LANES_SUBTRACT, lower_operation(to, LANES_XOR, shifted, sign), sign);
    }
    if (lane_size(to.lane) != 1)
        return NULL;
    IrInst *own_bits =
        scalar(to, operation == LANES_SHIFT_LEFT ? IR_SHL : IR_SHR_UN, lower_integer(to, UINT8_MAX), count);
    shifted = shift_directly(as_lanes(to, LANES_U16), operation, inputs[0], count);
    return lower_operation(to, LANES_AND, shifted, lower_operation(to, LANES_BROADCAST, own_bits, NULL));
}

static IrInst *sum_chunk(Lowering to, IrInst *vector)
{
    uint32_t size = lane_size(to.lane);
    if (size == 1) {
        IrInst *halves = lower_binary(to, SIMD_PSADBW, vector, lower_splat(to, 0), 0);
        vector = lower_operation(to, LANES_ADD, halves, lower_unary(to, SIMD_PSHUFD, halves, SWAP_HALVES));
        return lower_part(to, lane_access(to.lane), vector, 0);
    }
    if (size == 2)
        vector = lower_operation(to, LANES_ADD, vector, lower_unary(to, SIMD_PSRLD_IMMEDIATE, vector, 16));
    if (size <= 4)
        vector = lower_operation(to, LANES_ADD, vector, lower_unary(to, SIMD_PSHUFD, vector, SWAP_NEIGHBOURS));
    vector = lower_operation(to, LANES_ADD, vector, lower_unary(to, SIMD_PSHUFD, vector, SWAP_HALVES));
    return lower_part(to, lane_access(to.lane), vector, 0);
}

/* Integers may be added in any order. Floats may not. */
IrInst *recipe_sum(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (to.vector == TY_V128)
        return sum_chunk(to, inputs[0]);
    Lowering half = as_vector(to, to.vector - 1);
    IrInst *lower = lower_part(to, half.vector, inputs[0], 0);
    IrInst *upper = lower_part(to, half.vector, inputs[0], ir_type_size(half.vector));
    if (!lane_is_float(to.lane))
        return lower_operation(half, LANES_SUM, lower_operation(half, LANES_ADD, lower, upper), NULL);
    lower = lower_operation(half, LANES_SUM, lower, NULL);
    upper = lower_operation(half, LANES_SUM, upper, NULL);
    return ir_emit(to.function, to.before, IR_ADD, lower->type, lower, upper);
}
