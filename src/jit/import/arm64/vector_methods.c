/* Expands the Arm methods that work on registers. */
#include "jit/import/arm64/methods.h"

#include <ctype.h>

enum { MAX_INPUTS = 4 };

void check_range(Importer *im, IrInst *value, SimdRange range)
{
    IrInst *distance = build_binary(im, IR_SUB, TY_I32, value, build_integer(im, TY_I32, range.least));
    build_check(im, IR_ULE, distance, build_integer(im, TY_I32, range.most - range.least), ERR_ARGUMENT_OUT_OF_RANGE);
}

IrInst *build_mask(Importer *im, IrInst *value, uint8_t scale)
{
    IrMachine machine = simd_machine((SimdVariant){A64_Z_TO_PREDICATE, SHAPE_ONLY, scale}, 0);
    return value->type == TY_MASK ? value : build_machine(im, IR_MACHINE, TY_MASK, machine, &value, 1);
}

IrInst *build_image(Importer *im, IrInst *mask, uint8_t scale)
{
    IrMachine machine = simd_machine((SimdVariant){A64_Z_FROM_PREDICATE, SHAPE_ONLY, scale}, 0);
    return build_machine(im, IR_MACHINE, TY_V128, machine, &mask, 1);
}

IrInst *build_simd(Importer *im, IrOp op, IrType type, SimdVariant variant, IrInst *const *inputs, IrInst *immediate)
{
    if (!simd_exists(variant)) {
        fail_invalid(im, "it calls a hardware intrinsic with lanes that its instruction does not have");
        return build_vector_constant(im, TY_V128, ir_zero_vector);
    }
    IrInst *all[MAX_INPUTS];
    uint32_t count = 0;
    for (const char *roles = simd_roles(variant); roles[count]; count++)
        all[count] = isupper(roles[count]) ? build_mask(im, inputs[count], variant.scale) : inputs[count];
    SimdRange range = simd_range(variant);
    int known = range.least;
    if (immediate && immediate->op == IR_CONST && immediate->integer >= range.least &&
        immediate->integer <= range.most) {
        known = (int)immediate->integer;
    } else if (immediate) {
        check_range(im, immediate, range);
        /* A pure operation may move up past the check, and must not jump beyond its copies then. */
        IrInst *most = build_integer(im, TY_I32, range.most);
        ASSERT(count < MAX_INPUTS);
        all[count++] = build_select(im, IR_ULE, immediate, most, immediate, most);
    }
    bool gives_mask = simd_form(variant.row)->result == RESULT_PREDICATE;
    IrInst *result = build_machine(im, op, gives_mask ? TY_MASK : type, simd_machine(variant, known), all, count);
    return gives_mask && type != TY_MASK ? build_image(im, result, variant.scale) : result;
}

IrInst *build_full(Importer *im, Arm64Simd row, uint8_t scale, IrInst *first, IrInst *second)
{
    return build_simd(im, IR_MACHINE, TY_V128, (SimdVariant){row, SHAPE_FULL, scale}, (IrInst *[]){first, second},
                      NULL);
}

IrInst *build_broadcast(Importer *im, LaneType lane, IrInst *number)
{
    return build_lanes(im, (IrLanes){.lane = (uint8_t)lane, .vector = TY_V128}, LANES_BROADCAST, &number);
}

static int last_lane(const IrInst *vector, unsigned scale)
{
    return (int)(ir_type_size(vector->type) >> scale) - 1;
}

static bool is_known_lane(const ArmArgument *vector, const IrInst *index)
{
    return index->op == IR_CONST && index->integer <= last_lane(vector->value, scale_of(vector->lane));
}

static IrInst *repeat_lane(Importer *im, IrInst *vector, uint8_t scale, IrInst *index)
{
    if (index && vector->type != TY_V128)
        check_range(im, index, (SimdRange){0, last_lane(vector, scale)});
    return build_simd(im, IR_MACHINE, TY_V128, (SimdVariant){A64_V_DUP, SHAPE_FULL, scale}, &vector, index);
}

IrInst *read_lane(Importer *im, const ArmArgument *vector, IrInst *index)
{
    IrType access = lane_access(vector->lane);
    if (is_known_lane(vector, index))
        return build_part(im, access, vector->value, (uint32_t)index->integer * ir_type_size(access));
    return build_part(im, access, repeat_lane(im, vector->value, scale_of(vector->lane), index), 0);
}

