#include "jit/opt/translation.h"

IrInst *translation_fail(Translation *translation)
{
    translation->has_failed = true;
    return ir_emit_integer(translation->opt->function, translation->before, translation->vector, 0);
}

static IrInst *emit_lanes(Translation *translation, LaneOperation operation, LaneType lane, IrInst *const *inputs)
{
    IrLanes lanes = {(uint8_t)operation, (uint8_t)lane, (uint8_t)translation->vector};
    int cost = translation->has_failed ? -1 : lanes_cost(&translation->opt->scratch, lanes);
    if (cost < 0)
        return translation_fail(translation);
    IrInst *inst = lanes_new(translation->opt->function, lanes, inputs);
    inst->il_offset = translation->before->il_offset;
    inst->inline_frame = translation->before->inline_frame;
    ir_insert(translation->before->block, translation->before, inst);
    translation->cost += cost;
    return inst;
}

IrInst *translation_emit(Translation *translation, LaneOperation operation, LaneType lane, IrInst *first,
                         IrInst *second)
{
    return emit_lanes(translation, operation, lane, (IrInst *[LANES_MAX_INPUTS]){first, second});
}

static LaneType lane_of(const Translation *translation, IrType type)
{
    if (ir_is_float(type))
        return type == TY_F32 ? LANES_F32 : LANES_F64;
    return lane_of_integers(translation->lane_size, false);
}

static bool suits_lanes(const Translation *translation, IrType type)
{
    if (ir_is_float(type))
        return ir_type_size(type) == translation->lane_size;
    return (type == TY_I32 || type == TY_I64) && ir_type_size(type) >= translation->lane_size;
}

static bool fills_lanes(const Translation *translation, const IrInst *value)
{
    return ir_type_size(value->type) == translation->lane_size;
}

static bool fits_lanes(const Translation *translation, const IrInst *value, bool is_unsigned)
{
    IrRange range = ir_range(value);
    int64_t highest = INT64_MAX >> (64 - 8 * translation->lane_size);
    if (is_unsigned)
        return range.low >= 0 && range.high / 2 <= highest;
    return range.low >= ~highest && range.high <= highest;
}

LaneType translation_exact_lane(Translation *translation, const IrInst *value)
{
    bool is_signed = fits_lanes(translation, value, false);
    translation->has_failed |= !is_signed && !fits_lanes(translation, value, true);
    return lane_of_integers(translation->lane_size, !is_signed);
}

static IrInst *broadcast(Translation *translation, IrInst *value)
{
    if (value->type == TY_I64 && translation->lane_size < sizeof(int64_t))
        value = ir_emit(translation->opt->function, translation->before, IR_TRUNCATE, TY_I32, value, NULL);
    return translation_emit(translation, LANES_BROADCAST, lane_of(translation, value->type), value, NULL);
}

static IrInst *translate_invariant(Translation *translation, IrInst *value)
{
    Translation outside = *translation;
    outside.before = translation->before_loop;
    IrInst *vector = broadcast(&outside, opt_make_available(translation->opt->function, outside.before, value));
    translation->has_failed |= outside.has_failed;
    return vector;
}

static IrInst *translate_counter(Translation *translation)
{
    IrFunction *function = translation->opt->function;
    uint8_t bytes[IR_MAX_VECTOR_SIZE] = {0};
    for (uint32_t i = 0; i < ir_type_size(translation->vector) / translation->lane_size; i++)
        lane_write(bytes, translation->lane_size, i, i);
    IrInst *places = ir_emit(function, translation->before_loop, IR_VECTOR_CONST, translation->vector, NULL, NULL);
    places->bytes = ir_intern_vector(function, translation->vector, bytes);
    IrInst *first = broadcast(translation, translation->counter);
    return translation_emit(translation, LANES_ADD, lane_of(translation, TY_I32), first, places);
}

