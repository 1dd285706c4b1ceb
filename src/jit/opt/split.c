/* Moves of whole structs become moves of their pieces. The barriers that followed a COPY still follow its stores. */
#include "jit/opt/locals.h"

typedef struct Splitter {
    IrFunction *function;
    const bool *is_chosen;
    uint32_t count;
} Splitter;

static bool is_split(const Splitter *splitter, const IrInst *address)
{
    return address->op == IR_LOCAL_ADDRESS && address->local->id < splitter->count &&
           splitter->is_chosen[address->local->id];
}

/* Folding turns an access through a local's address into an access to the local. */
static IrInst *place_access(IrFunction *function, IrInst *access, IrPiece piece, uint16_t flags)
{
    access->access = (uint8_t)piece.type;
    access->offset = (int32_t)piece.offset;
    access->flags = flags;
    return ir_fold(function, access);
}

static void copy_pieces(IrFunction *function, IrInst *before, IrInst *to, IrInst *from, const IrShape *shape)
{
    IrInst *values[IR_MAX_PIECES];
    uint16_t may_fault = before->flags & IR_MAY_FAULT;
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrInst *load = ir_emit(function, before, IR_LOAD, ir_value_type(shape->pieces[i].type), from, NULL);
        values[i] = place_access(function, load, shape->pieces[i], i == 0 ? may_fault : 0);
    }
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrInst *store = ir_emit(function, before, IR_STORE, TY_VOID, values[i], to);
        place_access(function, store, shape->pieces[i], (i == 0 ? may_fault : 0) | (before->flags & IR_OFF_HEAP));
    }
}

static void zero_pieces(IrFunction *function, IrInst *zero)
{
    const IrInst *address = zero->inputs[0];
    const IrShape *shape = address->local->shape;
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrPiece piece = shape->pieces[i];
        if (piece.offset - (uint32_t)address->offset >= zero->shape->size)
            continue;
        IrInst *value = ir_emit_integer(function, zero, ir_value_type(piece.type), 0);
        IrInst *store = ir_emit(function, zero, IR_STORE_LOCAL, TY_VOID, value, NULL);
        store->local = address->local;
        store->access = (uint8_t)piece.type;
        store->offset = (int32_t)piece.offset;
    }
}

/* A call reads a struct from memory, so the pieces are gathered in a local that nothing else reads. */
static void gather_arguments(const Splitter *splitter, IrInst *call)
{
    for (uint32_t i = 0; i < call->call->argument_count; i++) {
        const IrShape *shape = call->call->arguments[i].shape;
        if (!shape || !is_split(splitter, call->inputs[i]))
            continue;
        IrInst *address = ir_emit(splitter->function, call, IR_LOCAL_ADDRESS, TY_I64, NULL, NULL);
        address->local = ir_new_local(splitter->function, shape, 0);
        copy_pieces(splitter->function, call, address, call->inputs[i], shape);
        call->inputs[i] = address;
    }
}

void opt_split_blocks(Optimizer *opt, const bool *is_chosen, uint32_t count)
{
    Splitter splitter = {opt->function, is_chosen, count};
    IR_EACH_BLOCK(opt->function, block) {
        IR_EACH_INST(block, inst) {
            IrInst **inputs = inst->inputs;
            if (inst->op == IR_CALL || inst->op == IR_TAIL_CALL) {
                gather_arguments(&splitter, inst);
            } else if (inst->op == IR_COPY && (is_split(&splitter, inputs[0]) || is_split(&splitter, inputs[1]))) {
                copy_pieces(opt->function, inst, inputs[0], inputs[1], inst->shape);
                ir_remove(inst);
            } else if (inst->op == IR_ZERO && is_split(&splitter, inputs[0])) {
                zero_pieces(opt->function, inst);
                ir_remove(inst);
            }
        }
    }
}
