#include "jit/opt/prover.h"

typedef __int128 Wide __attribute__((aligned(ARENA_ALIGNMENT)));

enum { BUDGET = 160, MAX_DEPTH = 14, MAX_FACTS = 64, MAX_PHI_INPUTS = 8, UP = 1, DOWN = -1 };

/* A place in a block, or the edge from its end to `successor`. */
typedef struct Point {
    const IrBlock *block;
    const IrBlock *successor;
    uint32_t position;
} Point;

/* `value + addend condition other`, listed under `value`. It holds from its point on, or else on that edge only. */
typedef struct Fact {
    struct Fact *next;
    const IrInst *other;
    IrCondition condition;
    int64_t addend; /* only with a signed order */
    Point point;
} Fact;

/* sign * value <= sign * limit + slack, at a point. So UP asks for an upper bound, and DOWN for a lower one. */
typedef struct Goal {
    const IrInst *value;
    const IrInst *limit;
    Wide slack;
    int sign;
    bool is_hypothesis; /* the value is a phi, and the goal is assumed for its earlier values */
    Point point;
} Goal;

struct Prover {
    Optimizer *opt;
    Fact **facts; /* by id */
    uint32_t *positions;
    int budget;
    unsigned depth;
    Goal open[MAX_DEPTH];
};

static bool prove(Prover *prover, Goal goal);

/* The most that sign * value can be. */
static Wide reach(const IrInst *value, int sign)
{
    IrRange range = value ? ir_range(value) : (IrRange){0, 0};
    return sign == UP ? range.high : -(Wide)range.low;
}

static Wide type_reach(IrType type, int sign)
{
    return ((Wide)1 << (ir_type_bits(type) - 1)) - (sign == UP);
}

/* The goal again, given that sign * goal->value <= sign * value + excess. */
static bool prove_through(Prover *prover, const Goal *goal, const IrInst *value, Wide excess)
{
    return prove(prover, (Goal){value, goal->limit, goal->slack - excess, goal->sign, false, goal->point});
}

static bool prove_reach(Prover *prover, const Goal *goal, const IrInst *value, int sign, Wide most)
{
    return prove(prover, (Goal){value, NULL, most, sign, false, goal->point});
}

static bool is_natural(Prover *prover, const Goal *goal, const IrInst *value)
{
    return prove_reach(prover, goal, value, DOWN, 0);
}

/* The goal, given that 0 <= goal->value <= top + excess whenever `top` is not negative. */
static bool prove_within(Prover *prover, const Goal *goal, const IrInst *top, Wide excess)
{
    bool is_bounded =
        goal->sign == UP ? prove_through(prover, goal, top, excess) : prove_through(prover, goal, NULL, 0);
    return is_bounded && is_natural(prover, goal, top);
}

static bool holds_at(const Prover *prover, const Fact *fact, Point point)
{
    if (fact->point.successor)
        return fact->point.block == point.block && fact->point.successor == point.successor;
    if (fact->point.block == point.block)
        return fact->point.position <= point.position;
    return opt_dominates(prover->opt, fact->point.block, point.block);
}

static bool prove_by_fact(Prover *prover, const Goal *goal, const Fact *fact)
{
    const IrInst *other = fact->other;
    switch (fact->condition) {
    case IR_EQ:
        return prove_through(prover, goal, other, 0);
    case IR_NE:
        return ir_is_constant(other) && reach(goal->value, goal->sign) == reach(other, goal->sign) &&
               prove_through(prover, goal, other, -1);
    case IR_LT:
    case IR_LE:
        return goal->sign == UP && prove_through(prover, goal, other, -(fact->condition == IR_LT) - (Wide)fact->addend);
    case IR_GT:
    case IR_GE:
        return goal->sign == DOWN &&
               prove_through(prover, goal, other, -(fact->condition == IR_GT) + (Wide)fact->addend);
    case IR_ULT:
    case IR_ULE:
        return prove_within(prover, goal, other, -(fact->condition == IR_ULT));
    default:
        return goal->sign == DOWN && reach(goal->value, DOWN) <= 0 &&
               prove_through(prover, goal, other, -(fact->condition == IR_UGT));
    }
}

static bool prove_by_facts(Prover *prover, const Goal *goal)
{
    const Fact *fact = prover->facts[goal->value->id];
    for (unsigned count = 0; fact && count < MAX_FACTS; fact = fact->next, count++)
        if (holds_at(prover, fact, goal->point) && prove_by_fact(prover, goal, fact))
            return true;
    return false;
}

/* For `start + direction * step`. Wrapping past the end that the goal faces only helps it. */
static bool prove_sum(Prover *prover, const Goal *goal, const IrInst *start, const IrInst *step, int direction)
{
    Wide toward = reach(step, goal->sign * direction);
    Wide away = reach(step, -goal->sign * direction);
    if (toward >= type_reach(step->type, UP))
        return false;
    return prove_through(prover, goal, start, toward) &&
           (away <= 0 || prove_reach(prover, goal, start, -goal->sign, type_reach(start->type, -goal->sign) - away));
}

