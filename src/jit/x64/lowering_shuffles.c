/* Operations that move lanes about, or change their type. */
#include "jit/x64/lowering.h"

#include "jit/x64/machine.h"

enum { PSHUFB_ZERO = 0x80 };

static IrInst *broadcast_in_chunk(Lowering to, IrInst *lowest)
{
    enum { LOW_QUADWORD = 0x44 };
    uint32_t size = lane_size(to.lane);
    if (size == 1)
        lowest = lower_binary(to, SIMD_PUNPCKLBW, lowest, lowest, 0);
    if (size <= 2)
        lowest = lower_binary(to, SIMD_PUNPCKLWD, lowest, lowest, 0);
    return lower_unary(to, SIMD_PSHUFD, lowest, size == 8 ? LOW_QUADWORD : 0);
}

IrInst *recipe_broadcast(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    static const X64Simd from_general[] = {SIMD_PBROADCASTB_GENERAL, SIMD_PBROADCASTW_GENERAL, SIMD_PBROADCASTD_GENERAL,
                                           SIMD_PBROADCASTQ_GENERAL};
    static const X64Simd from_vector[] = {SIMD_PBROADCASTB, SIMD_PBROADCASTW, SIMD_PBROADCASTD, SIMD_PBROADCASTQ};
    Lowering chunk = as_vector(to, TY_V128);
    IrInst *lowest = inputs[0];
    if (!lane_is_float(to.lane)) {
        IrInst *direct = lower_unary(to, from_general[size_index(to)], lowest, 0);
        if (direct)
            return direct;
        lowest = lower_row(as_vector(to, lowest->type), TY_V128, SIMD_MOVD, 0, 1, &lowest);
    }
    IrInst *result = lower_unary(to, from_vector[size_index(to)], lowest, 0);
    if (result)
        return result;
    result = broadcast_in_chunk(chunk, lane_is_float(to.lane) ? lower_widened(chunk, lowest) : lowest);
    return to.vector == TY_V128 ? result : lower_joined(to, result, result);
}

/* The processor answers every overflow with one pattern: the least integer if signed, and the greatest if not. */
IrInst *recipe_to_integer(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    const uint64_t two_to_31 = 0x4F000000;
    const uint64_t two_to_63 = 0x43E0000000000000;
    IrInst *floats = inputs[0];
    if (operation == LANES_TO_UNSIGNED) {
        floats = lower_operation(to, LANES_MAX_NATIVE, floats, lower_splat(to, 0));
        return lower_operation(to, LANES_TO_UNSIGNED_NATIVE, floats, NULL);
    }
    IrInst *numbers = lower_operation(to, LANES_AND, floats, lower_operation(to, LANES_EQUAL, floats, floats));
    IrInst *integers = lower_operation(to, LANES_TO_SIGNED_NATIVE, numbers, NULL);
    IrInst *limit = lower_splat(to, to.lane == LANES_F32 ? two_to_31 : two_to_63);
    return lower_operation(to, LANES_XOR, integers, lower_operation(to, LANES_GREATER_EQUAL, floats, limit));
}

IrInst *recipe_widen(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    static const X64Simd extend[LANE_TYPE_COUNT] = {SIMD_PMOVSXBW, SIMD_PMOVZXBW, SIMD_PMOVSXWD, SIMD_PMOVZXWD,
                                                    SIMD_PMOVSXDQ, SIMD_PMOVZXDQ, SIMD_NONE,     SIMD_NONE,
                                                    SIMD_CVTPS2PD, SIMD_NONE};
    static const X64Simd interleave[][2] = {
        {SIMD_PUNPCKLBW, SIMD_PUNPCKHBW}, {SIMD_PUNPCKLWD, SIMD_PUNPCKHWD}, {SIMD_PUNPCKLDQ, SIMD_PUNPCKHDQ}};
    IrInst *vector = inputs[0];
    bool is_upper = operation == LANES_WIDEN_UPPER;
    if (extend[to.lane] == SIMD_NONE)
        return NULL;
    if (to.vector != TY_V128)
        return lower_unary(to, extend[to.lane],
                           lower_part(to, to.vector - 1, vector, is_upper * ir_type_size(to.vector - 1)), 0);
    if (to.lane == LANES_F32)
        return lower_unary(to, SIMD_CVTPS2PD, is_upper ? lower_binary(to, SIMD_UNPCKHPD, vector, vector, 0) : vector,
                           0);
    IrInst *extended = is_upper ? NULL : lower_unary(to, extend[to.lane], vector, 0);
    if (extended)
        return extended;
    IrInst *zero = lower_splat(to, 0);
    IrInst *above = lane_is_unsigned(to.lane) ? zero : lower_operation(to, LANES_LESS, vector, zero);
    return lower_binary(to, interleave[size_index(to)][is_upper], vector, above, 0);
}

