/* Whatever compares its first two inputs: COMPARE, SELECT, BRANCH and the checks. */
#include "jit/ir/fold_rules.h"

enum {
    LESS = ORDER_LESS_BELOW | ORDER_LESS_ABOVE,
    GREATER = ORDER_GREATER_BELOW | ORDER_GREATER_ABOVE,
    BELOW = ORDER_LESS_BELOW | ORDER_GREATER_BELOW,
    ABOVE = ORDER_LESS_ABOVE | ORDER_GREATER_ABOVE,
    ANY_FLOAT_ORDER = ORDER_EQUAL | ORDER_LESS_BELOW | ORDER_GREATER_ABOVE | ORDER_UNORDERED,
};

unsigned ir_condition_orders(IrCondition condition, IrType compared)
{
    static const uint8_t orders[] = {
        [IR_EQ] = ORDER_EQUAL,
        [IR_NE] = LESS | GREATER | ORDER_UNORDERED,
        [IR_LT] = LESS,
        [IR_GE] = GREATER | ORDER_EQUAL,
        [IR_LE] = LESS | ORDER_EQUAL,
        [IR_GT] = GREATER,
        [IR_ULT] = BELOW | ORDER_UNORDERED,
        [IR_UGE] = ABOVE | ORDER_EQUAL | ORDER_UNORDERED,
        [IR_ULE] = BELOW | ORDER_EQUAL | ORDER_UNORDERED,
        [IR_UGT] = ABOVE | ORDER_UNORDERED,
    };
    return orders[condition] & (ir_is_float(compared) ? ANY_FLOAT_ORDER : ORDER_EQUAL | LESS | GREATER);
}

int ir_decide(IrCondition condition, IrType compared, unsigned possible_orders)
{
    unsigned holding = ir_condition_orders(condition, compared) & possible_orders;
    if (holding == 0)
        return 0;
    return holding == possible_orders ? 1 : -1;
}

static unsigned float_orders(const IrInst *left, const IrInst *right)
{
    if (!ir_is_constant(left) || !ir_is_constant(right))
        return ANY_FLOAT_ORDER;
    if (left->real < right->real)
        return ORDER_LESS_BELOW;
    if (left->real > right->real)
        return ORDER_GREATER_ABOVE;
    return left->real == right->real ? ORDER_EQUAL : ORDER_UNORDERED;
}

static unsigned range_orders(IrRange a, IrRange b)
{
    unsigned orders = a.low <= b.high && b.low <= a.high ? ORDER_EQUAL : 0;
    bool same_sign = (a.high >= 0 && b.high >= 0) || (a.low < 0 && b.low < 0);
    if (same_sign && a.low < b.high)
        orders |= ORDER_LESS_BELOW;
    if (same_sign && a.high > b.low)
        orders |= ORDER_GREATER_ABOVE;
    if (a.low < 0 && b.high >= 0)
        orders |= ORDER_LESS_ABOVE;
    if (a.high >= 0 && b.low < 0)
        orders |= ORDER_GREATER_BELOW;
    return orders;
}

static unsigned possible_orders(const IrInst *left, const IrInst *right)
{
    if (ir_is_float(left->type))
        return float_orders(left, right);
    if (left == right)
        return ORDER_EQUAL;
    if (left->op == IR_POINTER && right->op == IR_POINTER)
        return left->integer == right->integer ? ORDER_EQUAL : LESS | GREATER;
    unsigned orders = range_orders(ir_range(left), ir_range(right));
    if (ir_is_integer(right, 0))
        orders &=
            (left->type != TY_I32 || left->op == IR_POINTER) && ir_is_non_null(left) ? ABOVE : ABOVE | ORDER_EQUAL;
    return orders;
}

static int decide(const IrInst *inst, IrCondition condition)
{
    return ir_decide(condition, inst->inputs[0]->type, possible_orders(inst->inputs[0], inst->inputs[1]));
}

/* Whether the I64 is what extending an I32 from `access`, I32 or U32, gives. */
static bool is_extended(const IrInst *value, IrType access)
{
    if (ir_is_constant(value))
        return value->type == TY_I64 && value->integer == ir_wrap(access, (uint64_t)value->integer);
    if (value->op != IR_EXTEND || value->inputs[0]->type != TY_I32 || ir_type_size(value->access) != 4)
        return false;
    return value->access == access || ir_range(value->inputs[0]).low >= 0;
}

