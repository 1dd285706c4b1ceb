/* Last touches within a block, once nothing will move any more. */
#include "jit/opt/optimizer.h"

enum { MAX_DISTANCE = 8 };

static bool can_check(const IrInst *access, const IrInst *pointer)
{
    if (access->op == IR_TYPE_OF || access->op == IR_LENGTH)
        return access->inputs[0] == pointer;
    return (access->op == IR_LOAD || access->op == IR_STORE) && ir_base(access) == pointer && !ir_index(access) &&
           access->offset >= 0 && access->offset < NULL_GUARD_SIZE;
}

/* The access takes the position of the check, since that is where a stack trace must point. */
static void merge_null_check(IrInst *check)
{
    IrInst *access = check->next;
    for (unsigned distance = 0; distance < MAX_DISTANCE && opt_can_speculate(access); distance++)
        access = access->next;
    if (!can_check(access, check->inputs[0]))
        return;
    access->flags |= IR_MAY_FAULT;
    access->il_offset = check->il_offset;
    access->inline_frame = check->inline_frame;
    ir_remove(check);
}

bool opt_merge_null_checks(Optimizer *opt)
{
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_NULL_CHECK)
                merge_null_check(inst);
    return false;
}

static bool is_born_young(const IrInst *inst)
{
    return inst->op == IR_NEW_OBJECT && !(inst->table->flags & TABLE_HAS_FINALIZER) &&
           inst->table->base_size < LARGE_OBJECT_SIZE;
}

/* An object that is known to be old counts too, since the concurrent marker has to hear of it. */
static bool may_be_reference(const IrInst *value)
{
    return !ir_is_known(value) || (value->type == TY_REF && !ir_is_integer(value, 0));
}

static bool may_store_reference(const IrInst *inst)
{
    if (inst->op == IR_STORE)
        return ir_type_size(inst->access) == 8 && inst->access != TY_F64 && may_be_reference(inst->inputs[0]);
    return inst->op != IR_STORE_LOCAL && inst->op != IR_ZERO;
}

/* After a COPY, one barrier may stand for several slots on its card. So barriers are judged by the whole run of writes
 * before them, not by the store to their own address. */
static bool remove_barriers(IrBlock *block)
{
    const IrInst *young = NULL;
    bool is_needed = true;
    bool starts_run = true;
    bool changed = false;
    IR_EACH_INST(block, inst) {
        unsigned effects = ir_op_info[inst->op].effects;
        if (effects & FX_SAFEPOINT)
            young = is_born_young(inst) ? inst : NULL;
        if (effects & FX_WRITES && inst->op != IR_STORE_LOCAL) {
            is_needed = (is_needed && !starts_run) || may_store_reference(inst);
            starts_run = effects & FX_SAFEPOINT;
        } else if (inst->op == IR_BARRIER) {
            starts_run = true;
            if (!is_needed || inst->inputs[0] == young) {
                ir_remove(inst);
                changed = true;
            }
        }
    }
    return changed;
}

bool opt_remove_barriers(Optimizer *opt)
{
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block)
        changed |= remove_barriers(block);
    return changed;
}
