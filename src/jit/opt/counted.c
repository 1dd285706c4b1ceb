#include "jit/opt/counted.h"

enum { MAX_STEP = 1024 };

static const float LEAST_TRIPS = 6;
static const float LEAST_WIDE_TRIPS = 4;
static const float LEAST_SHARE = 0.1F;
static const float GUARD_CHANCE = 0.998F;
static const float REMAINDER_CHANCE = 0.6F;

IrInst *opt_step_of(const Optimizer *opt, const Loop *loop, const IrInst *phi, uint32_t back_edge)
{
    if (phi->op != IR_PHI || phi->block != loop->header || (phi->type != TY_I32 && phi->type != TY_I64))
        return NULL;
    const IrInst *next = phi->inputs[back_edge];
    for (unsigned side = 0; next->op == IR_ADD && side < 2; side++)
        if (next->inputs[side] == phi && opt_is_outside(opt, loop, next->inputs[!side]))
            return next->inputs[!side];
    return NULL;
}

/* A counter that steps by one cannot miss its limit, so a test for that is a test for order. */
static bool settle_condition(CountedLoop *counted)
{
    int64_t step = ir_is_constant(counted->step) ? counted->step->integer : 2;
    if (counted->stay == IR_NE && (step == 1 || step == -1))
        counted->stay = step == 1 ? IR_LT : IR_GT;
    counted->is_unsigned = counted->stay == IR_ULT && step == 1;
    if (counted->is_unsigned)
        counted->stay = IR_LT;
    if (opt_counts_up(counted))
        return step > 0 && step <= MAX_STEP;
    return (counted->stay == IR_GT || counted->stay == IR_GE) && step < 0 && step >= -MAX_STEP;
}

bool opt_find_counter(const Optimizer *opt, const Loop *loop, CountedLoop *counted)
{
    IrBlock *header = loop->header;
    if (loop->has_inner_loop || header->predecessors.count != 2 || opt_info(opt, header)->is_cold)
        return false;
    uint32_t back_edge = header->predecessors.items[0] == header->dominator;
    IrBlock *latch = header->predecessors.items[back_edge];
    const IrInst *test = latch->last;
    bool stays_if_true = latch->successors.items[0] == header;
    if (test->op != IR_BRANCH || test->inputs[0]->type != TY_I32 ||
        opt_is_in_loop(opt, latch->successors.items[stays_if_true], loop))
        return false;
    IrCondition stay = stays_if_true ? test->condition : ir_negate(test->condition, TY_I32);
    IR_EACH_PHI(header, phi) {
        unsigned side = phi->inputs[back_edge] == test->inputs[1];
        IrInst *step = opt_step_of(opt, loop, phi, back_edge);
        if (!step || phi->inputs[back_edge] != test->inputs[side] || !opt_is_outside(opt, loop, test->inputs[!side]))
            continue;
        *counted = (CountedLoop){.loop = loop,
                                 .preheader = header->dominator,
                                 .latch = latch,
                                 .entry_edge = !back_edge,
                                 .back_edge = back_edge,
                                 .counter = phi,
                                 .step = step,
                                 .limit = test->inputs[!side],
                                 .stay = side ? ir_swap(stay) : stay};
        return settle_condition(counted);
    }
    return false;
}

uint32_t opt_loop_size(const Loop *loop, uint32_t limit)
{
    uint32_t size = 0;
    VECTOR_EACH(block, &loop->blocks)
        size += size <= limit ? opt_block_size(*block, limit) : 0;
    return size;
}

/* The loop that failed guards fall back on is seldom reached. */
bool opt_is_busy_loop(const Optimizer *opt, const Loop *loop)
{
    const IrBlock *preheader = loop->header->dominator;
    return loop->trip_count >= LEAST_TRIPS && !opt_info(opt, preheader)->is_cold &&
           preheader->frequency >= LEAST_SHARE * (preheader->dominator ? preheader->dominator->frequency : 0);
}

bool opt_is_long_loop(const Optimizer *opt, const Loop *loop)
{
    return !loop->has_call && opt_is_busy_loop(opt, loop);
}

Guards opt_open_guards(Optimizer *opt, const CountedLoop *counted)
{
    IrBlock *fallback = opt_split_block(opt, counted->preheader->last);
    return (Guards){opt, counted, opt_end_with_jump(opt, counted->preheader, fallback->last, fallback), fallback};
}

void opt_guard(Guards *guards, IrInst *left, IrCondition condition, IrInst *right)
{
    IrBlock *block = guards->end->block;
    IrBlock *passed = opt_split_block(guards->opt, guards->end);
    IrInst *test = opt_end_with_jump(guards->opt, block, guards->end, passed);
    opt_add_branch(guards->opt, test, left, condition, right, guards->fallback);
    block->probability = GUARD_CHANCE;
}

