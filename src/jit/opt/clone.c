/* Loop cloning. An index that is linear in the counter is in bounds on every trip if it is on the first and the last.
 * Guards test those two in 64 bits, where nothing wraps, and lead to a copy of the loop that lacks the checks. If one
 * fails the original runs, and throws where it should. */
#include "jit/opt/alias.h"
#include "jit/opt/versions.h"

enum { MAX_LOOP_SIZE = 100, BUDGET = 400, MAX_DEPTH = 4, MAX_FACTOR_BITS = 12 };

static bool is_small(const IrInst *value)
{
    return value && ir_is_constant(value) && ir_unsigned(value) < 1 << MAX_FACTOR_BITS;
}

static bool has_unit_step(const CountedLoop *counted)
{
    return ir_is_integer(counted->step, 1) || ir_is_integer(counted->step, -1);
}

/* One product at most, of bounded factors, so that 64 bits hold the exact value. */
static bool is_linear(const Optimizer *opt, const CountedLoop *counted, const IrInst *value, unsigned depth,
                      unsigned *products)
{
    const Loop *loop = counted->loop;
    if (value == counted->counter || opt_is_outside(opt, loop, value))
        return true;
    if (value->op == IR_PHI) {
        const IrInst *step = opt_step_of(opt, loop, value, counted->back_edge);
        return has_unit_step(counted) && step && (is_small(step) || ir_is_integer(step, -1));
    }
    if (depth == MAX_DEPTH || value->input_count != 2)
        return false;
    const IrInst *left = value->inputs[0];
    const IrInst *right = value->inputs[1];
    switch (value->op) {
    case IR_ADD:
    case IR_SUB:
        return is_linear(opt, counted, left, depth + 1, products) &&
               is_linear(opt, counted, right, depth + 1, products);
    case IR_SHL:
        return ++*products == 1 && is_small(right) && right->integer < MAX_FACTOR_BITS &&
               is_linear(opt, counted, left, depth + 1, products);
    case IR_MUL:
        if (is_small(right))
            return ++*products == 1 && is_linear(opt, counted, left, depth + 1, products);
        return ++*products == 1 && ((left == counted->counter && opt_is_outside(opt, loop, right)) ||
                                    (right == counted->counter && opt_is_outside(opt, loop, left)));
    default:
        return false;
    }
}

/* The successor that a branch takes when its first input is below its second, if the other is cold; else -1. */
static int passing_successor(const Optimizer *opt, const IrInst *branch)
{
    if (branch->op != IR_BRANCH || (branch->condition != IR_ULT && branch->condition != IR_UGE))
        return -1;
    int passing = branch->condition == IR_UGE;
    return opt_info(opt, branch->block->successors.items[!passing])->is_cold ? passing : -1;
}

/* A check that some trips skip may be out of bounds on those, as `a[i - 1]` is, and would always fail its guard. */
static bool can_guard(const Optimizer *opt, const CountedLoop *counted, const IrInst *check)
{
    if ((check->op != IR_BOUNDS_CHECK && passing_successor(opt, check) < 0) || check->inputs[0]->type != TY_I32 ||
        check == counted->latch->last)
        return false;
    const IrInst *length = check->inputs[1];
    const IrInst *fixed = length->op == IR_LENGTH && length->flags & IR_MAY_FAULT ? length->inputs[0] : length;
    unsigned products = 0;
    return (opt_is_outside(opt, counted->loop, length) || opt_is_outside(opt, counted->loop, fixed)) &&
           (check->inputs[0] == counted->counter || opt_dominates(opt, check->block, counted->latch)) &&
           is_linear(opt, counted, check->inputs[0], 0, &products);
}

static void find_checks(const Optimizer *opt, LoopVersion *version)
{
    const Loop *loop = version->counted.loop;
    VECTOR_EACH(block, &loop->blocks)
        IR_EACH_INST(*block, inst)
            if (version->settled_count < MAX_SETTLED && (*block)->frequency * 4 >= loop->header->frequency &&
                can_guard(opt, &version->counted, inst))
                version->settled[version->settled_count++] = (Settled){inst, inst->condition == IR_UGE};
}

static IrInst *emit(const Guards *guards, IrOp op, IrInst *left, IrInst *right)
{
    return ir_emit(guards->opt->function, guards->end, op, TY_I64, left, right);
}

static IrInst *emit_integer(const Guards *guards, int64_t integer)
{
    return ir_emit_integer(guards->opt->function, guards->end, TY_I64, integer);
}