/* Compares two extended values as the I32s that they were. Returns the condition that then applies. */
static IrCondition narrow(IrFunction *function, IrInst *inst, IrCondition condition)
{
    IrInst **inputs = inst->inputs;
    if (inputs[0]->type != TY_I64 || (inputs[0]->op != IR_EXTEND && inputs[1]->op != IR_EXTEND))
        return condition;
    if (!is_extended(inputs[0], TY_I32) || !is_extended(inputs[1], TY_I32)) {
        if (!is_extended(inputs[0], TY_U32) || !is_extended(inputs[1], TY_U32))
            return condition;
        if (condition >= IR_LT && condition < IR_ULT)
            condition += IR_ULT - IR_LT;
    }
    for (unsigned i = 0; i < 2; i++)
        inputs[i] = ir_is_constant(inputs[i]) ? ir_emit_integer(function, inst, TY_I32, inputs[i]->integer)
                                              : inputs[i]->inputs[0];
    return condition;
}

/* Replaces a test of a COMPARE's result by that comparison. */
static bool absorb_compare(IrInst *inst)
{
    IrInst *inner = inst->inputs[0];
    int64_t constant = inst->inputs[1]->integer;
    if (inner->op != IR_COMPARE || inst->condition > IR_NE || (constant != 0 && constant != 1))
        return false;
    IrType compared = inner->inputs[0]->type;
    if (ir_is_float(compared) && inst->op != IR_COMPARE && inst->op != IR_BRANCH)
        return false;
    bool is_same = (inst->condition == IR_EQ) == (constant == 1);
    inst->condition = is_same ? inner->condition : (uint8_t)ir_negate(inner->condition, compared);
    inst->inputs[0] = inner->inputs[0];
    inst->inputs[1] = inner->inputs[1];
    return true;
}

static void normalize(IrFunction *function, IrInst *inst)
{
    if (ir_is_known(inst->inputs[0]) && !ir_is_constant(inst->inputs[1]) &&
        inst->inputs[0]->op != inst->inputs[1]->op) {
        fold_exchange_inputs(inst);
        inst->condition = (uint8_t)ir_swap(inst->condition);
    }
    if (ir_is_float(inst->inputs[0]->type))
        return;
    inst->condition = (uint8_t)narrow(function, inst, inst->condition);
    if (!ir_is_constant(inst->inputs[1]))
        return;
    if (inst->inputs[1]->integer == 0 && (inst->condition == IR_UGT || inst->condition == IR_ULE))
        inst->condition = inst->condition == IR_UGT ? IR_NE : IR_EQ;
    absorb_compare(inst);
}

IrInst *fold_compare(IrFunction *function, IrInst *inst)
{
    normalize(function, inst);
    int outcome = decide(inst, inst->condition);
    if (outcome >= 0)
        return ir_rewrite_integer(inst, outcome);
    IrInst *left = inst->inputs[0];
    if (inst->condition == IR_NE && left->type == TY_I32 && ir_is_integer(inst->inputs[1], 0)) {
        IrRange range = ir_range(left);
        if (range.low == 0 && range.high == 1)
            return left;
    }
    return inst;
}

IrInst *fold_branch(IrFunction *function, IrInst *inst)
{
    normalize(function, inst);
    return inst;
}

IrInst *fold_select(IrFunction *function, IrInst *inst)
{
    normalize(function, inst);
    IrInst *chosen = inst->inputs[2];
    IrInst *other = inst->inputs[3];
    int outcome = chosen == other ? 1 : decide(inst, inst->condition);
    if (outcome >= 0)
        return outcome ? chosen : other;
    bool is_direct = ir_is_integer(chosen, 1) && ir_is_integer(other, 0);
    if (inst->type != TY_I32 || (!is_direct && !(ir_is_integer(chosen, 0) && ir_is_integer(other, 1))))
        return inst;
    IrCondition condition = is_direct ? inst->condition : ir_negate(inst->condition, inst->inputs[0]->type);
    ir_rewrite(function, inst, IR_COMPARE, inst->inputs[0], inst->inputs[1])->condition = (uint8_t)condition;
    return fold_compare(function, inst);
}

IrInst *fold_check(IrFunction *function, IrInst *inst)
{
    normalize(function, inst);
    return decide(inst, inst->condition) == 1 ? NULL : inst;
}

IrInst *fold_bounds_check(IrFunction *function, IrInst *inst)
{
    narrow(function, inst, IR_ULT);
    return decide(inst, IR_ULT) == 1 ? NULL : inst;
}

int ir_known_successor(const IrInst *branch, uint32_t successor_count)
{
    if (branch->op == IR_BRANCH) {
        int outcome = decide(branch, branch->condition);
        return outcome < 0 ? -1 : 1 - outcome;
    }
    if (branch->op != IR_SWITCH || !ir_is_constant(branch->inputs[0]))
        return -1;
    return (int)MIN((uint32_t)branch->inputs[0]->integer, successor_count - 1);
}