/* Sign extension keeps the unsigned order too, and zero extension makes the two orders one. */
static LaneType compared_lane(Translation *translation, const IrInst *comparison)
{
    const IrInst *left = comparison->inputs[0];
    const IrInst *right = comparison->inputs[1];
    bool are_signed = fits_lanes(translation, left, false) && fits_lanes(translation, right, false);
    bool are_unsigned = fits_lanes(translation, left, true) && fits_lanes(translation, right, true);
    translation->has_failed |= ir_is_float(left->type) || (!are_signed && !are_unsigned);
    return lane_of_integers(translation->lane_size, !are_signed || comparison->condition >= IR_ULT);
}

IrInst *translate_choice(Translation *translation, const IrInst *select, IrInst *chosen, IrInst *other)
{
    /* Each condition is one of these three, or the negation of one. */
    static const struct {
        LaneOperation operation;
        bool is_negated;
    } tests[] = {
        [IR_EQ] = {LANES_EQUAL, false},    [IR_NE] = {LANES_EQUAL, true},   [IR_LT] = {LANES_LESS, false},
        [IR_GE] = {LANES_LESS, true},      [IR_LE] = {LANES_GREATER, true}, [IR_GT] = {LANES_GREATER, false},
        [IR_ULT] = {LANES_LESS, false},    [IR_UGE] = {LANES_LESS, true},   [IR_ULE] = {LANES_GREATER, true},
        [IR_UGT] = {LANES_GREATER, false},
    };
    IrInst *left = translate_value(translation, select->inputs[0]);
    IrInst *right = translate_value(translation, select->inputs[1]);
    LaneType lane = compared_lane(translation, select);
    IrInst *mask = translation_emit(translation, tests[select->condition].operation, lane, left, right);
    bool is_negated = tests[select->condition].is_negated;
    return emit_lanes(translation, LANES_SELECT, lane,
                      (IrInst *[]){mask, is_negated ? other : chosen, is_negated ? chosen : other});
}

static bool are_same(const IrInst *a, const IrInst *b)
{
    return a == b || (ir_is_constant(a) && ir_is_constant(b) && a->type == b->type && a->integer == b->integer);
}

LaneOperation translation_extreme(Translation *translation, const IrInst *select, LaneType *lane)
{
    IrInst *const *inputs = select->inputs;
    bool takes_left = are_same(inputs[0], inputs[2]) && are_same(inputs[1], inputs[3]);
    bool takes_right = are_same(inputs[0], inputs[3]) && are_same(inputs[1], inputs[2]);
    if (select->condition <= IR_NE || (!takes_left && !takes_right))
        return LANE_OPERATION_COUNT;
    IrCondition condition = select->condition;
    bool is_less = condition == IR_LT || condition == IR_LE || condition == IR_ULT || condition == IR_ULE;
    *lane = compared_lane(translation, select);
    return is_less == takes_left ? LANES_MIN : LANES_MAX;
}

static IrInst *translate_select(Translation *translation, const IrInst *select)
{
    IrInst *chosen = translate_value(translation, select->inputs[2]);
    IrInst *other = translate_value(translation, select->inputs[3]);
    LaneType lane = LANES_I32;
    LaneOperation extreme = translation_extreme(translation, select, &lane);
    if (extreme != LANE_OPERATION_COUNT)
        return translation_emit(translation, extreme, lane, chosen, other);
    return translate_choice(translation, select, chosen, other);
}

static IrInst *translate_comparison(Translation *translation, const IrInst *comparison)
{
    IrFunction *function = translation->opt->function;
    Translation outside = *translation;
    outside.before = translation->before_loop;
    IrInst *one = broadcast(&outside, ir_emit_integer(function, outside.before, TY_I32, 1));
    IrInst *zero = ir_emit_integer(function, translation->before, translation->vector, 0);
    return translate_choice(translation, comparison, one, zero);
}

