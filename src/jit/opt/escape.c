/* Escape analysis. An object lives in a local until something needs it in the heap, and is made there only on the
 * paths that do. From such a point on, and after any join with such a path, the code uses the object in the heap.
 * No pointer to the local is ever taken for an object, so the collector, locks and hash codes never meet one. */
#include "jit/opt/objects.h"

enum { MAX_ROUNDS = 3, MAX_EXITS = 4, FRAME_BUDGET = 640 };

static const float MOST_ESCAPES = 0.55F; /* for one allocation */

/* The marks name the object for which they were last set. */
typedef struct BlockMarks {
    const TrackedObject *is_live;     /* at the block's start */
    const TrackedObject *has_escaped; /* likewise */
    const TrackedObject *has_exit;
    IrInst *exit;
} BlockMarks;

typedef struct Planner {
    Optimizer *opt;
    BlockMarks *marks;   /* by block id */
    uint32_t *positions; /* by instruction id */
    bool *is_holding;    /* by local id */
    IrBlockList live;    /* the allocation's block, then those that it is live into */
    IrBlockList work;
} Planner;

static bool seldom_escapes(const TrackedObject *object)
{
    VECTOR_EACH(use, &object->uses)
        if (use->kind == USE_ESCAPE &&
            opt_use_point(use)->block->frequency > MOST_ESCAPES * object->value->block->frequency &&
            (use->user->op != IR_PHI || opt_use_point(use)->op == IR_JUMP))
            return false;
    return true;
}

/* The allocation reuses the local. No handler may run while the holder still stands for the earlier object. */
static bool follows_at_once(const IrInst *allocation, const IrInst *store)
{
    const IrInst *inst = allocation->next;
    while (inst && inst != store && (inst->block->handler == NO_HANDLER || !(ir_effects(inst) & FX_THROWS)))
        inst = inst->next;
    return inst == store;
}

static void choose_holder(const Planner *planner, FramePlan *plan)
{
    VECTOR_EACH(use, &plan->object->uses) {
        if (use->kind != USE_HELD)
            continue;
        if (plan->holder || planner->is_holding[use->user->local->id] ||
            !follows_at_once(plan->object->value, use->user))
            use->kind = USE_ESCAPE;
        else
            plan->holder = use->user;
    }
}

static void mark_live(Planner *planner, const TrackedObject *object, IrBlock *block)
{
    if (block == object->value->block || planner->marks[block->id].is_live == object)
        return;
    planner->marks[block->id].is_live = object;
    VECTOR_PUSH(&planner->opt->scratch, &planner->live, block);
}

static void find_live_blocks(Planner *planner, const TrackedObject *object)
{
    planner->live.count = 0;
    VECTOR_PUSH(&planner->opt->scratch, &planner->live, object->value->block);
    VECTOR_EACH(use, &object->uses)
        mark_live(planner, object, opt_use_point(use)->block);
    for (uint32_t i = 1; i < planner->live.count; i++) {
        const IrBlock *block = planner->live.items[i];
        VECTOR_EACH(predecessor, &block->predecessors)
            mark_live(planner, object, *predecessor);
    }
}

/* An allocation must not come between a store and its barrier. */
static IrInst *before_unmarked_writes(IrInst *point)
{
    IrInst *inst = point->previous;
    for (; inst && inst->op != IR_BARRIER && !(ir_effects(inst) & FX_SAFEPOINT); inst = inst->previous)
        if (inst->op == IR_STORE && inst->access == TY_REF)
            point = inst;
    return point;
}

static void add_exit(Planner *planner, const TrackedObject *object, IrInst *point)
{
    BlockMarks *marks = &planner->marks[point->block->id];
    if (marks->has_exit != object || planner->positions[point->id] < planner->positions[marks->exit->id])
        marks->exit = before_unmarked_writes(point);
    marks->has_exit = object;
}

static void spread_escapes(Planner *planner, const TrackedObject *object)
{
    VECTOR_EACH(use, &object->uses) {
        if (use->kind != USE_ESCAPE)
            continue;
        add_exit(planner, object, opt_use_point(use));
        VECTOR_PUSH(&planner->opt->scratch, &planner->work, opt_use_point(use)->block);
    }
    while (planner->work.count > 0) {
        const IrBlock *block = VECTOR_POP(&planner->work);
        VECTOR_EACH(successor, &block->successors) {
            BlockMarks *marks = &planner->marks[(*successor)->id];
            if (marks->is_live == object && marks->has_escaped != object) {
                marks->has_escaped = object;
                VECTOR_PUSH(&planner->opt->scratch, &planner->work, *successor);
            }
        }
    }
}

