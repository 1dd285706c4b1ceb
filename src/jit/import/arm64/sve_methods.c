/* Expands the methods of Sve that are not one instruction on their arguments. What depends on the length of a vector is
 * computed here for 128 bits, since the processor's registers may be longer. */
#include "jit/import/arm64/methods.h"

#include "jit/ir/masks.h"

enum {
    PATTERN_POWER_OF_TWO = 0,
    PATTERN_EIGHT = 8, /* up to here a pattern is its count */
    PATTERN_SIXTEEN = 9,
    PATTERN_MULTIPLE_OF_FOUR = 29,
    PATTERN_MULTIPLE_OF_THREE = 30,
    PATTERN_ALL = 31,
    MOST_FACTOR = 16,
    LONGEST_SELECTABLE = 64, /* bytes among which DuplicateSelectedScalarToVector chooses */
};

static int lanes_in_pattern(int pattern, int lanes)
{
    int count = pattern == PATTERN_SIXTEEN ? 16 : pattern <= PATTERN_EIGHT ? pattern : 0;
    switch (pattern) {
    case PATTERN_POWER_OF_TWO:
    case PATTERN_ALL:
        return lanes;
    case PATTERN_MULTIPLE_OF_FOUR:
        return lanes - lanes % 4;
    case PATTERN_MULTIPLE_OF_THREE:
        return lanes - lanes % 3;
    default:
        return count <= lanes ? count : 0;
    }
}

/* An I32. */
static IrInst *count_lanes(Importer *im, IrInst *pattern, uint8_t scale)
{
    uint8_t counts[PATTERN_ALL + 1];
    for (int i = 0; i <= PATTERN_ALL; i++)
        counts[i] = (uint8_t)lanes_in_pattern(i, FULL_SIZE >> scale);
    if (pattern->op == IR_CONST && pattern->integer <= PATTERN_ALL)
        return build_integer(im, TY_I32, counts[pattern->integer]);
    check_range(im, pattern, (SimdRange){0, PATTERN_ALL});
    IrInst *inputs[] = {build_vector_constant(im, TY_V128, counts),
                        build_vector_constant(im, TY_V128, counts + FULL_SIZE), build_broadcast(im, LANES_U8, pattern)};
    IrInst *found = build_simd(im, IR_MACHINE, TY_V128, (SimdVariant){A64_V_TBL_2, SHAPE_FULL, 0}, inputs, NULL);
    return build_part(im, TY_U8, found, 0);
}

static IrInst *broadcast_count(Importer *im, uint8_t scale, IrInst *count)
{
    LaneType lane = lane_of_integers(1u << scale, true);
    return build_broadcast(im, lane, scale == LONG_SCALE ? build_extend(im, TY_I64, TY_U32, count) : count);
}

IrInst *expand_count(ArmCall *site)
{
    return build_extend(site->im, TY_I64, TY_U32,
                        count_lanes(site->im, site->arguments[0].value, site->method->number));
}

IrInst *expand_true_mask(ArmCall *site)
{
    Importer *im = site->im;
    uint8_t scale = scale_of(site->result_lane);
    IrInst *count = count_lanes(im, site->arguments[0].value, scale);
    if (count->op != IR_CONST) {
        IrInst *inputs[] = {build_integer(im, TY_I32, 0), count};
        return build_simd(im, IR_MACHINE, TY_V128, (SimdVariant){A64_Z_WHILELO, SHAPE_ONLY, scale}, inputs, NULL);
    }
    uint8_t image[FULL_SIZE] = {0};
    for (uint32_t i = 0; i < count->integer; i++)
        lane_write(image, 1u << scale, i, target_active_lane);
    return build_vector_constant(im, TY_V128, image);
}

IrInst *expand_false_mask(ArmCall *site)
{
    return build_vector_constant(site->im, TY_V128, ir_zero_vector);
}

IrInst *expand_while(ArmCall *site)
{
    IrInst *inputs[] = {site->arguments[0].value, site->arguments[1].value};
    SimdVariant variant = {site->row + (inputs[0]->type == TY_I64), SHAPE_ONLY, scale_of(site->result_lane)};
    return build_simd(site->im, IR_MACHINE, TY_V128, variant, inputs, NULL);
}

static IrInst *as_vector(Importer *im, const ArmArgument *argument)
{
    return argument->kind == IS_VECTOR ? argument->value : build_broadcast(im, argument->lane, argument->value);
}

