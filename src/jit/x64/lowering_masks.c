/* Logic and comparisons on lanes, and the questions that are asked of their results. */
#include "jit/ir/masks.h"
#include "jit/x64/lowering.h"

enum { MAX_MASK_DEPTH = 3 };

/* By size_index. A vector of 64 bytes has as many lanes as the last two have bits. */
static const X64Simd vector_of_mask[] = {SIMD_PMOVM2B, SIMD_PMOVM2W, SIMD_PMOVM2D, SIMD_PMOVM2Q};
static const X64Simd mask_of_signs[] = {SIMD_PMOVB2M, SIMD_PMOVW2M, SIMD_PMOVD2M, SIMD_PMOVQ2M};
static const X64Simd blend_by_mask[] = {SIMD_PBLENDMB, SIMD_PBLENDMW, SIMD_PBLENDMD, SIMD_PBLENDMQ};
static const X64Simd invert_mask[] = {SIMD_KNOTQ, SIMD_KNOTD, SIMD_KNOTW, SIMD_KNOTB};
static const X64Simd test_mask[] = {SIMD_KORTESTQ, SIMD_KORTESTD, SIMD_KORTESTW, SIMD_KORTESTB};

const uint64_t target_active_lane = UINT64_MAX;

uint32_t target_converted_lane_size(const IrInst *inst)
{
    for (uint32_t index = 0; index < COUNT_OF(vector_of_mask); index++) {
        if (is_row(inst, vector_of_mask[index]) || is_row(inst, mask_of_signs[index]))
            return 1u << index;
    }
    return 0;
}

static IrInst *convert(IrFunction *function, IrInst *before, IrType type, X64Simd row, IrInst *input)
{
    IrInst *inst = ir_emit(function, before, IR_MACHINE, type, input, NULL);
    inst->machine = (IrMachine){.row = row, .width = type == TY_MASK ? input->type : type};
    return inst;
}

IrInst *target_emit_mask(IrFunction *function, IrInst *before, IrInst *vector, uint32_t lane_size)
{
    return convert(function, before, TY_MASK, mask_of_signs[__builtin_ctz(lane_size)], vector);
}

IrInst *target_emit_image(IrFunction *function, IrInst *before, IrType type, IrInst *mask, uint32_t lane_size)
{
    return convert(function, before, type, vector_of_mask[__builtin_ctz(lane_size)], mask);
}

/* Logic moves to the masks as it is lowered, and not later. */
bool target_combines_images(MAYBE_UNUSED const IrInst *inst)
{
    return false;
}

IrInst *target_fold_machine(MAYBE_UNUSED IrFunction *function, IrInst *inst)
{
    return inst;
}

/* The size_index of the lanes of a mask that the vector was made from, or -1. */
static int mask_behind(Lowering to, const IrInst *vector)
{
    return to.vector == TY_V512 ? __builtin_ffs((int)mask_image_lane_size(vector)) - 1 : -1;
}

static IrInst *on_masks(Lowering to, IrType type, X64Simd row, unsigned immediate, IrInst *first, IrInst *second)
{
    return lower_row(as_vector(to, TY_V128), type, row, immediate, second ? 2 : 1, (IrInst *[]){first, second});
}

static bool is_constant_shift(const IrInst *value, X64Simd row)
{
    return is_row(value, row) && value->input_count == 1;
}

/* Null unless these are the two shifts of a rotation. */
static IrInst *rotate(Lowering to, IrInst *const *shifts)
{
    static const struct {
        X64Simd left;
        X64Simd right;
        X64Simd rotation;
        unsigned bits;
    } rows[] = {{SIMD_PSLLD_IMMEDIATE, SIMD_PSRLD_IMMEDIATE, SIMD_PROLD, 32},
                {SIMD_PSLLQ_IMMEDIATE, SIMD_PSRLQ_IMMEDIATE, SIMD_PROLQ, 64}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        bool is_left_last = is_row(shifts[1], rows[i].left);
        const IrInst *raised = shifts[is_left_last];
        const IrInst *lowered = shifts[!is_left_last];
        if (is_constant_shift(raised, rows[i].left) && is_constant_shift(lowered, rows[i].right) &&
            raised->inputs[0] == lowered->inputs[0] &&
            raised->machine.immediate + lowered->machine.immediate == rows[i].bits)
            return lower_unary(to, rows[i].rotation, raised->inputs[0], raised->machine.immediate);
    }
    return NULL;
}

