#include "jit/opt/facts.h"

Facts facts_new(Optimizer *opt)
{
    uint32_t count = opt->function->inst_count;
    return (Facts){scoped_table_new(opt), OPT_ARRAY(opt, ValueFacts, count), count};
}

static bool holds_in(const Facts *facts, const IrBlock *scope, const IrBlock *block)
{
    return scope && opt_dominates(facts->relations.opt, scope, block);
}

void facts_add_non_null(Facts *facts, const IrInst *value, const IrBlock *block)
{
    if (value->id < facts->value_count && !holds_in(facts, facts->values[value->id].non_null_in, block))
        facts->values[value->id].non_null_in = block;
}

static bool was_checked(const Facts *facts, const IrInst *value, const IrBlock *block)
{
    return value->id < facts->value_count && holds_in(facts, facts->values[value->id].non_null_in, block);
}

bool facts_is_non_null(const Facts *facts, const IrInst *value, const IrBlock *block)
{
    return ir_is_non_null(value) || was_checked(facts, value, block) ||
           (value->op == IR_ADDRESS && was_checked(facts, value->inputs[0], block));
}

IrInst *facts_substitute(const Facts *facts, IrInst *value, const IrBlock *block)
{
    bool is_known = value->id < facts->value_count && holds_in(facts, facts->values[value->id].constant_in, block);
    return is_known ? facts->values[value->id].constant : value;
}

/* A pair of values has one entry, whichever way round they are compared. */
static Key relation_key(const IrInst *inst, IrCondition *condition)
{
    uint32_t left = inst->inputs[0]->id;
    uint32_t right = inst->inputs[1]->id;
    if (left > right)
        *condition = ir_swap(*condition);
    return (Key){.inputs = {MIN(left, right), MAX(left, right)}};
}

static void learn(Facts *facts, const IrInst *inst, IrCondition condition, const IrBlock *block)
{
    const IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (condition == IR_NE && ir_type_size(left->type) == 8 && left->type != TY_F64 && ir_is_integer(right, 0))
        facts_add_non_null(facts, left, block);
    bool is_equal = condition == IR_EQ && !ir_is_float(left->type) && left->type == right->type;
    if (is_equal && ir_is_known(right) && !ir_is_known(left) && left->id < facts->value_count &&
        !holds_in(facts, facts->values[left->id].constant_in, block)) {
        facts->values[left->id].constant_in = block;
        facts->values[left->id].constant = right;
    }
    Key key = relation_key(inst, &condition);
    const ScopedEntry *known = scoped_table_find(&facts->relations, &key, block);
    unsigned orders = ir_condition_orders(condition, left->type) & (known ? known->orders : ~0u);
    scoped_table_add(&facts->relations, &key, block)->orders = orders;
}

void facts_enter(Facts *facts, const IrBlock *block)
{
    const IrBlock *source = block->dominator;
    if (block->predecessors.count != 1 || block->predecessors.items[0] != source || source->last->op != IR_BRANCH)
        return;
    const IrInst *branch = source->last;
    bool holds = source->successors.items[0] == block;
    learn(facts, branch, holds ? branch->condition : ir_negate(branch->condition, branch->inputs[0]->type), block);
}

static IrCondition condition_of(const IrInst *inst)
{
    return inst->op == IR_BOUNDS_CHECK ? IR_ULT : inst->condition;
}

void facts_pass(Facts *facts, const IrInst *inst)
{
    if (inst->op == IR_CHECK || inst->op == IR_BOUNDS_CHECK)
        learn(facts, inst, condition_of(inst), inst->block);
    else if (inst->op == IR_NULL_CHECK || inst->flags & IR_MAY_FAULT)
        for (unsigned i = ir_base_position(inst); i < inst->input_count; i++)
            facts_add_non_null(facts, inst->inputs[i], inst->block);
}

int facts_decide(const Facts *facts, const IrInst *inst)
{
    const IrInst *left = inst->inputs[0];
    IrCondition condition = condition_of(inst);
    if (condition <= IR_NE && !ir_is_float(left->type) && ir_is_integer(inst->inputs[1], 0) && left->type != TY_I32 &&
        facts_is_non_null(facts, left, inst->block))
        return condition == IR_NE;
    Key key = relation_key(inst, &condition);
    const ScopedEntry *known = scoped_table_find(&facts->relations, &key, inst->block);
    return known ? ir_decide(condition, left->type, known->orders) : -1;
}
