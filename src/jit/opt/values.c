#include "jit/opt/optimizer.h"

void opt_resolve_all(Optimizer *opt)
{
    if (!opt->has_replacements)
        return;
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            opt_resolve_inputs(inst);
    opt->has_replacements = false;
}

IrInst *opt_skip_fixed(IrInst *inst)
{
    while (ir_op_info[inst->op].effects & FX_FIXED)
        inst = inst->next;
    return inst;
}

/* Reading a header needs an object, and a byref that is computed too early may be outside its own. */
bool opt_can_speculate(const IrInst *inst)
{
    if (ir_is_known(inst))
        return true;
    return (ir_effects(inst) & ~FX_COMMUTES) == FX_PURE && inst->op != IR_TYPE_OF && inst->op != IR_LENGTH &&
           (inst->type != TY_BYREF || inst->op == IR_SELECT);
}

void opt_move_up(IrInst *inst, IrBlock *block)
{
    ir_remove(inst);
    ir_insert(block, block->last, inst);
    if (opt_can_speculate(inst))
        inst->flags &= ~(IR_NON_NULL | IR_NON_NEGATIVE);
}

uint32_t opt_block_size(const IrBlock *block, uint32_t limit)
{
    uint32_t size = 0;
    for (const IrInst *inst = block->first; inst && size <= limit; inst = inst->next) {
        unsigned effects = ir_op_info[inst->op].effects;
        if (effects & FX_SAFEPOINT)
            size += 4 + inst->input_count;
        else if (!opt_is_free(inst) && !(effects & FX_FIXED))
            size++;
    }
    return size;
}

bool opt_streams_vectors(const Optimizer *opt, const IrBlockList *blocks)
{
    bool loads_vectors = false;
    VECTOR_EACH(block, blocks) {
        IR_EACH_INST(*block, inst) {
            if (inst->op == IR_CALL && !opt_info(opt, *block)->is_cold)
                return false;
            loads_vectors |= inst->op == IR_LOAD && ir_is_vector(inst->type);
        }
    }
    return loads_vectors;
}

IrInst *opt_reinterpret(IrFunction *function, IrInst *before, IrInst *value, IrType type)
{
    if (value->type == type)
        return value;
    bool is_float = ir_is_float(type) || ir_is_float(value->type);
    if (is_float && (ir_is_traced(type) || ir_is_traced(value->type))) {
        value = ir_emit(function, before, type == TY_F64 ? IR_RETYPE : IR_BITCAST, TY_I64, value, NULL);
        is_float = type == TY_F64;
    }
    return ir_emit(function, before, is_float ? IR_BITCAST : IR_RETYPE, type, value, NULL);
}

IrInst *opt_load_local(IrFunction *function, IrInst *before, IrLocal *local, IrPiece piece)
{
    IrInst *load = ir_emit(function, before, IR_LOAD_LOCAL, ir_value_type(piece.type), NULL, NULL);
    load->local = local;
    load->access = (uint8_t)piece.type;
    load->offset = (int32_t)piece.offset;
    return load;
}

void opt_store_local(IrFunction *function, IrInst *before, IrLocal *local, uint32_t offset, IrInst *value)
{
    IrInst *store = ir_emit(function, before, IR_STORE_LOCAL, TY_VOID, value, NULL);
    store->local = local;
    store->access = value->type;
    store->offset = (int32_t)offset;
}