IrInst *write_lane(Importer *im, const ArmArgument *vector, IrInst *index, IrInst *number)
{
    IrType access = lane_access(vector->lane);
    if (is_known_lane(vector, index))
        return build_with_part(im, access, vector->value, (uint32_t)index->integer * ir_type_size(access), number);
    SimdVariant variant = {A64_V_INS, SHAPE_FULL, scale_of(vector->lane)};
    check_range(im, index, (SimdRange){0, last_lane(vector->value, variant.scale)});
    IrInst *inputs[] = {vector->value, build_broadcast(im, vector->lane, number)};
    return build_simd(im, IR_MACHINE, vector->value->type, variant, inputs, index);
}

static SimdShape choose_shape(const ArmCall *site)
{
    if (simd_has_shape(site->row, SHAPE_ONLY))
        return SHAPE_ONLY;
    if (site->modifiers & OF_SCALAR && simd_has_shape(site->row, SHAPE_SCALAR))
        return SHAPE_SCALAR;
    if (site->modifiers & (OF_LOWER | OF_UPPER))
        return site->modifiers & OF_UPPER ? SHAPE_FULL : SHAPE_SHORT;
    return shape_of_vector(site->arguments[0].value->type);
}

static uint8_t choose_scale(const ArmCall *site, uint32_t vector_count)
{
    uint8_t scale = scale_of(site->arguments[0].lane);
    if (simd_has_shape(site->row, SHAPE_ONLY))
        return scale;
    for (uint32_t i = 1; i < vector_count; i++)
        scale = MIN(scale, scale_of(site->arguments[i].lane));
    return MIN(scale, scale_of(site->result_lane));
}

/* A method has its addend first, and the instruction last. */
static IrInst *build_scalar_float(const ArmCall *site, IrInst *const *inputs, uint32_t count)
{
    IrMachine machine = {.row = site->method->scalar_float, .width = TY_F64};
    machine.detail = field_precision(lane_size(site->arguments[0].lane));
    IrInst *rotated[] = {inputs[1], inputs[2], inputs[0]};
    return build_machine(site->im, IR_MACHINE, site->result, machine, count == 3 ? rotated : inputs, count);
}

static IrType register_type(const ArmCall *site)
{
    bool is_lane = !site->result_count && simd_form(site->row)->result == RESULT_REGISTER && site->row != A64_Z_CNTP;
    return is_lane ? TY_V128 : site->result;
}

/* A selected lane is spread over a vector first. The instructions that select one themselves cannot name every
 * register. */
IrInst *expand_regular(ArmCall *site)
{
    IrInst *inputs[ARM_MAX_ARGUMENTS] = {0};
    uint32_t count = 0;
    for (; count < site->count && site->arguments[count].kind == IS_VECTOR; count++)
        inputs[count ^ site->method->swaps] = site->arguments[count].value;
    uint32_t next = count;
    if (site->modifiers & (BY_SELECTED | BY_FIRST)) {
        uint8_t group = scale_of(site->arguments[count - 1].lane) + site->method->number;
        IrInst *index = site->modifiers & BY_SELECTED ? site->arguments[next++].value : NULL;
        inputs[count - 1] = repeat_lane(site->im, inputs[count - 1], group, index);
    }
    if (site->modifiers & OF_SCALAR && site->method->scalar_float && lane_is_float(site->arguments[0].lane))
        return build_scalar_float(site, inputs, count);
    SimdVariant variant = {site->row, choose_shape(site), choose_scale(site, count)};
    IrInst *immediate = next < site->count ? site->arguments[next].value : NULL;
    return build_simd(site->im, IR_MACHINE, register_type(site), variant, inputs, immediate);
}

/* The plain shifts take any count, as the instructions that shift by a vector do. */
IrInst *expand_shift(ArmCall *site)
{
    Importer *im = site->im;
    IrInst *count = site->arguments[1].value;
    uint8_t scale = scale_of(site->result_lane);
    SimdRange range = simd_range((SimdVariant){site->row, SHAPE_FULL, scale});
    if (count->op == IR_CONST && count->integer >= range.least && count->integer <= range.most)
        return expand_regular(site);
    if (site->row != A64_V_SHL)
        count = build_unary(im, IR_NEG, TY_I32, count);
    return build_full(im, site->row == A64_V_SSHR ? A64_V_SSHL : A64_V_USHL, scale, site->arguments[0].value,
                      build_broadcast(im, LANES_U8, count));
}