/* Packing works chunk by chunk, so it leaves the quadwords of its two inputs interleaved. */
static IrInst *pack(Lowering to, X64Simd row, IrInst *lower, IrInst *upper, unsigned immediate)
{
    enum { EVEN_THEN_ODD = 0xD8 };
    static const uint64_t even_then_odd[] = {0, 2, 4, 6, 1, 3, 5, 7};
    IrInst *packed = lower_binary(to, row, lower, upper, immediate);
    if (to.vector == TY_V512)
        return lower_binary(to, SIMD_PERMQ, lower_constant(to, (const uint8_t *)even_then_odd), packed, 0);
    return to.vector == TY_V256 ? lower_unary(to, SIMD_PERMQ_IMMEDIATE, packed, EVEN_THEN_ODD) : packed;
}

static IrInst *narrow_doubles(Lowering to, IrInst *const *inputs)
{
    IrType half = to.vector == TY_V128 ? TY_V128 : to.vector - 1;
    IrInst *lower = lower_row(to, half, SIMD_CVTPD2PS, 0, 1, &inputs[0]);
    IrInst *upper = lower_row(to, half, SIMD_CVTPD2PS, 0, 1, &inputs[1]);
    return to.vector == TY_V128 ? lower_binary(to, SIMD_UNPCKLPD, lower, upper, 0) : lower_joined(to, lower, upper);
}

/* Packing saturates, so the lanes are first brought into its range. */
IrInst *recipe_narrow(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    enum { EVEN_LANES = 0x88 };
    uint32_t size = lane_size(to.lane);
    if (lane_is_float(to.lane) || size == 1)
        return to.lane == LANES_F64 ? narrow_doubles(to, inputs) : NULL;
    if (size == 8)
        return pack(to, SIMD_SHUFPS, inputs[0], inputs[1], EVEN_LANES);
    X64Simd row = size == 2 ? SIMD_PACKUSWB : SIMD_PACKUSDW;
    bool extends_sign = !simd_has(row, ir_type_size(to.vector));
    IrInst *halves[2];
    for (unsigned i = 0; i < COUNT_OF(halves); i++) {
        if (extends_sign)
            halves[i] = lower_unary(to, SIMD_PSRAD_IMMEDIATE, lower_unary(to, SIMD_PSLLD_IMMEDIATE, inputs[i], 16), 16);
        else
            halves[i] = lower_operation(to, LANES_AND, inputs[i], lower_splat(to, size == 2 ? UINT8_MAX : UINT16_MAX));
    }
    return pack(to, extends_sign ? SIMD_PACKSSDW : row, halves[0], halves[1], 0);
}

static IrInst *clamp_to_half(Lowering to, IrInst *vector)
{
    uint64_t most = (UINT64_C(1) << (4 * lane_size(to.lane) - !lane_is_unsigned(to.lane))) - 1;
    vector = lower_operation(to, LANES_MIN, vector, lower_splat(to, most));
    return lane_is_unsigned(to.lane) ? vector : lower_operation(to, LANES_MAX, vector, lower_splat(to, ~most));
}

IrInst *recipe_narrow_saturate(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (to.lane == LANES_I16 || to.lane == LANES_I32)
        return pack(to, to.lane == LANES_I16 ? SIMD_PACKSSWB : SIMD_PACKSSDW, inputs[0], inputs[1], 0);
    if (lane_is_float(to.lane))
        return lower_operation(to, LANES_NARROW, inputs[0], inputs[1]);
    IrInst *lower = clamp_to_half(to, inputs[0]);
    return lower_operation(to, LANES_NARROW, lower, clamp_to_half(to, inputs[1]));
}

/* The immediate that picks four units at a time, in the same way within each group of four; or -1. */
static int as_immediate(Lowering to, const uint8_t *sources, uint32_t unit)
{
    unsigned immediate = 0;
    for (uint32_t i = 0; i < 4; i++)
        immediate |= (sources[(size_t)i * unit] / unit & 3u) << 2 * i;
    for (uint32_t at = 0; at < ir_type_size(to.vector); at++) {
        uint32_t group = at - at % (4 * unit);
        if (sources[at] != group + (immediate >> 2 * (at / unit % 4) & 3) * unit + at % unit)
            return -1;
    }
    return (int)immediate;
}

