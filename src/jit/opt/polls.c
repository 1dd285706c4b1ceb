/* Where threads stop. The importer's loop polls are dropped first, so that no pass has to preserve them, and new ones
 * are placed last: one in every cycle that is not known to be short. A call in the loop does not replace the poll,
 * because a callee that calls nothing has none of its own. */
#include "jit/opt/optimizer.h"

enum { MAX_UNPOLLED_TRIPS = 1024, MAX_UNGUARDED_FRAME = 1024 };

bool opt_drop_loop_polls(Optimizer *opt)
{
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_POLL && !(inst->flags & IR_AT_ENTRY))
                ir_remove(inst);
    return false;
}

static bool is_small(IrRange range)
{
    return range.low > INT32_MIN / 4 && range.high < INT32_MAX / 4;
}

/* Whether the only back edge is taken while a counter, stepped by a constant, has not reached a near bound. */
static bool is_short(const Optimizer *opt, const IrBlock *header, uint32_t back_edge)
{
    const Loop *loop = opt_info(opt, header)->loop;
    const IrBlock *latch = header->predecessors.items[back_edge];
    if (!loop || loop->header != header || loop->has_inner_loop || header->predecessors.count != 2)
        return false;
    const IrBlock *onward = header;
    if (latch->last->op == IR_JUMP && latch->predecessors.count == 1) {
        onward = latch;
        latch = latch->predecessors.items[0];
    }
    const IrInst *branch = latch->last;
    if (branch->op != IR_BRANCH || branch->inputs[0]->op != IR_ADD || ir_is_float(branch->inputs[0]->type))
        return false;
    const IrInst *next = branch->inputs[0];
    const IrInst *counter = next->inputs[0];
    if (counter->op != IR_PHI || counter->block != header || counter->inputs[back_edge] != next)
        return false;
    IrRange start = ir_range(counter->inputs[1 - back_edge]);
    IrRange step = ir_range(next->inputs[1]);
    IrRange bound = ir_range(branch->inputs[1]);
    if (!is_small(start) || !is_small(step) || !is_small(bound))
        return false;
    IrCondition stay = latch->successors.items[0] == onward ? branch->condition : ir_negate(branch->condition, TY_I32);
    if (stay == IR_LT || stay == IR_LE)
        return step.low > 0 && bound.high - start.low <= MAX_UNPOLLED_TRIPS * step.low;
    return (stay == IR_GT || stay == IR_GE) && step.high < 0 &&
           bound.low - start.high >= MAX_UNPOLLED_TRIPS * step.high;
}

static void add_poll(IrFunction *function, IrBlock *block)
{
    IrInst *first = opt_skip_fixed(block->first);
    if (first->op != IR_POLL)
        ir_emit(function, first, IR_POLL, TY_VOID, NULL, NULL);
}

static bool calls(const IrBlock *block)
{
    IR_EACH_INST(block, inst)
        if (inst->op == IR_TAIL_CALL || inst->op == IR_STACK_ALLOCATE || (inst->op == IR_CALL && !inst->call->is_pure))
            return true;
    return false;
}

static IrInst *find_entry_poll(const IrFunction *function)
{
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_POLL)
                return inst;
    return NULL;
}

/* A small frame that calls nothing cannot overflow the stack. If only throwing paths call, they check for it. */
static void sink_entry_poll(Optimizer *opt)
{
    IrFunction *function = opt->function;
    IrInst *poll = find_entry_poll(function);
    uint64_t frame_size = 0;
    VECTOR_EACH(local, &function->locals)
        frame_size += (*local)->shape->size;
    if (!poll || frame_size > MAX_UNGUARDED_FRAME)
        return;
    IrBlockList callers = {0};
    IR_EACH_BLOCK(function, block) {
        if (!calls(block))
            continue;
        if (!opt_info(opt, block)->is_cold)
            return;
        VECTOR_PUSH(&opt->scratch, &callers, block);
    }
    ir_remove(poll);
    VECTOR_EACH(block, &callers)
        add_poll(function, *block);
}

bool opt_place_polls(Optimizer *opt)
{
    opt_analyze(opt);
    opt_drop_loop_polls(opt);
    sink_entry_poll(opt);
    IR_EACH_BLOCK(opt->function, block)
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            if (!opt_is_forward(opt, block->predecessors.items[i], block) && !is_short(opt, block, i))
                add_poll(opt->function, block);
    return false;
}