/* A 32-bit counter saturates at its own limits, even where the result is wider. */
static IrInst *step_by(const ArmCall *site, IrInst *count)
{
    Importer *im = site->im;
    const ArmArgument *start = &site->arguments[0];
    uint8_t scale = scale_of(start->lane);
    IrInst *sum = build_full(im, site->row, scale, as_vector(im, start), broadcast_count(im, scale, count));
    if (scale == scale_of(site->result_lane))
        return sum;
    return build_extend(im, TY_I64, lane_is_unsigned(start->lane) ? TY_U32 : TY_I32, build_part(im, TY_I32, sum, 0));
}

IrInst *expand_step_by_count(ArmCall *site)
{
    IrInst *factor = site->arguments[1].value;
    check_range(site->im, factor, (SimdRange){1, MOST_FACTOR});
    IrInst *count = count_lanes(site->im, site->arguments[2].value, site->method->number);
    return step_by(site, build_binary(site->im, IR_MUL, TY_I32, count, factor));
}

IrInst *expand_step_by_active(ArmCall *site)
{
    const ArmArgument *mask = &site->arguments[1];
    SimdVariant variant = {A64_Z_CNTP, SHAPE_ONLY, scale_of(mask->lane)};
    return step_by(site,
                   build_simd(site->im, IR_MACHINE, TY_I32, variant, (IrInst *[]){mask->value, mask->value}, NULL));
}

IrInst *expand_addresses(ArmCall *site)
{
    IrInst *stride = build_integer(site->im, TY_I32, site->method->number);
    site->arguments[site->count++] = (ArmArgument){stride, LANES_U8, IS_NUMBER};
    return expand_regular(site);
}

/* The instruction would add a zero for each lane beyond the 128 bits, and so turn a sum of -0 into +0. */
IrInst *expand_float_sum(ArmCall *site)
{
    Importer *im = site->im;
    IrLanes lanes = {.lane = (uint8_t)site->result_lane, .vector = TY_V128};
    IrInst *sum = build_lanes(im, lanes, LANES_SUM, &site->arguments[0].value);
    return build_with_part(im, sum->type, expand_false_mask(site), 0, sum);
}

/* A lane beyond the vector is zero. */
IrInst *expand_far_lane(ArmCall *site)
{
    uint8_t scale = scale_of(site->result_lane);
    ArmArgument *index = &site->arguments[1];
    check_range(site->im, index->value, (SimdRange){0, (LONGEST_SELECTABLE >> scale) - 1});
    IrInst *inputs[] = {site->arguments[0].value, broadcast_count(site->im, scale, index->value)};
    return build_simd(site->im, IR_MACHINE, TY_V128, (SimdVariant){A64_Z_TBL, SHAPE_ONLY, scale}, inputs, NULL);
}

/* The instruction takes the second argument from the first lane of a vector. */
IrInst *expand_with_number(ArmCall *site)
{
    ArmArgument *argument = &site->arguments[1];
    *argument = (ArmArgument){as_vector(site->im, argument), argument->lane, IS_VECTOR};
    return expand_regular(site);
}

/* The register starts with every lane, so that a load is reported even if the method has not called SetFfr. */
static Place faults_place(Importer *im)
{
    return first_faults_place(im, simd_all_lanes(0));
}

void record_faults(Importer *im)
{
    IrInst *earlier = build_load(im, faults_place(im), TY_MASK);
    SimdVariant variant = {A64_Z_RDFFR, SHAPE_ONLY, 0};
    build_store(im, faults_place(im), TY_MASK, build_simd(im, IR_MACHINE_STORE, TY_MASK, variant, &earlier, NULL));
}

IrInst *expand_get_faults(ArmCall *site)
{
    Importer *im = site->im;
    uint8_t scale = scale_of(site->result_lane);
    IrInst *bytes = build_load(im, faults_place(im), TY_MASK);
    IrInst *inputs[] = {build_integer(im, TY_MASK, simd_all_lanes(scale)), bytes, bytes};
    IrInst *lanes = build_simd(im, IR_MACHINE, TY_MASK, (SimdVariant){A64_P_AND, SHAPE_ONLY, 0}, inputs, NULL);
    return build_image(im, lanes, scale);
}

IrInst *expand_set_faults(ArmCall *site)
{
    const ArmArgument *lanes = &site->arguments[0];
    build_store(site->im, faults_place(site->im), TY_MASK, build_mask(site->im, lanes->value, scale_of(lanes->lane)));
    return NULL;
}