/* The rows that invert an input invert their first. */
IrInst *recipe_logic(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    static const struct {
        X64Simd integers;
        X64Simd floats;
        X64Simd masks;
    } rows[] = {
        [LANES_AND] = {SIMD_PAND, SIMD_ANDPS, SIMD_KANDQ},
        [LANES_OR] = {SIMD_POR, SIMD_ORPS, SIMD_KORQ},
        [LANES_XOR] = {SIMD_PXOR, SIMD_XORPS, SIMD_KXORQ},
        [LANES_AND_NOT] = {SIMD_PANDN, SIMD_ANDNPS, SIMD_KANDNQ},
    };
    IrInst *first = inputs[operation == LANES_AND_NOT];
    IrInst *second = inputs[operation != LANES_AND_NOT];
    int index = mask_behind(to, first);
    if (index >= 0 && index == mask_behind(to, second)) {
        IrInst *mask = on_masks(to, TY_MASK, rows[operation].masks, 0, first->inputs[0], second->inputs[0]);
        return lower_unary(to, vector_of_mask[index], mask, 0);
    }
    IrInst *result = operation == LANES_OR || operation == LANES_XOR ? rotate(to, inputs) : NULL;
    if (!result && !lane_is_float(to.lane))
        result = lower_binary(to, rows[operation].integers, first, second, 0);
    return result ? result : lower_binary(to, rows[operation].floats, first, second, 0);
}

IrInst *recipe_not(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    int index = mask_behind(to, inputs[0]);
    if (index < 0)
        return lower_operation(to, LANES_XOR, inputs[0], lower_splat(to, UINT64_MAX));
    return lower_unary(to, vector_of_mask[index],
                       on_masks(to, TY_MASK, invert_mask[index], 0, inputs[0]->inputs[0], NULL), 0);
}

/* Whether each byte is known to be all ones or all zeros. */
static bool has_whole_bytes(const IrInst *value, unsigned depth)
{
    if (value->op != IR_MACHINE)
        return false;
    switch (value->machine.row) {
    case SIMD_CMPPS:
    case SIMD_CMPPD:
    case SIMD_PCMPEQB:
    case SIMD_PCMPEQW:
    case SIMD_PCMPEQD:
    case SIMD_PCMPEQQ:
    case SIMD_PCMPGTB:
    case SIMD_PCMPGTW:
    case SIMD_PCMPGTD:
    case SIMD_PCMPGTQ:
        return true;
    case SIMD_PAND:
    case SIMD_POR:
    case SIMD_ANDPS:
    case SIMD_ORPS:
        return depth < MAX_MASK_DEPTH && has_whole_bytes(value->inputs[0], depth + 1) &&
               has_whole_bytes(value->inputs[1], depth + 1);
    default:
        return false;
    }
}

IrInst *recipe_select(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    enum { FIRST_PICKS_SECOND_OR_THIRD = 0xCA };
    IrInst *condition = inputs[0];
    int index = mask_behind(to, condition);
    if (index >= 0)
        return lower_row(to, to.vector, blend_by_mask[index], 0, 3,
                         (IrInst *[]){inputs[2], inputs[1], condition->inputs[0]});
    IrInst *result = lower_row(to, to.vector, SIMD_PTERNLOGD, FIRST_PICKS_SECOND_OR_THIRD, 3, inputs);
    if (!result && has_whole_bytes(condition, 0) && !is_zero_vector(inputs[1]) && !is_zero_vector(inputs[2]))
        result = lower_row(to, to.vector, SIMD_PBLENDVB, 0, 3, (IrInst *[]){inputs[2], inputs[1], condition});
    if (result)
        return result;
    IrInst *yes = lower_operation(to, LANES_AND, condition, inputs[1]);
    IrInst *no = lower_operation(to, LANES_AND_NOT, inputs[2], condition);
    if (is_zero_vector(inputs[1]) || is_zero_vector(inputs[2]))
        return is_zero_vector(inputs[1]) ? no : yes;
    return lower_operation(to, LANES_OR, yes, no);
}

