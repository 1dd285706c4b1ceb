#include "jit/ir/build.h"

#include <string.h>

static void set_inputs(IrInst *inst, IrInst *first, IrInst *second)
{
    if (first)
        inst->inputs[0] = first;
    if (second)
        inst->inputs[1] = second;
}

IrInst *ir_emit(IrFunction *function, IrInst *before, IrOp op, IrType type, IrInst *first, IrInst *second)
{
    IrInst *inst = ir_new_inst(function, op, type, (first != NULL) + (second != NULL));
    set_inputs(inst, first, second);
    inst->il_offset = before->il_offset;
    inst->inline_frame = before->inline_frame;
    ir_insert(before->block, before, inst);
    return inst;
}

IrInst *ir_emit_integer(IrFunction *function, IrInst *before, IrType type, int64_t integer)
{
    return ir_rewrite_integer(ir_emit(function, before, IR_CONST, type, NULL, NULL), integer);
}

IrInst *ir_emit_with_integer(IrFunction *function, IrInst *before, IrOp op, IrInst *first, int64_t second)
{
    bool is_shift = op == IR_SHL || op == IR_SHR || op == IR_SHR_UN || op == IR_ROTATE_LEFT;
    IrInst *constant = ir_emit_integer(function, before, is_shift ? TY_I32 : first->type, second);
    return ir_emit(function, before, op, first->type, first, constant);
}

IrInst *ir_emit_extend(IrFunction *function, IrInst *before, IrType type, IrType access, IrInst *value)
{
    IrInst *extend = ir_emit(function, before, IR_EXTEND, type, value, NULL);
    extend->access = (uint8_t)access;
    return extend;
}

IrInst *ir_clone(IrFunction *function, const IrInst *inst)
{
    IrInst *copy = ir_new_inst(function, inst->op, inst->type, inst->input_count);
    copy->access = inst->access;
    copy->scale = inst->scale;
    copy->flags = inst->flags;
    copy->offset = inst->offset;
    copy->il_offset = inst->il_offset;
    copy->inline_frame = inst->inline_frame;
    copy->integer = inst->op == IR_PHI ? 0 : inst->integer; /* the copy has no room to spare */
    for (uint32_t i = 0; i < inst->input_count; i++)
        copy->inputs[i] = inst->inputs[i];
    return copy;
}

void ir_resize_inputs(IrFunction *function, IrInst *inst, uint32_t count)
{
    if (count > inst->input_count) {
        IrInst **inputs = ARENA_ARRAY(function->arena, IrInst *, count);
        memcpy(inputs, inst->inputs, inst->input_count * sizeof(IrInst *));
        inst->inputs = inputs;
    }
    inst->input_count = (uint16_t)count;
}

/* Value numbering compares all of these fields, so none may be left over. */
static void reset(IrInst *inst, IrOp op)
{
    inst->op = (uint8_t)op;
    inst->access = 0;
    inst->scale = 0;
    inst->offset = 0;
    inst->integer = 0;
    inst->flags &= op == IR_CONST ? 0 : IR_NON_NULL | IR_NON_NEGATIVE;
}

IrInst *ir_rewrite(IrFunction *function, IrInst *inst, IrOp op, IrInst *first, IrInst *second)
{
    reset(inst, op);
    ir_resize_inputs(function, inst, (first != NULL) + (second != NULL));
    set_inputs(inst, first, second);
    return inst;
}

IrInst *ir_rewrite_integer(IrInst *inst, int64_t integer)
{
    reset(inst, IR_CONST);
    inst->input_count = 0;
    if (ir_is_vector(inst->type)) {
        inst->op = IR_VECTOR_CONST;
        inst->bytes = ir_zero_vector;
    } else {
        inst->integer = ir_wrap(inst->type, (uint64_t)integer);
    }
    return inst;
}

IrInst *ir_rewrite_real(IrInst *inst, double real)
{
    reset(inst, IR_CONST);
    inst->input_count = 0;
    inst->real = inst->type == TY_F32 ? (double)(float)real : real;
    return inst;
}
