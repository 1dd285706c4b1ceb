/* Sums, extremes and bitwise totals of integers, for the vectorizer. Floats are left out: their sums depend on order.
 */
#include "jit/opt/translation.h"

enum { MAX_CHAIN = 6, NARROWEST_VECTOR = 16 };

static bool leads_to(const IrInst *value, const IrInst *phi, unsigned depth)
{
    if (value == phi)
        return true;
    for (unsigned i = 0;
         depth < MAX_CHAIN && value->block == phi->block && value->op != IR_PHI && i < value->input_count; i++)
        if (leads_to(value->inputs[i], phi, depth + 1))
            return true;
    return false;
}

static void settle(Translation *translation, Reduction *reduction, LaneOperation operation, LaneType lane)
{
    if (reduction->operation != LANE_OPERATION_COUNT)
        translation->has_failed |= reduction->operation != operation || reduction->lane != lane;
    reduction->operation = operation;
    reduction->lane = lane;
}

/* Neighbouring terms are added as they are widened, which twice the width has room for. */
static IrInst *translate_term(Translation *translation, const Reduction *reduction, IrInst *term)
{
    IrInst *vector = translate_value(translation, term);
    if (translation->lane_size == ir_type_size(reduction->phi->type))
        return vector;
    translation->has_failed |= reduction->operation != LANES_ADD;
    bool is_unsigned = lane_is_unsigned(translation_exact_lane(translation, term));
    for (uint32_t size = translation->lane_size; size < ir_type_size(reduction->phi->type); size *= 2) {
        LaneType lane = lane_of_integers(size, is_unsigned);
        IrInst *lower = translation_emit(translation, LANES_WIDEN_LOWER, lane, vector, NULL);
        IrInst *upper = translation_emit(translation, LANES_WIDEN_UPPER, lane, vector, NULL);
        vector = translation_emit(translation, LANES_ADD, lane_of_integers(2 * size, false), lower, upper);
    }
    return vector;
}

static IrInst *translate_chain(Translation *translation, Reduction *reduction, const IrInst *value);

/* One of the two inputs from `first` on continues the chain. If the other reaches the phi too, it fails to translate.
 */
static IrInst *translate_link(Translation *translation, Reduction *reduction, const IrInst *value, unsigned first)
{
    unsigned side = value->op != IR_SUB && !leads_to(value->inputs[first], reduction->phi, 0);
    IrInst *shares = translate_chain(translation, reduction, value->inputs[first + side]);
    IrInst *term = translate_term(translation, reduction, value->inputs[first + !side]);
    LaneOperation operation = value->op == IR_SUB ? LANES_SUBTRACT : reduction->operation;
    return translation_emit(translation, operation, reduction->lane, shares, term);
}

static IrInst *translate_chosen(Translation *translation, Reduction *reduction, const IrInst *select)
{
    LaneType lane = LANES_I32;
    if (translation->lane_size != ir_type_size(select->type))
        return translation_fail(translation);
    LaneOperation extreme = translation_extreme(translation, select, &lane);
    if (extreme != LANE_OPERATION_COUNT) {
        settle(translation, reduction, extreme, lane);
        return translate_link(translation, reduction, select, 2);
    }
    IrInst *chosen = translate_chain(translation, reduction, select->inputs[2]);
    return translate_choice(translation, select, chosen, translate_chain(translation, reduction, select->inputs[3]));
}

static const struct {
    IrOp op;
    LaneOperation operation;
} links[] = {{IR_ADD, LANES_ADD}, {IR_SUB, LANES_ADD}, {IR_AND, LANES_AND}, {IR_OR, LANES_OR}, {IR_XOR, LANES_XOR}};

static IrInst *translate_chain(Translation *translation, Reduction *reduction, const IrInst *value)
{
    if (value == reduction->phi)
        return reduction->shares;
    if (translation->has_failed || value->block != reduction->phi->block)
        return translation_fail(translation);
    if (value->op == IR_SELECT)
        return translate_chosen(translation, reduction, value);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (links[i].op == value->op) {
            settle(translation, reduction, links[i].operation, lane_of_integers(ir_type_size(value->type), false));
            return translate_link(translation, reduction, value, 0);
        }
    }
    return translation_fail(translation);
}

IrInst *translate_reduction(Translation *translation, Reduction *reduction)
{
    const IrInst *phi = reduction->phi;
    if ((phi->type != TY_I32 && phi->type != TY_I64) || ir_type_size(phi->type) < translation->lane_size)
        return translation_fail(translation);
    IrInst *shares = translate_chain(translation, reduction, phi->inputs[translation->counted->back_edge]);
    translation->has_failed |= reduction->operation == LANE_OPERATION_COUNT;
    return shares;
}

/* The start is gathered once more at the end, which only a sum or an exclusive or would notice. */
IrInst *reduction_first_shares(Translation *translation, const Reduction *reduction, IrInst *start)
{
    if (reduction->operation == LANES_ADD || reduction->operation == LANES_XOR)
        return ir_emit_integer(translation->opt->function, translation->before, translation->vector, 0);
    return translation_emit(translation, LANES_BROADCAST, reduction->lane, start, NULL);
}

static IrInst *emit_part(const Translation *translation, IrInst *vector, IrType type, uint32_t offset)
{
    IrInst *part = ir_emit(translation->opt->function, translation->before, IR_PART, type, vector, NULL);
    part->access = (uint8_t)type;
    part->offset = (int32_t)offset;
    return part;
}

static IrInst *gather(const Translation *translation, const Reduction *reduction, IrInst *left, IrInst *right)
{
    IrFunction *function = translation->opt->function;
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (links[i].operation == reduction->operation)
            return ir_emit(function, translation->before, links[i].op, left->type, left, right);
    IrInst *select = ir_emit(function, translation->before, IR_SELECT, left->type, left, right);
    IrCondition less = lane_is_unsigned(reduction->lane) ? IR_ULT : IR_LT;
    select->condition = (uint8_t)(reduction->operation == LANES_MIN ? less : ir_swap(less));
    ir_resize_inputs(function, select, 4);
    select->inputs[2] = left;
    select->inputs[3] = right;
    return select;
}

IrInst *reduction_total(Translation *translation, const Reduction *reduction, IrInst *shares, IrInst *start)
{
    Translation narrower = *translation;
    for (uint32_t size = ir_type_size(translation->vector) / 2; size >= NARROWEST_VECTOR; size /= 2) {
        narrower.vector = ir_vector_type(size);
        IrInst *lower = emit_part(translation, shares, narrower.vector, 0);
        IrInst *upper = emit_part(translation, shares, narrower.vector, size);
        shares = translation_emit(&narrower, reduction->operation, reduction->lane, lower, upper);
    }
    translation->has_failed |= narrower.has_failed;
    IrType type = reduction->phi->type;
    for (uint32_t offset = 0; offset < NARROWEST_VECTOR; offset += ir_type_size(type))
        start = gather(translation, reduction, start, emit_part(translation, shares, type, offset));
    return start;
}