/* SSE2 compares only halves. Where the upper ones are equal, the sign of the difference decides. */
static IrInst *compare_quadwords(Lowering to, LaneOperation operation, IrInst *left, IrInst *right)
{
    enum { SWAP_NEIGHBOURS = 0xB1, UPPER_HALVES = 0xF5 };
    Lowering halves = as_lanes(to, LANES_I32);
    IrInst *equal = lower_operation(halves, LANES_EQUAL, left, right);
    if (operation == LANES_EQUAL)
        return lower_operation(to, LANES_AND, equal, lower_unary(to, SIMD_PSHUFD, equal, SWAP_NEIGHBOURS));
    IrInst *borrow = lower_operation(to, LANES_AND, equal, lower_operation(to, LANES_SUBTRACT, right, left));
    IrInst *greater = lower_operation(to, LANES_OR, borrow, lower_operation(halves, LANES_GREATER, left, right));
    return lower_unary(to, SIMD_PSHUFD, greater, UPPER_HALVES);
}

static IrInst *compare_integers(Lowering to, LaneOperation operation, IrInst *left, IrInst *right)
{
    if (operation == LANES_LESS)
        return lower_operation(to, LANES_GREATER, right, left);
    if (operation == LANES_LESS_EQUAL || operation == LANES_GREATER_EQUAL) {
        bool is_less = operation == LANES_LESS_EQUAL;
        if (lane_is_unsigned(to.lane) && lane_size(to.lane) < 8)
            return lower_operation(to, LANES_EQUAL, lower_operation(to, is_less ? LANES_MIN : LANES_MAX, left, right),
                                   left);
        return lower_operation(to, LANES_NOT, lower_operation(to, is_less ? LANES_GREATER : LANES_LESS, left, right),
                               NULL);
    }
    if (operation == LANES_GREATER && lane_is_unsigned(to.lane)) {
        IrInst *sign = lower_splat(to, sign_bit(to));
        left = lower_operation(to, LANES_XOR, left, sign);
        return lower_operation(as_signed(to), LANES_GREATER, left, lower_operation(to, LANES_XOR, right, sign));
    }
    return lane_size(to.lane) == 8 ? compare_quadwords(to, operation, left, right) : NULL;
}

IrInst *recipe_compare(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    static const X64Simd mask_rows[LANE_TYPE_COUNT] = {
        SIMD_PCMPB_MASK,  SIMD_PCMPUB_MASK, SIMD_PCMPW_MASK,  SIMD_PCMPUW_MASK, SIMD_PCMPD_MASK,
        SIMD_PCMPUD_MASK, SIMD_PCMPQ_MASK,  SIMD_PCMPUQ_MASK, SIMD_CMPPS_MASK,  SIMD_CMPPD_MASK};
    _Static_assert(LANES_LESS - LANES_EQUAL == 1 && LANES_GREATER - LANES_LESS == 2, "in the processor's order");
    if (to.vector != TY_V512 && !lane_is_float(to.lane))
        return compare_integers(to, operation, inputs[0], inputs[1]);
    bool is_reversed = operation >= LANES_GREATER;
    unsigned predicate = operation - LANES_EQUAL - (is_reversed ? LANES_GREATER - LANES_LESS : 0);
    IrInst *ordered[] = {inputs[is_reversed], inputs[!is_reversed]};
    if (to.vector != TY_V512)
        return lower_row(to, to.vector, to.lane == LANES_F32 ? SIMD_CMPPS : SIMD_CMPPD, predicate, 2, ordered);
    return lower_unary(to, vector_of_mask[size_index(to)],
                       lower_row(to, TY_MASK, mask_rows[to.lane], predicate, 2, ordered), 0);
}