/* No edge is critical, so a block that joins an escaped path has no other successor. Returns the exits' frequency. */
static float collect_exits(Planner *planner, FramePlan *plan)
{
    const TrackedObject *object = plan->object;
    float frequency = 0;
    VECTOR_EACH(at, &planner->live) {
        const IrBlock *block = *at;
        const BlockMarks *marks = &planner->marks[block->id];
        if (marks->has_escaped == object)
            continue;
        if (block->successors.count == 1 && planner->marks[block->successors.items[0]->id].has_escaped == object)
            add_exit(planner, object, block->last);
        if (marks->has_exit == object) {
            VECTOR_PUSH(&planner->opt->scratch, &plan->exits, marks->exit);
            frequency += block->frequency;
        }
    }
    return frequency;
}

static void place_uses(const Planner *planner, FramePlan *plan)
{
    const TrackedObject *object = plan->object;
    VECTOR_EACH(use, &object->uses) {
        const IrInst *point = opt_use_point(use);
        const BlockMarks *marks = &planner->marks[point->block->id];
        use->is_in_frame =
            marks->has_escaped != object &&
            (marks->has_exit != object || planner->positions[point->id] < planner->positions[marks->exit->id]);
        if (use->user == plan->holder && !use->is_in_frame)
            plan->holder = NULL;
    }
}

static bool make_plan(Planner *planner, FramePlan *plan, uint32_t *budget)
{
    const TrackedObject *object = plan->object;
    choose_holder(planner, plan);
    find_live_blocks(planner, object);
    spread_escapes(planner, object);
    if (collect_exits(planner, plan) > MOST_ESCAPES * object->value->block->frequency || plan->exits.count > MAX_EXITS)
        return false;
    place_uses(planner, plan);
    plan->shape = opt_shape_object(planner->opt, object);
    /* Without pieces it stays in memory, and there is no telling what to copy to the heap. */
    bool stays_in_memory = plan->shape->piece_count == 0;
    if (stays_in_memory && (plan->exits.count > 0 || plan->holder || plan->shape->size > *budget))
        return false;
    *budget -= stays_in_memory ? plan->shape->size : 0;
    if (plan->holder)
        planner->is_holding[plan->holder->local->id] = true;
    return true;
}

static Planner new_planner(Optimizer *opt)
{
    const IrFunction *function = opt->function;
    Planner planner = {
        .opt = opt,
        .marks = OPT_ARRAY(opt, BlockMarks, function->block_count),
        .positions = OPT_ARRAY(opt, uint32_t, function->inst_count),
        .is_holding = OPT_ARRAY(opt, bool, function->locals.count),
    };
    uint32_t position = 0;
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            planner.positions[inst->id] = position++;
    return planner;
}

/* Takes out the blocks that split critical edges and got no code, since they would hide the shape of loops. */
static void rejoin_edges(Optimizer *opt, uint32_t first_id)
{
    IR_EACH_BLOCK(opt->function, block) {
        if (block->id < first_id || block->first->op != IR_JUMP || block->predecessors.count != 1)
            continue;
        IrBlock *source = block->predecessors.items[0];
        IrBlock *target = block->successors.items[0];
        opt_retarget(source, block, target);
        target->predecessors.items[opt_predecessor_index(target, block)] = source;
        block->predecessors.count = block->successors.count = 0;
        opt->known = KNOWS_NOTHING;
    }
    opt_order_blocks(opt);
}

static bool move_once(Optimizer *opt, uint32_t *budget)
{
    ObjectSurvey survey = opt_survey_objects(opt);
    VECTOR(TrackedObject *) hopeful = {0};
    VECTOR_EACH(object, &survey.allocations)
        if (seldom_escapes(*object))
            VECTOR_PUSH(&opt->scratch, &hopeful, *object);
    if (hopeful.count == 0)
        return false;
    uint32_t block_count = opt->function->block_count;
    opt_split_critical_edges(opt);
    opt_analyze(opt);
    Planner planner = new_planner(opt);
    VECTOR(FramePlan) plans = {0};
    VECTOR_EACH(object, &hopeful) {
        FramePlan plan = {.object = *object};
        if (make_plan(&planner, &plan, budget))
            VECTOR_PUSH(&opt->scratch, &plans, plan);
    }
    VECTOR_EACH(plan, &plans)
        opt_move_to_frame(opt, plan);
    rejoin_edges(opt, block_count);
    if (plans.count == 0)
        return false;
    opt_fold(opt);
    opt_remove_dead_code(opt);
    opt_promote(opt);
    return true;
}

/* A closure is free only once the delegate that holds it is gone. */
bool opt_replace_objects(Optimizer *opt)
{
    uint32_t budget = FRAME_BUDGET;
    unsigned rounds = 0;
    while (rounds < MAX_ROUNDS && move_once(opt, &budget))
        rounds++;
    return rounds > 0;
}