static bool prove_difference(Prover *prover, const Goal *goal, const IrInst *left, const IrInst *right)
{
    if (goal->sign == UP)
        return prove_through(prover, goal, left, 0) && is_natural(prover, goal, right) &&
               prove_reach(prover, goal, left, DOWN, 1);
    return !goal->limit && prove(prover, (Goal){right, left, goal->slack, UP, false, goal->point}) &&
           is_natural(prover, goal, right);
}

/* The input of a conversion that keeps the number, or NULL. */
static const IrInst *unconverted(Prover *prover, const Goal *goal, const IrInst *value)
{
    if (value->op != IR_EXTEND && value->op != IR_TRUNCATE)
        return NULL;
    const IrInst *input = value->inputs[0];
    if (value->op == IR_TRUNCATE)
        return prove_reach(prover, goal, input, UP, INT32_MAX) && is_natural(prover, goal, input) ? input : NULL;
    if (input->type != TY_I32 || value->type != TY_I64)
        return NULL;
    return value->access == TY_I32 || (value->access == TY_U32 && is_natural(prover, goal, input)) ? input : NULL;
}

static bool prove_by_definition(Prover *prover, const Goal *goal)
{
    const IrInst *value = goal->value;
    const IrInst *left = value->input_count > 0 ? value->inputs[0] : NULL;
    const IrInst *right = value->input_count > 1 ? value->inputs[1] : NULL;
    switch (value->op) {
    case IR_ADD:
    case IR_ADD_OVF:
        return prove_sum(prover, goal, left, right, 1);
    case IR_SUB:
    case IR_SUB_OVF:
        return prove_sum(prover, goal, left, right, -1) || prove_difference(prover, goal, left, right);
    case IR_AND:
        return prove_within(prover, goal, right, 0) || prove_within(prover, goal, left, 0);
    case IR_REM_UN:
        return prove_within(prover, goal, right, -1);
    case IR_REM:
        return prove_within(prover, goal, right, -1) && (goal->sign == UP || is_natural(prover, goal, left));
    case IR_SHR:
    case IR_SHR_UN:
    case IR_DIV_UN:
        return prove_within(prover, goal, left, 0);
    case IR_DIV:
        return reach(right, DOWN) <= 0 && prove_within(prover, goal, left, 0);
    default: {
        const IrInst *input = unconverted(prover, goal, value);
        return input && prove_through(prover, goal, input, 0);
    }
    }
}

/* The limit must be one value for all the iterations that the induction spans. */
static bool prove_by_induction(Prover *prover, Goal *goal)
{
    const IrInst *phi = goal->value;
    const IrBlock *join = phi->block;
    const IrInst *limit = goal->limit;
    if (phi->input_count > MAX_PHI_INPUTS ||
        (limit && (limit->block == join || !opt_dominates(prover->opt, limit->block, join))))
        return false;
    goal->is_hypothesis = true;
    bool holds = true;
    for (unsigned i = 0; holds && i < phi->input_count; i++) {
        Point edge = {join->predecessors.items[i], join, UINT32_MAX};
        holds = prove(prover, (Goal){phi->inputs[i], limit, goal->slack, goal->sign, false, edge});
    }
    goal->is_hypothesis = false;
    return holds;
}

static bool prove_by_limit(Prover *prover, const Goal *goal)
{
    const IrInst *limit = goal->limit;
    Goal next = *goal;
    if ((next.limit = unconverted(prover, goal, limit)))
        return prove(prover, next);
    /* A sum with a positive step has not wrapped if it is not negative. */
    if (limit->op == IR_ADD && ir_is_constant(limit->inputs[1]) && limit->inputs[1]->integer > 0) {
        next.limit = limit->inputs[0];
        next.slack += goal->sign * (Wide)limit->inputs[1]->integer;
        if (is_natural(prover, goal, limit) && prove(prover, next))
            return true;
    }
    Wide most = reach(goal->value, goal->sign);
    return most < ARRAY_MAX_LENGTH && prove_reach(prover, goal, limit, -goal->sign, goal->slack - most);
}

static Goal without_constants(Goal goal)
{
    if (goal.limit && ir_is_constant(goal.limit)) {
        goal.slack += goal.sign * (Wide)goal.limit->integer;
        goal.limit = NULL;
    }
    if (goal.value && ir_is_constant(goal.value)) {
        goal.slack -= goal.sign * (Wide)goal.value->integer;
        goal.value = NULL;
    }
    return goal.value ? goal : (Goal){goal.limit, NULL, goal.slack, -goal.sign, false, goal.point};
}