static IrInst *signs_as_mask(Lowering to, IrInst *vector)
{
    if (mask_behind(to, vector) == (int)size_index(to))
        return vector->inputs[0];
    return lower_row(to, TY_MASK, mask_of_signs[size_index(to)], 0, 1, &vector);
}

IrInst *recipe_sign_bits(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    static const X64Simd rows[] = {SIMD_PMOVMSKB, SIMD_PMOVMSKB, SIMD_MOVMSKPS, SIMD_MOVMSKPD};
    IrInst *vector = inputs[0];
    if (to.vector == TY_V512)
        return on_masks(to, TY_I64, SIMD_KMOVQ_TO_GENERAL, 0, signs_as_mask(to, vector), NULL);
    if (lane_size(to.lane) == 2) {
        Lowering chunk = as_vector(to, TY_V128);
        IrInst *upper = to.vector == TY_V128 ? lower_splat(to, 0) : lower_part(to, TY_V128, vector, CHUNK_SIZE);
        vector = to.vector == TY_V128 ? vector : lower_part(to, TY_V128, vector, 0);
        vector = lower_binary(chunk, SIMD_PACKSSWB, vector, upper, 0);
        to = chunk;
    }
    return lower_row(to, TY_I32, rows[size_index(to)], 0, 1, &vector);
}

static IrInst *bytes_have_signs(Lowering to, IrInst *vector, bool are_set)
{
    IrInst *signs = lower_operation(to, LANES_SIGN_BITS, vector, NULL);
    if (!signs)
        return NULL;
    int64_t wanted = are_set ? (INT64_C(1) << lane_count(to)) - 1 : 0;
    IrInst *comparison = ir_emit(to.function, to.before, IR_COMPARE, TY_I32, signs, lower_integer(to, wanted));
    comparison->condition = IR_EQ;
    return comparison;
}

IrInst *recipe_test(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    bool wants_all = operation == LANES_ALL_SET;
    if (to.vector != TY_V512)
        return bytes_have_signs(lane_size(to.lane) == 2 ? as_lanes(to, LANES_I8) : to, inputs[0], wants_all);
    int index = mask_behind(to, inputs[0]);
    to = index < 0 ? to : as_lanes(to, lane_of_integers(1u << index, false));
    IrInst *mask = signs_as_mask(to, inputs[0]);
    return on_masks(to, TY_I32, test_mask[size_index(to)], wants_all ? CC_BELOW : CC_EQUAL, mask, NULL);
}

/* Null without SSE4.1. */
static IrInst *is_all_zero(Lowering to, IrInst *vector)
{
    if (mask_behind(to, vector) >= 0)
        return lower_operation(to, LANES_NONE_SET, vector, NULL);
    bool is_product = is_row(vector, SIMD_PAND) && vector->input_count == 2;
    IrInst *factors[] = {is_product ? vector->inputs[0] : vector, is_product ? vector->inputs[1] : vector};
    if (to.vector != TY_V512)
        return lower_row(to, TY_I32, SIMD_PTEST, CC_EQUAL, is_product ? 2 : 1, factors);
    IrInst *mask = lower_row(to, TY_MASK, SIMD_PTESTMD_MASK, 0, 2, factors);
    return on_masks(to, TY_I32, SIMD_KORTESTW, CC_EQUAL, mask, NULL);
}

IrInst *recipe_all_equal(Lowering to, MAYBE_UNUSED LaneOperation operation, IrInst *const *inputs)
{
    if (!lane_is_float(to.lane) && (is_zero_vector(inputs[0]) || is_zero_vector(inputs[1]))) {
        IrInst *answer = is_all_zero(to, inputs[is_zero_vector(inputs[0])]);
        if (answer)
            return answer;
    }
    to = lane_is_float(to.lane) ? to : as_lanes(to, LANES_I8);
    return lower_operation(to, LANES_ALL_SET, lower_operation(to, LANES_EQUAL, inputs[0], inputs[1]), NULL);
}