static IrInst *translate_shift(Translation *translation, const IrInst *shift)
{
    IrInst *value = shift->inputs[0];
    IrInst *count = shift->inputs[1];
    bool is_whole = fills_lanes(translation, value);
    if (!opt_is_outside(translation->opt, translation->counted->loop, count) ||
        (!is_whole && !(ir_is_constant(count) && ir_unsigned(count) < 8 * (uint64_t)translation->lane_size)))
        return translation_fail(translation);
    LaneType lane = lane_of_integers(translation->lane_size, shift->op == IR_SHR_UN);
    if (!is_whole && shift->op == IR_SHR)
        lane = translation_exact_lane(translation, value);
    if (!is_whole && shift->op == IR_SHR_UN && !fits_lanes(translation, value, true))
        return translation_fail(translation);
    IrInst *vector = translate_value(translation, value);
    return translation_emit(translation, shift->op == IR_SHL ? LANES_SHIFT_LEFT : LANES_SHIFT_RIGHT, lane, vector,
                            opt_make_available(translation->opt->function, translation->before, count));
}

/* Those that work on each lane as they do on a scalar, and on low bits as they do on all. */
static LaneOperation plain_operation(const IrInst *value)
{
    static const struct {
        IrOp op;
        LaneOperation operation;
    } operations[] = {
        {IR_ADD, LANES_ADD},   {IR_SUB, LANES_SUBTRACT}, {IR_MUL, LANES_MULTIPLY},     {IR_AND, LANES_AND},
        {IR_OR, LANES_OR},     {IR_XOR, LANES_XOR},      {IR_NOT, LANES_NOT},          {IR_NEG, LANES_NEGATE},
        {IR_SQRT, LANES_SQRT}, {IR_ABS, LANES_ABS},      {IR_FLOAT_DIV, LANES_DIVIDE},
    };
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (operations[i].op == value->op)
            return operations[i].operation;
    return LANE_OPERATION_COUNT;
}

static IrInst *translate_conversion(Translation *translation, const IrInst *value)
{
    IrInst *input = value->inputs[0];
    if (!fills_lanes(translation, value) || !fills_lanes(translation, input))
        return translation_fail(translation);
    return translation_emit(translation, value->op == IR_INT_TO_FLOAT ? LANES_TO_FLOAT : LANES_TO_SIGNED,
                            lane_of(translation, input->type), translate_value(translation, input), NULL);
}

static IrInst *translate_inst(Translation *translation, const IrInst *value)
{
    switch (value->op) {
    case IR_EXTEND:
        if (ir_type_size(value->access) < translation->lane_size)
            return translation_fail(translation);
        return translate_value(translation, value->inputs[0]);
    case IR_TRUNCATE:
    case IR_BITCAST:
        return translate_value(translation, value->inputs[0]);
    case IR_INT_TO_FLOAT:
    case IR_FLOAT_TO_INT:
        return translate_conversion(translation, value);
    case IR_SHL:
    case IR_SHR:
    case IR_SHR_UN:
        return translate_shift(translation, value);
    case IR_COMPARE:
        return translate_comparison(translation, value);
    case IR_SELECT:
        return translate_select(translation, value);
    default:
        break;
    }
    LaneOperation operation = plain_operation(value);
    if (operation == LANE_OPERATION_COUNT)
        return translation_fail(translation);
    IrInst *first = translate_value(translation, value->inputs[0]);
    IrInst *second = value->input_count > 1 ? translate_value(translation, value->inputs[1]) : NULL;
    return translation_emit(translation, operation, lane_of(translation, value->type), first, second);
}

IrInst *translate_value(Translation *translation, IrInst *value)
{
    if (translation->has_failed || !suits_lanes(translation, value->type))
        return translation_fail(translation);
    IrInst **vector = &translation->vectors[value->id];
    if (*vector)
        return *vector;
    if (opt_is_outside(translation->opt, translation->counted->loop, value))
        *vector = translate_invariant(translation, value);
    else
        *vector = value == translation->counted->counter ? translate_counter(translation)
                                                         : translate_inst(translation, value);
    return *vector;
}
