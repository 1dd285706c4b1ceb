/* Dead code: everything is dead until an effect needs it. A write to a local or to a new object is such an effect
 * only once something else needs that local or object. */
#include "jit/opt/optimizer.h"

typedef struct Waiting {
    struct Waiting *next;
    IrInst *write;
} Waiting;

typedef struct Marker {
    Optimizer *opt;
    bool *is_live;
    bool *is_local_live;
    Waiting **object_writes; /* by instruction id */
    Waiting **local_writes;
    IrInst **work;
    uint32_t work_count;
} Marker;

static void mark(Marker *marker, IrInst *inst)
{
    if (!marker->is_live[inst->id])
        marker->work[marker->work_count++] = inst;
    marker->is_live[inst->id] = true;
}

static bool is_optional_allocation(const IrInst *inst)
{
    if (inst->op != IR_NEW_ARRAY)
        return inst->op == IR_NEW_OBJECT && !(inst->table->flags & TABLE_HAS_FINALIZER);
    IrRange length = ir_range(inst->inputs[0]);
    return length.low >= 0 && length.high < LARGE_OBJECT_SIZE;
}

/* Whether it can go when its value is unused, leaving at most a null check. */
static bool is_optional(const IrInst *inst)
{
    switch (inst->op) {
    case IR_LOAD:
    case IR_TYPE_OF:
    case IR_LENGTH:
    case IR_RETYPE:
    case IR_ENSURE:
        return !(inst->flags & IR_VOLATILE);
    case IR_NEW_OBJECT:
    case IR_NEW_ARRAY:
        return is_optional_allocation(inst);
    case IR_CALL:
        return inst->call->is_pure;
    default:
        return ir_is_removable(inst);
    }
}

static Waiting **local_queue(const Marker *marker, const IrLocal *local)
{
    bool is_needed = local->flags & (LOCAL_PINNED | LOCAL_KEPT) || marker->is_local_live[local->id];
    return is_needed ? NULL : &marker->local_writes[local->id];
}

/* Where a write waits to be needed, or NULL if it is needed already. */
static Waiting **queue_of(const Marker *marker, const IrInst *inst)
{
    if (inst->flags & IR_VOLATILE)
        return NULL;
    if (inst->op == IR_STORE_LOCAL)
        return local_queue(marker, inst->local);
    if (inst->op != IR_STORE && inst->op != IR_BARRIER && inst->op != IR_COPY && inst->op != IR_ZERO)
        return NULL;
    const IrInst *base = ir_base(inst);
    if (base->op == IR_LOCAL_ADDRESS)
        return local_queue(marker, base->local);
    return is_optional_allocation(base) && !marker->is_live[base->id] ? &marker->object_writes[base->id] : NULL;
}

/* Of a dead access: its base, or for a COPY its source, since the destination cannot be null. */
static IrInst *faulting_input(const IrInst *inst)
{
    bool may_fault = inst->flags & IR_MAY_FAULT && inst->op != IR_STORE && inst->op != IR_ZERO;
    return may_fault ? inst->inputs[inst->input_count - 1] : NULL;
}

static void mark_effect(Marker *marker, IrInst *inst)
{
    if (!is_optional(inst)) {
        Waiting **queue = queue_of(marker, inst);
        if (!queue) {
            mark(marker, inst);
            return;
        }
        Waiting *waiting = ARENA_NEW(&marker->opt->scratch, Waiting);
        *waiting = (Waiting){*queue, inst};
        *queue = waiting;
    }
    if (faulting_input(inst))
        mark(marker, faulting_input(inst));
}

static void mark_writes(Marker *marker, const Waiting *waiting)
{
    for (; waiting; waiting = waiting->next)
        mark(marker, waiting->write);
}

static void mark_needs(Marker *marker, IrInst *inst)
{
    for (unsigned i = 0; i < inst->input_count; i++)
        mark(marker, inst->inputs[i]);
    switch (inst->op) {
    case IR_RESULT:
        mark(marker, inst->previous);
        break;
    case IR_NEW_OBJECT:
    case IR_NEW_ARRAY:
        mark_writes(marker, marker->object_writes[inst->id]);
        break;
    case IR_LOCAL_ADDRESS:
    case IR_LOAD_LOCAL:
    case IR_STORE_LOCAL:
        if (!marker->is_local_live[inst->local->id])
            mark_writes(marker, marker->local_writes[inst->local->id]);
        marker->is_local_live[inst->local->id] = true;
        break;
    default:
        break;
    }
}

/* An effect's needs are followed at once, while they are still in the processor's cache. */
static void mark_block(Marker *marker, IrBlock *block)
{
    IR_EACH_INST(block, inst) {
        mark_effect(marker, inst);
        while (marker->work_count > 0)
            mark_needs(marker, marker->work[--marker->work_count]);
    }
}

/* Returns false if the dead instruction made none. */
static bool leave_only_null_check(IrFunction *function, IrInst *inst)
{
    IrInst *checked = faulting_input(inst);
    if (checked)
        ir_rewrite(function, inst, IR_NULL_CHECK, checked, NULL)->type = TY_VOID;
    return checked != NULL;
}

/* What stays gets dense ids, so that the tables of later passes are small. */
static void sweep_instructions(const Marker *marker)
{
    IrFunction *function = marker->opt->function;
    function->inst_count = 0;
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            if (marker->is_live[inst->id] || leave_only_null_check(function, inst))
                inst->id = function->inst_count++;
            else
                ir_remove(inst);
        }
    }
}

static void sweep_locals(const Marker *marker)
{
    IrFunction *function = marker->opt->function;
    uint32_t count = 0;
    VECTOR_EACH(at, &function->locals) {
        IrLocal *local = *at;
        if (marker->is_local_live[local->id] || local->flags & LOCAL_KEPT) {
            local->id = count;
            function->locals.items[count++] = local;
        }
    }
    function->locals.count = count;
}

bool opt_remove_dead_code(Optimizer *opt)
{
    IrFunction *function = opt->function;
    opt_order_blocks(opt);
    Marker marker = {
        .opt = opt,
        .is_live = OPT_ARRAY(opt, bool, function->inst_count),
        .is_local_live = OPT_ARRAY(opt, bool, function->locals.count),
        .object_writes = OPT_ARRAY(opt, Waiting *, function->inst_count),
        .local_writes = OPT_ARRAY(opt, Waiting *, function->locals.count),
        .work = OPT_ARRAY(opt, IrInst *, function->inst_count),
    };
    IR_EACH_BLOCK(function, block)
        mark_block(&marker, block);
    sweep_instructions(&marker);
    sweep_locals(&marker);
    return true;
}
