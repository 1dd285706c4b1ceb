/* A loop that streams vectors runs as fast as the caches can supply them, and the load in its poll can slow that by a
 * fifth. So it tests some bits of a counter that it has anyway, and polls only on the trips where they are all zero. */
#include "base/options.h"
#include "jit/opt/optimizer.h"

#include <stdlib.h>

/* A step moves the tested bits on by at most one, and two steps by at least one. So no more than twice PERIOD trips
 * pass without a poll. */
enum { PERIOD = 512, MAX_STEP = 1 << 16, MAX_ADDITIONS = 8 };

typedef struct Pacing {
    IrInst *poll;
    IrInst *counter;
    int64_t unit; /* the lowest of the tested bits */
    bool may_start_at_zero;
} Pacing;

/* What a trip adds to the phi, or 0 if that is not a constant. */
static int64_t step_of(const IrInst *phi, uint32_t back_edge)
{
    int64_t step = 0;
    const IrInst *value = phi->inputs[back_edge];
    for (unsigned count = 0; value != phi; count++, value = value->inputs[0]) {
        bool adds = value->op == IR_ADD && !ir_is_float(value->type) && ir_is_constant(value->inputs[1]);
        if (count == MAX_ADDITIONS || !(adds || (value->op == IR_ADDRESS && !ir_index(value))))
            return 0;
        int64_t addend = adds ? value->inputs[1]->integer : value->offset;
        if (addend > MAX_STEP || addend < -MAX_STEP)
            return 0;
        step += addend;
    }
    return step;
}

static bool find_pacing(const Optimizer *opt, const Loop *loop, Pacing *pacing)
{
    IrBlock *header = loop->header;
    IrInst *poll = opt_skip_fixed(header->first);
    if (poll->op != IR_POLL || loop->has_inner_loop || header->predecessors.count != 2 ||
        !opt_streams_vectors(opt, &loop->blocks))
        return false;
    uint32_t back_edge = opt_is_forward(opt, header->predecessors.items[0], header);
    IR_EACH_PHI(header, phi) {
        uint64_t step = (uint64_t)llabs(step_of(phi, back_edge));
        if (step == 0)
            continue;
        int64_t unit = INT64_C(1) << (63 - __builtin_clzll(2 * step - 1));
        *pacing = (Pacing){poll, phi, unit, ir_is_constant(phi->inputs[!back_edge])};
        return true;
    }
    return false;
}

/* A counter that starts at zero is tested as it will be a trip later, which spares a short loop its poll. */
static IrInst *emit_tested_bits(IrFunction *function, IrInst *before, const Pacing *pacing)
{
    IrInst *count = pacing->counter;
    if (ir_is_traced(count->type))
        count = ir_emit(function, before, IR_RETYPE, TY_I64, count, NULL);
    if (pacing->may_start_at_zero)
        count = ir_emit_with_integer(function, before, IR_ADD, count, pacing->unit);
    return ir_emit_with_integer(function, before, IR_AND, count, (PERIOD - 1) * pacing->unit);
}

static void pace(Optimizer *opt, const Pacing *pacing)
{
    IrInst *poll = pacing->poll;
    IrBlock *header = poll->block;
    IrBlock *body = opt_split_block(opt, poll->next);
    IrBlock *aside = opt_split_block(opt, poll);
    aside->flags |= BLOCK_COLD;
    opt_end_with_jump(opt, aside, poll, body);
    IrInst *test = opt_end_with_jump(opt, header, poll, body);
    IrInst *bits = emit_tested_bits(opt->function, test, pacing);
    opt_add_branch(opt, test, bits, IR_NE, ir_emit_integer(opt->function, test, bits->type, 0), aside);
}

/* Stress finds a hole only where a thread stops, so there every trip goes on polling. */
bool opt_pace_polls(Optimizer *opt)
{
    if (options.gc_stress)
        return false;
    opt_analyze(opt);
    VECTOR(Pacing) chosen = {0};
    VECTOR_EACH(loop, &opt->loops) {
        Pacing pacing;
        if (find_pacing(opt, *loop, &pacing))
            VECTOR_PUSH(&opt->scratch, &chosen, pacing);
    }
    VECTOR_EACH(pacing, &chosen)
        pace(opt, pacing);
    return chosen.count > 0;
}