/* Null if the pattern has no better way than one that is computed. */
static IrInst *shuffle_by_constant(Lowering to, IrInst *vector, const uint8_t *indices)
{
    uint32_t size = lane_size(to.lane);
    uint8_t sources[IR_MAX_VECTOR_SIZE] = {0};
    bool crosses_chunks = false;
    for (uint32_t at = 0; at < ir_type_size(to.vector); at++) {
        uint64_t index = lane_read(indices, size, at / size);
        sources[at] = index < lane_count(to) ? (uint8_t)(index * size + at % size) : PSHUFB_ZERO;
        crosses_chunks |= sources[at] != PSHUFB_ZERO && sources[at] / CHUNK_SIZE != at / CHUNK_SIZE;
    }
    int immediate = as_immediate(to, sources, sizeof(uint32_t));
    if (immediate >= 0)
        return lower_unary(to, SIMD_PSHUFD, vector, (unsigned)immediate);
    if (!crosses_chunks)
        return lower_binary(to, SIMD_PSHUFB, vector, lower_constant(to, sources), 0);
    immediate = as_immediate(to, sources, sizeof(uint64_t));
    return immediate < 0 ? NULL : lower_unary(to, SIMD_PERMQ_IMMEDIATE, vector, (unsigned)immediate);
}

static IrInst *repeat_chunk(Lowering to, IrInst *vector, unsigned chunk)
{
    if (to.vector == TY_V128)
        return vector;
    if (to.vector == TY_V256)
        return lower_binary(to, SIMD_PERM2I128, vector, vector, chunk * 0x11);
    return lower_binary(to, SIMD_SHUFI32X4, vector, vector, chunk * 0x55);
}

/* Each chunk answers the indices that fall in it. The addition gives all others the bit that asks for zero. */
static IrInst *shuffle_bytes(Lowering to, IrInst *vector, IrInst *indices)
{
    IrInst *bias = lower_splat(to, PSHUFB_ZERO - CHUNK_SIZE);
    IrInst *result = NULL;
    for (unsigned chunk = 0; chunk < lane_count(to) / CHUNK_SIZE; chunk++) {
        IrInst *own =
            chunk ? lower_operation(to, LANES_XOR, indices, lower_splat(to, (uint64_t)chunk * CHUNK_SIZE)) : indices;
        own = lower_operation(to, LANES_ADD_SATURATE, own, bias);
        IrInst *found = lower_binary(to, SIMD_PSHUFB, repeat_chunk(to, vector, chunk), own, 0);
        result = chunk ? lower_operation(to, LANES_OR, result, found) : found;
    }
    return result;
}

static IrInst *indices_of_bytes(Lowering to, IrInst *indices)
{
    uint32_t size = lane_size(to.lane);
    IrInst *bytes = lower_operation(to, LANES_SHIFT_LEFT, indices, lower_integer(to, size_index(to)));
    for (uint32_t filled = 1; filled < size; filled *= 2)
        bytes = lower_operation(to, LANES_OR, bytes,
                                lower_operation(to, LANES_SHIFT_LEFT, bytes, lower_integer(to, 8 * (int64_t)filled)));
    return lower_operation(to, LANES_OR, bytes, lower_splat(to, 0x0706050403020100));
}

/* What an index that is out of range gives is up to the instruction. */
static IrInst *permute(Lowering to, IrInst *vector, IrInst *indices)
{
    static const X64Simd across[] = {SIMD_PERMB, SIMD_PERMW, SIMD_PERMD, SIMD_PERMQ};
    static const X64Simd within[] = {SIMD_PSHUFB, SIMD_NONE, SIMD_PERMILPS, SIMD_NONE};
    IrInst *result = to.vector == TY_V128 ? lower_binary(to, within[size_index(to)], vector, indices, 0) : NULL;
    return result ? result : lower_binary(to, across[size_index(to)], indices, vector, 0);
}

IrInst *recipe_shuffle(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    IrInst *indices = inputs[1];
    to = as_unsigned(to);
    IrInst *result = indices->op == IR_VECTOR_CONST ? shuffle_by_constant(to, inputs[0], indices->bytes) : NULL;
    if (result)
        return result;
    bool is_native = operation == LANES_SHUFFLE_NATIVE;
    bool are_bytes = to.lane == LANES_U8;
    if (is_native || !are_bytes || to.vector != TY_V128)
        result = permute(to, inputs[0], indices);
    if (!result && are_bytes)
        return shuffle_bytes(to, inputs[0], indices);
    if (!result)
        result = shuffle_bytes(as_lanes(to, LANES_U8), inputs[0], indices_of_bytes(to, indices));
    if (is_native)
        return result;
    IrInst *is_in_range = lower_operation(to, LANES_LESS, indices, lower_splat(to, lane_count(to)));
    return is_in_range && machine_is_all_ones(is_in_range) ? result
                                                           : lower_operation(to, LANES_AND, result, is_in_range);
}