IrInst *expand_duplicate(ArmCall *site)
{
    const ArmArgument *source = &site->arguments[0];
    if (source->kind == IS_VECTOR)
        return repeat_lane(site->im, source->value, scale_of(source->lane), site->arguments[1].value);
    IrLanes lanes = {.lane = (uint8_t)source->lane, .vector = (uint8_t)site->result};
    return build_lanes(site->im, lanes, LANES_BROADCAST, &source->value);
}

IrInst *expand_selected(ArmCall *site)
{
    return read_lane(site->im, &site->arguments[0], site->arguments[1].value);
}

/* What goes in is a number, the first lane of a vector, or a selected one. */
IrInst *expand_insert(ArmCall *site)
{
    Importer *im = site->im;
    const ArmArgument *source = &site->arguments[2];
    IrInst *number = source->value;
    if (source->kind == IS_VECTOR)
        number = read_lane(im, source, site->count > 3 ? site->arguments[3].value : build_integer(im, TY_I32, 0));
    return write_lane(im, &site->arguments[0], site->arguments[1].value, number);
}

/* The method's number is the scale of what changes places within each lane. */
IrInst *expand_reversal(ArmCall *site)
{
    static const uint16_t rows[SCALE_COUNT] = {SIMD_NONE, A64_V_REV16, A64_V_REV32, A64_V_REV64};
    const ArmArgument *source = &site->arguments[0];
    SimdVariant variant = {rows[scale_of(source->lane)], shape_of_vector(site->result), site->method->number};
    return build_simd(site->im, IR_MACHINE, site->result, variant, &source->value, NULL);
}

/* A table of more than two registers is looked up in two steps, since an operation has at most four inputs. */
IrInst *expand_lookup(ArmCall *site)
{
    Importer *im = site->im;
    bool extends = site->row == A64_V_TBX;
    IrInst *result = extends ? site->arguments[0].value : NULL;
    IrInst *indices = last_argument(site)->value;
    for (uint32_t first = extends; first < site->count - 1; first += 2) {
        bool is_pair = first + 2 < site->count;
        if (first > extends)
            indices = build_full(im, A64_V_SUB, 0, indices,
                                 build_broadcast(im, LANES_U8, build_integer(im, TY_I32, (int64_t)2 * FULL_SIZE)));
        IrInst *inputs[] = {result, site->arguments[first].value, is_pair ? site->arguments[first + 1].value : indices,
                            indices};
        SimdVariant variant = {(result ? A64_V_TBX : A64_V_TBL) + is_pair, shape_of_vector(site->result), 0};
        result = build_simd(im, IR_MACHINE, site->result, variant, inputs + !result, NULL);
    }
    return result;
}

IrInst *expand_integer(ArmCall *site)
{
    IrInst *input = site->arguments[0].value;
    IrMachine machine = {.row = site->row, .width = input->type, .detail = field_width(ir_type_size(input->type))};
    return build_machine(site->im, IR_MACHINE, site->result, machine, &input, 1);
}

IrInst *expand_high_product(ArmCall *site)
{
    IrOp op = lane_is_unsigned(site->result_lane) ? IR_MUL_HIGH_UN : IR_MUL_HIGH;
    return build_binary(site->im, op, TY_I64, site->arguments[0].value, site->arguments[1].value);
}

IrInst *expand_checksum(ArmCall *site)
{
    IrMachine machine = {.row = site->row + scale_of(site->arguments[1].lane), .width = TY_I32};
    IrInst *inputs[] = {site->arguments[0].value, site->arguments[1].value};
    return build_machine(site->im, IR_MACHINE, TY_I32, machine, inputs, COUNT_OF(inputs));
}

IrInst *expand_yield(ArmCall *site)
{
    return build_machine(site->im, IR_MACHINE_STORE, TY_VOID, (IrMachine){.row = A64_YIELD, .width = TY_I32}, NULL, 0);
}
