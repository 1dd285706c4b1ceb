/* After `temporary = source`, reads of the temporary in the same block go to the source while neither changes.
 * The first copy is then often dead. */
#include "jit/opt/alias.h"

enum { MAX_DISTANCE = 64 };

static bool is_start_of(const IrInst *address, const IrLocal *local)
{
    return address->op == IR_LOCAL_ADDRESS && address->local == local && address->offset == 0;
}

static bool forward_to(const LocalUse *uses, const IrInst *copy, const Access *source, IrInst *reader)
{
    const IrLocal *temporary = copy->inputs[0]->local;
    IrInst *address = copy->inputs[1];
    if (reader->op == IR_COPY && is_start_of(reader->inputs[1], temporary)) {
        Access destination = opt_block_at(uses, reader->inputs[0], reader->shape);
        if (opt_may_alias(&destination, source))
            return false;
        reader->inputs[1] = address;
        return true;
    }
    if (reader->op != IR_CALL || address->op != IR_LOCAL_ADDRESS || address->offset != 0)
        return false;
    bool changed = false;
    for (uint32_t i = 0; i < reader->call->argument_count; i++) {
        if (is_start_of(reader->inputs[i], temporary)) {
            reader->inputs[i] = address;
            changed = true;
        }
    }
    return changed;
}

static bool forward_copy(const LocalUse *uses, const IrInst *copy)
{
    const IrInst *address = copy->inputs[0];
    if (address->op != IR_LOCAL_ADDRESS || address->offset != 0 || copy->shape->size != address->local->shape->size)
        return false;
    Access temporary = opt_block_at(uses, copy->inputs[0], copy->shape);
    Access source = opt_block_at(uses, copy->inputs[1], copy->shape);
    /* Another thread may change the heap, so what was read from it once must not be read twice. */
    const LocalUse *use = &uses[address->local->id];
    if (use->is_exposed || (!source.local && use->read_count > 1))
        return false;
    bool changed = false;
    IrInst *inst = copy->next;
    for (unsigned distance = 0; inst && distance < MAX_DISTANCE; inst = inst->next, distance++) {
        changed |= forward_to(uses, copy, &source, inst);
        Access write = opt_write_of(uses, inst);
        if (opt_may_alias(&write, &source) || opt_may_alias(&write, &temporary))
            break;
    }
    return changed;
}

bool opt_forward_copies(Optimizer *opt)
{
    if (opt->function->locals.count == 0)
        return false;
    const LocalUse *uses = opt_survey_locals(opt);
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_COPY && !(inst->flags & IR_VOLATILE))
                changed |= forward_copy(uses, inst);
    return changed;
}
