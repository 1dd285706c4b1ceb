/* A call whose results are returned as they are becomes a jump, if nothing in the frame has to outlive it. */
#include "jit/opt/locals.h"

static bool needs_frame(Optimizer *opt)
{
    const LocalUse *uses = opt_survey_locals(opt);
    for (uint32_t i = 0; i < opt->function->locals.count; i++)
        if (uses[i].is_exposed)
            return true;
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_STACK_ALLOCATE || inst->op == IR_FRAME)
                return true;
    return false;
}

/* Whether each value is a result of the call at the end of `block`, and is in its register already. */
static bool returns_results(const IrBlock *block, const IrInst *call, const IrInst *leave)
{
    uint32_t taken[] = {[PLACE_INTEGER] = 0, [PLACE_FLOAT] = 0};
    for (unsigned i = 0; i < leave->input_count; i++) {
        const IrInst *value = leave->inputs[i];
        if (value->op == IR_PHI && value->block == leave->block && leave->block != block)
            value = value->inputs[opt_predecessor_index(leave->block, block)];
        const IrInst *source = value;
        while (source->op == IR_RESULT)
            source = source->previous;
        IrPlace place = ir_is_float_or_vector(value->type) ? PLACE_FLOAT : PLACE_INTEGER;
        if (source != call || value->location.place != place || value->location.index != taken[place]++)
            return false;
    }
    return true;
}

static IrInst *call_in_tail_position(const IrBlock *block)
{
    IrInst *call = block->last->previous;
    while (call && call->op == IR_RESULT)
        call = call->previous;
    if (!call || call->op != IR_CALL || !call->call->may_be_tail || call->call->kind != CALL_MANAGED ||
        block->handler != NO_HANDLER)
        return NULL;
    const IrInst *leave = block->last->op == IR_JUMP ? opt_skip_fixed(block->successors.items[0]->first) : block->last;
    return leave->op == IR_RETURN && returns_results(block, call, leave) ? call : NULL;
}

bool opt_make_tail_calls(Optimizer *opt)
{
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block) {
        IrInst *call = call_in_tail_position(block);
        if (!call)
            continue;
        if (!changed && needs_frame(opt))
            return false;
        opt_drop_successors(opt, block, IR_UNREACHABLE);
        while (block->last != call)
            ir_remove(block->last);
        call->op = IR_TAIL_CALL;
        changed = true;
    }
    opt_order_blocks(opt);
    return changed;
}