IrInst *opt_make_available(IrFunction *function, IrInst *before, IrInst *value)
{
    if (!opt_is_free(value))
        return value;
    IrInst *copy = ir_clone(function, value);
    ir_insert(before->block, before, copy);
    return copy;
}

IrInst *opt_guard_value(const Guards *guards, IrInst *value)
{
    return opt_make_available(guards->opt->function, guards->end, value);
}

IrInst *opt_guard_read(Guards *guards, const IrInst *read)
{
    IrFunction *function = guards->opt->function;
    IrInst *copy = ir_clone(function, read);
    IrInst *object = copy->inputs[0] = opt_guard_value(guards, read->inputs[0]);
    opt_guard(guards, object, IR_NE, ir_emit_integer(function, guards->end, object->type, 0));
    copy->flags &= ~IR_MAY_FAULT;
    ir_insert(guards->end->block, guards->end, copy);
    return copy;
}

IrInst *opt_guard_wide(const Guards *guards, IrInst *value)
{
    return ir_emit_extend(guards->opt->function, guards->end, TY_I64, TY_I32, opt_guard_value(guards, value));
}

static IrInst *start_of(const CountedLoop *counted)
{
    return counted->counter->inputs[counted->entry_edge];
}

static void guard_natural_start(Guards *guards)
{
    IrInst *zero = ir_emit_integer(guards->opt->function, guards->end, TY_I32, 0);
    opt_guard(guards, start_of(guards->counted), IR_GE, zero);
}

void opt_guard_start(Guards *guards, int64_t distance)
{
    const CountedLoop *counted = guards->counted;
    if (counted->is_unsigned)
        guard_natural_start(guards);
    IrInst *start = opt_guard_wide(guards, start_of(counted));
    IrInst *moved = ir_emit_with_integer(guards->opt->function, guards->end, IR_ADD, start, distance);
    opt_guard(guards, moved, counted->stay, opt_guard_wide(guards, counted->limit));
}

WideLoop opt_open_wide_loop(Optimizer *opt, const CountedLoop *counted, uint32_t width)
{
    WideLoop wide = {
        .guards = opt_open_guards(opt, counted), .width = width, .distance = counted->step->integer * width};
    opt_guard_start(&wide.guards, wide.distance);
    if (opt_counts_up(counted))
        guard_natural_start(&wide.guards);
    return wide;
}

IrInst *opt_add_wide_phi(const WideLoop *wide, IrInst *start)
{
    IrInst *phi = ir_new_inst(wide->guards.opt->function, IR_PHI, start->type, 2);
    phi->inputs[0] = start;
    ir_insert(wide->end->block, wide->end->block->first, phi);
    return phi;
}

void opt_resume_phi(const WideLoop *wide, IrInst *phi, IrInst *value)
{
    IrBlock *fallback = wide->guards.fallback;
    IrInst **start = &phi->inputs[wide->guards.counted->entry_edge];
    IrInst *merged = ir_new_inst(wide->guards.opt->function, IR_PHI, phi->type, fallback->predecessors.count);
    for (uint32_t i = 0; i < merged->input_count; i++)
        merged->inputs[i] = fallback->predecessors.items[i] == wide->after->block ? value : *start;
    ir_insert(fallback, fallback->first, merged);
    *start = merged;
}

/* Each trip starts with `counter + distance` inside the limit, so nothing here wraps. */
void opt_enter_wide_loop(WideLoop *wide)
{
    Guards *guards = &wide->guards;
    Optimizer *opt = guards->opt;
    const CountedLoop *counted = guards->counted;
    IrInst *limit = opt_guard_value(guards, counted->limit);
    limit = ir_emit_with_integer(opt->function, guards->end, IR_ADD, limit, -wide->distance);
    IrBlock *entry = guards->end->block;
    IrBlock *body = opt_new_block(opt, entry);
    IrBlock *after = opt_split_block(opt, guards->end);
    wide->after = guards->end;
    guards->end = opt_end_with_jump(opt, entry, wide->after, body);
    wide->end = opt_end_with_jump(opt, body, counted->latch->last, body);
    wide->counter = opt_add_wide_phi(wide, start_of(counted));
    wide->counter->flags = opt_counts_up(counted) ? IR_NON_NEGATIVE : 0;
    wide->next = ir_emit_with_integer(opt->function, wide->end, IR_ADD, wide->counter, wide->distance);
    wide->counter->inputs[1] = wide->next;
    opt_add_branch(opt, wide->end, wide->next, counted->stay, limit, after);
    body->probability = 1 - MIN((float)wide->width / counted->loop->trip_count, 1 / LEAST_WIDE_TRIPS);
    bool stays_if_true = counted->latch->successors.items[0] == counted->loop->header;
    counted->latch->probability = stays_if_true ? REMAINDER_CHANCE : 1 - REMAINDER_CHANCE;
    opt_resume_phi(wide, counted->counter, wide->next);
    /* The caller's instructions go before the counter's step, which can then reuse the counter's register. */
    wide->end = wide->next->inputs[1];
}
