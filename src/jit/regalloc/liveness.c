/* Lists each block's steps and their operands, and finds how far every live value is from its next use. */
#include "jit/regalloc/plan.h"

typedef struct LiveSet {
    VECTOR(Value *) touched; /* the members are those whose `next_use` is not NEVER */
    uint32_t counts[CLASS_COUNT];
} LiveSet;

static void add_operands(Plan *plan, const IrInst *inst)
{
    for (uint32_t i = 0; i < inst->input_count; i++) {
        const IrInst *input = inst->inputs[i];
        if (plan->folded[input->id])
            add_operands(plan, input);
        else
            VECTOR_PUSH(plan->arena, &plan->operands, (Operand){.value = &plan->values[input->id]});
    }
}

static void add_step(Plan *plan, BlockPlan *block, const IrInst *inst)
{
    Step *step = &block->steps[block->step_count++];
    step->value = &plan->values[inst->id];
    step->operands.first = plan->operands.count;
    if (inst->op == IR_PHI)
        block->phi_count++;
    else
        add_operands(plan, inst);
    step->operands.count = plan->operands.count - step->operands.first;
    if (inst->op == IR_CALL)
        block->call_count++;
    else
        block->destroyed |= target_destroyed(inst);
}

static void list_steps(Plan *plan, const IrBlock *block, uint32_t order)
{
    BlockPlan *planned = block_plan(plan, block);
    uint32_t count = 0;
    IR_EACH_INST(block, inst) {
        plan->values[inst->id] = (Value){.inst = inst, .next_use = NEVER, .reg = IN_SLOT, .hint = LOCATION_FOLDED};
        count += !plan->folded[inst->id];
    }
    planned->block = block;
    planned->order = order;
    planned->is_stale = true;
    planned->steps = ARENA_ARRAY(plan->arena, Step, count);
    IR_EACH_INST(block, inst) {
        if (!plan->folded[inst->id])
            add_step(plan, planned, inst);
    }
    for (uint32_t i = 1; i < block->predecessors.count; i++)
        block_plan(plan, block->predecessors.items[i])->edge_index = i;
    if (!(block->flags & BLOCK_COLD))
        plan->destroyed |= planned->destroyed;
}

static void note_use(Plan *plan, LiveSet *live, Value *value, int32_t time)
{
    if (value->next_use == NEVER) {
        VECTOR_PUSH(plan->arena, &live->touched, value);
        live->counts[register_class(value->inst->type)]++;
    }
    value->next_use = MIN(value->next_use, time);
}

static int32_t edge_distance(const IrBlock *from, const IrBlock *to)
{
    if (to->loop_depth < from->loop_depth || to->flags & ~from->flags & BLOCK_COLD)
        return EXIT_DISTANCE;
    return to->frequency * 4 < from->frequency ? UNLIKELY_DISTANCE : 0;
}

static int32_t distance_between(int32_t time, int32_t use)
{
    return (int32_t)MIN((int64_t)use - time, (int64_t)MAX_DISTANCE);
}

/* A phi's input is wanted when the phi is. */
static void add_live_out(Plan *plan, LiveSet *live, const BlockPlan *block, const BlockPlan *successor)
{
    int32_t edge = edge_distance(block->block, successor->block);
    VECTOR_EACH(entry, &successor->live_in)
        note_use(plan, live, entry->value, edge + entry->distance);
    for (const Step *phi = successor->steps; phi != successor->steps + successor->phi_count; phi++) {
        Value *input = phi_input(plan, phi, block);
        if (!plan->folded[input->inst->id])
            note_use(plan, live, input, edge + distance_between(successor->start_time, phi->first_use));
    }
}

static void pass_step(Plan *plan, LiveSet *live, Step *step)
{
    step->first_use = step->value->next_use;
    step->value->next_use = NEVER;
    if (step->first_use != NEVER)
        live->counts[register_class(step->value->inst->type)]--;
    SPAN_EACH(operand, &plan->operands, step->operands)
        operand->next_use = operand->value->next_use;
    SPAN_EACH(operand, &plan->operands, step->operands)
        note_use(plan, live, operand->value, step->time);
}

/* Returns whether more values are live on entry than before. */
static bool pass_block(Plan *plan, LiveSet *live, BlockPlan *block)
{
    int32_t time = 0;
    VECTOR_EACH(successor, &block->block->successors)
        add_live_out(plan, live, block, block_plan(plan, *successor));
    for (Step *step = block->steps + block->step_count; step-- != block->steps;) {
        for (unsigned class = 0; class < CLASS_COUNT; class ++)
            block->pressure[class] = MAX(block->pressure[class], live->counts[class]);
        time -= step->value->inst->op == IR_CALL ? CALL_DISTANCE : step->value->inst->op != IR_PHI;
        step->time = time;
        pass_step(plan, live, step);
    }
    block->start_time = time;

    uint32_t before = block->live_in.count;
    block->live_in.count = 0;
    VECTOR_EACH(at, &live->touched) {
        Value *value = *at;
        if (value->next_use != NEVER)
            VECTOR_PUSH(plan->arena, &block->live_in, (LiveValue){value, distance_between(time, value->next_use)});
        value->next_use = NEVER;
    }
    *live = (LiveSet){.touched = {live->touched.items, 0, live->touched.capacity}};
    return block->live_in.count != before;
}

/* Returns whether another is needed. A loop's blocks take every sweep, since their
 * distances improve even where their sets do not grow. */
static bool sweep(Plan *plan, LiveSet *live)
{
    const IrBlockList *blocks = &plan->gen->function->blocks;
    bool needs_another = false;
    for (uint32_t order = blocks->count; order-- > 0;) {
        BlockPlan *block = block_plan(plan, blocks->items[order]);
        if (!block->is_stale && block->block->loop_depth == 0)
            continue;
        block->is_stale = false;
        if (!pass_block(plan, live, block))
            continue;
        needs_another |= block->block->loop_depth > 0;
        VECTOR_EACH(at, &block->block->predecessors) {
            BlockPlan *predecessor = block_plan(plan, *at);
            predecessor->is_stale = true;
            needs_another |= predecessor->order >= order;
        }
    }
    return needs_another;
}

void liveness_compute(Plan *plan)
{
    const IrBlockList *blocks = &plan->gen->function->blocks;
    for (uint32_t i = 0; i < blocks->count; i++)
        list_steps(plan, blocks->items[i], i);
    /* The sets must settle. The distances only guide choices, so they need not. */
    LiveSet live = {0};
    while (sweep(plan, &live)) {
    }
}