/* The exact value of a linear I32 on the trip when the counter has moved by `distance`. */
static IrInst *evaluate(const Guards *guards, IrInst *value, IrInst *distance)
{
    const CountedLoop *counted = guards->counted;
    if (opt_is_outside(guards->opt, counted->loop, value))
        return opt_guard_wide(guards, value);
    if (value->op == IR_PHI) {
        if (value != counted->counter) {
            const IrInst *step = opt_step_of(guards->opt, counted->loop, value, counted->back_edge);
            distance = emit(guards, IR_MUL, distance, emit_integer(guards, step->integer * counted->step->integer));
        }
        return emit(guards, IR_ADD, opt_guard_wide(guards, value->inputs[counted->entry_edge]), distance);
    }
    IrInst *left = evaluate(guards, value->inputs[0], distance);
    if (value->op == IR_SHL)
        return emit(guards, IR_SHL, left, opt_guard_value(guards, value->inputs[1]));
    return emit(guards, value->op, left, evaluate(guards, value->inputs[1], distance));
}

/* Tests that the counter starts inside its limit and never wraps. Returns how far it moves, or a bound on that. */
static IrInst *guard_counter(Guards *guards)
{
    const CountedLoop *counted = guards->counted;
    int64_t sign = opt_counts_up(counted) ? 1 : -1;
    opt_guard_start(guards, 0);
    IrInst *step = opt_guard_wide(guards, counted->step);
    if (!ir_is_constant(counted->step))
        opt_guard(guards, step, IR_GT, emit_integer(guards, 0));
    bool is_strict = counted->stay == IR_LT || counted->stay == IR_GT;
    IrInst *last = emit(guards, IR_SUB, opt_guard_wide(guards, counted->limit), emit_integer(guards, is_strict * sign));
    IrInst *beyond = emit(guards, IR_ADD, last, step);
    opt_guard(guards, beyond, sign > 0 ? IR_LE : IR_GE, emit_integer(guards, sign > 0 ? INT32_MAX : INT32_MIN));
    IrInst *distance =
        emit(guards, IR_SUB, last, opt_guard_wide(guards, counted->counter->inputs[counted->entry_edge]));
    if (!ir_is_constant(counted->step) || has_unit_step(counted))
        return distance;
    IrInst *excess = emit(guards, IR_REM, distance, emit_integer(guards, sign * counted->step->integer));
    ir_expand_division(guards->opt->function, excess);
    return emit(guards, IR_SUB, distance, excess);
}

static IrInst *guard_length(Guards *guards, IrInst *length)
{
    bool is_ready = opt_is_outside(guards->opt, guards->counted->loop, length);
    length = is_ready ? opt_guard_value(guards, length) : opt_guard_read(guards, length);
    return ir_emit_extend(guards->opt->function, guards->end, TY_I64, TY_U32, length);
}

static void add_guards(Optimizer *opt, LoopVersion *version)
{
    Guards *guards = &version->guards;
    *guards = opt_open_guards(opt, &version->counted);
    IrInst *distance = guard_counter(guards);
    for (uint32_t i = 0; i < version->settled_count; i++) {
        const IrInst *check = version->settled[i].test;
        IrInst *length = guard_length(guards, check->inputs[1]);
        opt_guard(guards, evaluate(guards, check->inputs[0], emit_integer(guards, 0)), IR_ULT, length);
        opt_guard(guards, evaluate(guards, check->inputs[0], distance), IR_ULT, length);
    }
}

bool opt_clone_loops(Optimizer *opt)
{
    opt_prepare_loops(opt);
    VECTOR(LoopVersion) versions = {0};
    uint32_t budget = BUDGET;
    VECTOR_EACH(loop, &opt->loops) {
        LoopVersion version = {0};
        uint32_t size = opt_loop_size(*loop, MAX_LOOP_SIZE);
        if (size <= MIN(budget, MAX_LOOP_SIZE) && opt_is_long_loop(opt, *loop) &&
            opt_find_counter(opt, *loop, &version.counted))
            find_checks(opt, &version);
        if (version.settled_count > 0) {
            budget -= size;
            VECTOR_PUSH(&opt->scratch, &versions, version);
        }
    }
    if (versions.count == 0)
        return false;
    VECTOR_EACH(version, &versions)
        add_guards(opt, version);
    opt_make_versions(opt, versions.items, versions.count);
    return true;
}