static bool prove(Prover *prover, Goal goal)
{
    goal = without_constants(goal);
    if (goal.value == goal.limit)
        return goal.slack >= 0;
    if (reach(goal.value, goal.sign) + reach(goal.limit, -goal.sign) <= goal.slack)
        return true;
    bool may_induce = goal.value->op == IR_PHI;
    for (const Goal *open = prover->open; open != prover->open + prover->depth; open++) {
        if (open->value != goal.value || open->limit != goal.limit || open->sign != goal.sign)
            continue;
        if (open->is_hypothesis && open->slack <= goal.slack)
            return true;
        if (!open->is_hypothesis && open->point.block == goal.point.block)
            return false;
        may_induce &= !open->is_hypothesis;
    }
    if (prover->depth == MAX_DEPTH || --prover->budget < 0)
        return false;
    Goal *open = &prover->open[prover->depth++];
    *open = goal;
    bool holds = prove_by_facts(prover, open) || prove_by_definition(prover, open) ||
                 (may_induce && prove_by_induction(prover, open)) || (goal.limit && prove_by_limit(prover, open));
    prover->depth--;
    return holds;
}

bool prover_shows(Prover *prover, const IrInst *at, const IrInst *left, IrCondition condition, const IrInst *right)
{
    if (condition <= IR_NE)
        return false;
    bool is_reversed = condition == IR_GT || condition == IR_GE || condition == IR_UGT || condition == IR_UGE;
    if (is_reversed)
        condition = ir_swap(condition);
    Goal goal = {
        .value = is_reversed ? right : left,
        .limit = is_reversed ? left : right,
        .slack = -(condition == IR_LT || condition == IR_ULT),
        .sign = UP,
        .point = {at->block, NULL, prover->positions[at->id]},
    };
    prover->budget = BUDGET;
    return (condition < IR_ULT || is_natural(prover, &goal, goal.value)) && prove(prover, goal);
}

static void list_fact(Prover *prover, const IrInst *value, Fact fact)
{
    fact.next = prover->facts[value->id];
    prover->facts[value->id] = arena_copy(&prover->opt->scratch, &fact, sizeof fact);
}

/* What bounds a sum that cannot wrap, such as a length less one, bounds its first term too. */
static void add_fact(Prover *prover, const IrInst *value, IrCondition condition, const IrInst *other, Point point)
{
    if (ir_is_constant(value))
        return;
    list_fact(prover, value, (Fact){NULL, other, condition, 0, point});
    if (value->op != IR_ADD || !ir_is_constant(value->inputs[1]) || condition < IR_LT || condition > IR_GT)
        return;
    int sign = value->inputs[1]->integer > 0 ? UP : DOWN;
    if (reach(value->inputs[0], sign) + reach(value->inputs[1], sign) <= type_reach(value->type, sign))
        list_fact(prover, value->inputs[0], (Fact){NULL, other, condition, value->inputs[1]->integer, point});
}

static void add_comparison(Prover *prover, const IrInst *inst, IrCondition condition, Point point)
{
    const IrInst *left = inst->inputs[0];
    const IrInst *right = inst->inputs[1];
    if (left->type != right->type || (left->type != TY_I32 && left->type != TY_I64))
        return;
    add_fact(prover, left, condition, right, point);
    add_fact(prover, right, ir_swap(condition), left, point);
}

static void add_branch(Prover *prover, const IrBlock *block)
{
    const IrInst *branch = block->last;
    for (unsigned i = 0; i < 2 && block->successors.items[0] != block->successors.items[1]; i++) {
        const IrBlock *successor = block->successors.items[i];
        Point point = successor->predecessors.count == 1 ? (Point){successor, NULL, 0} : (Point){block, successor, 0};
        add_comparison(prover, branch, i == 0 ? branch->condition : ir_negate(branch->condition, TY_I32), point);
    }
}

static void add_allocation(Prover *prover, const IrInst *inst, Point point)
{
    const IrInst *length = inst->inputs[0];
    if (length->op == IR_EXTEND && length->inputs[0]->type == TY_I32 && ir_type_size(length->access) == 4)
        length = length->inputs[0];
    add_fact(prover, length, IR_GE, NULL, point);
}

Prover *prover_new(Optimizer *opt)
{
    Prover *prover = ARENA_NEW(&opt->scratch, Prover);
    prover->opt = opt;
    prover->facts = OPT_ARRAY(opt, Fact *, opt->function->inst_count);
    prover->positions = OPT_ARRAY(opt, uint32_t, opt->function->inst_count);
    IR_EACH_BLOCK(opt->function, block) {
        Point after = {block, NULL, 0};
        IR_EACH_INST(block, inst) {
            prover->positions[inst->id] = after.position++;
            if (inst->op == IR_BOUNDS_CHECK || inst->op == IR_CHECK)
                add_comparison(prover, inst, inst->op == IR_CHECK ? inst->condition : IR_ULT, after);
            else if (inst->op == IR_NEW_ARRAY)
                add_allocation(prover, inst, after);
            else if (inst->op == IR_BRANCH)
                add_branch(prover, block);
        }
    }
    return prover;
}
