#include "jit/opt/history.h"

enum { MAX_STEPS = 96 };

static const Event beginning = {.write = {.footprint = FOOTPRINT_ALL}};

History opt_history_start(Optimizer *opt)
{
    History history = {opt, opt_survey_locals(opt), OPT_ARRAY(opt, const Event *, opt->function->block_count), NULL};
    opt_summarize_loops(opt, history.uses);
    return history;
}

static void add_event(History *history, IrInst *inst, const Access *write)
{
    Event *event = ARENA_NEW(&history->opt->scratch, Event);
    *event = (Event){history->now, inst, *write};
    history->now = event;
}

static uint64_t written_since(const Event *event, const Event *start)
{
    uint64_t footprint = 0;
    for (unsigned steps = 0; event != start; event = event->previous, steps++) {
        if (!event || steps == MAX_STEPS)
            return FOOTPRINT_ALL;
        footprint |= event->write.footprint;
    }
    return footprint;
}

void opt_history_enter(History *history, const IrBlock *block)
{
    const Optimizer *opt = history->opt;
    const Event *start = block->dominator ? history->at_end[block->dominator->id] : NULL;
    history->now = start ? start : &beginning;
    Access merged = {.footprint = start ? 0 : FOOTPRINT_ALL};
    VECTOR_EACH(predecessor, &block->predecessors) {
        if (opt_dominates(opt, block, *predecessor))
            merged.footprint |= opt_info(opt, block)->loop->written;
        else if (merged.footprint != FOOTPRINT_ALL)
            merged.footprint |= written_since(history->at_end[(*predecessor)->id], start);
    }
    if (merged.footprint)
        add_event(history, NULL, &merged);
}

void opt_history_record(History *history, IrInst *inst)
{
    Access write = opt_write_of(history->uses, inst);
    if (write.footprint || inst->op == IR_NEW_OBJECT || inst->op == IR_NEW_ARRAY)
        add_event(history, inst, &write);
}

void opt_history_leave(History *history, const IrBlock *block)
{
    history->at_end[block->id] = history->now;
}

const Event *opt_history_find(const History *history, const Access *read)
{
    const Event *event = history->now;
    for (unsigned steps = 0; steps < MAX_STEPS; event = event->previous, steps++) {
        bool is_birth = read->base && event->inst == read->base;
        if (is_birth || (event->write.footprint & read->footprint && opt_may_alias(&event->write, read)))
            break;
    }
    return event;
}

/* Not for an array, where an index may reach the length. */
static bool is_untouched_field(const IrInst *source, const Access *read)
{
    return source == read->base && source->op == IR_NEW_OBJECT && !read->index && read->offset >= OBJECT_DATA_OFFSET;
}

IrInst *opt_history_forward(const History *history, const Event *event, const Access *read, IrInst *load)
{
    IrFunction *function = history->opt->function;
    const IrInst *source = event->inst;
    const Access *write = &event->write;
    if (!source)
        return NULL;
    bool is_covered = opt_have_same_origin(write, read) && write->offset <= read->offset &&
                      read->offset + read->size <= write->offset + write->size;
    if (is_untouched_field(source, read) || (is_covered && source->op == IR_ZERO))
        return ir_emit_integer(function, load, load->type, 0);
    if (!is_covered || write->size != read->size || (source->op != IR_STORE && source->op != IR_STORE_LOCAL))
        return NULL;
    IrInst *value = source->inputs[0];
    if (load->access != load->type)
        return ir_emit_extend(function, load, TY_I32, load->access, value);
    /* The collector may have updated a pointer in memory, but not its copy as an integer, or the reverse. */
    if (value->type != load->type && (ir_is_traced(value->type) || ir_is_traced(load->type)))
        return load->type == TY_BYREF && opt_is_free(value) && value->type == TY_I64 ? value : NULL;
    return opt_reinterpret(function, load, value, load->type);
}
