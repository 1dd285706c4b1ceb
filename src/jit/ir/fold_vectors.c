/* Simplifies the parts of vectors, and operations on constant lanes. */
#include "jit/ir/fold_rules.h"
#include "jit/ir/lanes.h"

#include <string.h>

static bool read_constant(const IrInst *value, uint8_t bytes[IR_MAX_VECTOR_SIZE])
{
    if (value->op == IR_VECTOR_CONST)
        memcpy(bytes, value->bytes, IR_MAX_VECTOR_SIZE);
    else if (value->op == IR_CONST)
        lane_write(bytes, sizeof(uint64_t), 0, lane_bits_of(value));
    return value->op == IR_VECTOR_CONST || value->op == IR_CONST;
}

static int32_t end_of(const IrInst *part)
{
    return part->offset + (int32_t)ir_type_size(part->access);
}

/* The part is in `source`, at `offset`. */
static IrInst *take_from(IrFunction *function, IrInst *inst, IrInst *source, int32_t offset)
{
    if (source->type == inst->access)
        return source;
    if (ir_type_size(source->type) == ir_type_size(inst->access))
        return inst->access == inst->type ? fold_again(function, inst, IR_BITCAST, source, NULL) : inst;
    if (!ir_is_float_or_vector(source->type))
        return inst;
    inst->inputs[0] = source;
    inst->offset = offset;
    return fold_part(function, inst);
}

IrInst *fold_part(IrFunction *function, IrInst *inst)
{
    IrInst *vector = inst->inputs[0];
    uint8_t bytes[IR_MAX_VECTOR_SIZE] = {0};
    if (read_constant(vector, bytes))
        return lanes_rewrite_constant(function, inst, inst->access, bytes + inst->offset);
    if (vector->op == IR_PART)
        return take_from(function, inst, vector->inputs[0], vector->offset + inst->offset);
    if (vector->op == IR_WIDEN && end_of(inst) <= (int32_t)ir_type_size(vector->inputs[0]->type))
        return take_from(function, inst, vector->inputs[0], inst->offset);
    if (vector->op != IR_WITH_PART)
        return inst;
    if (end_of(inst) <= vector->offset || end_of(vector) <= inst->offset)
        return take_from(function, inst, vector->inputs[0], inst->offset);
    bool is_inside = inst->offset >= vector->offset && end_of(inst) <= end_of(vector);
    if (is_inside && vector->access == vector->inputs[1]->type)
        return take_from(function, inst, vector->inputs[1], inst->offset - vector->offset);
    return inst;
}

IrInst *fold_with_part(IrFunction *function, IrInst *inst)
{
    IrInst *vector = inst->inputs[0];
    IrInst *part = inst->inputs[1];
    uint8_t bytes[IR_MAX_VECTOR_SIZE] = {0};
    uint8_t replacement[IR_MAX_VECTOR_SIZE] = {0};
    if (read_constant(vector, bytes) && read_constant(part, replacement)) {
        memcpy(bytes + inst->offset, replacement, ir_type_size(inst->access));
        return lanes_rewrite_constant(function, inst, inst->type, bytes);
    }
    if (part->op == IR_PART && part->inputs[0] == vector && part->offset == inst->offset &&
        part->access == inst->access)
        return vector;
    /* What has been written to one half and is now written to the other needs no earlier value. */
    if (vector->op == IR_WITH_PART && vector->offset == 0 && end_of(vector) == inst->offset &&
        end_of(inst) == (int32_t)ir_type_size(inst->type) && ir_is_float_or_vector(vector->access) &&
        vector->access == inst->access)
        inst->inputs[0] = ir_emit(function, inst, IR_WIDEN, inst->type, vector->inputs[1], NULL);
    return inst;
}

IrInst *fold_widen(IrFunction *function, IrInst *inst)
{
    IrInst *input = inst->inputs[0];
    uint8_t bytes[IR_MAX_VECTOR_SIZE] = {0};
    if (read_constant(input, bytes))
        return lanes_rewrite_constant(function, inst, inst->type, bytes);
    bool was_narrowed = input->op == IR_PART && input->offset == 0 && input->inputs[0]->type == inst->type;
    return was_narrowed ? input->inputs[0] : inst;
}

IrInst *fold_lanes(IrFunction *function, IrInst *inst)
{
    uint8_t bytes[IR_MAX_VECTOR_SIZE];
    return lanes_evaluate(inst->lanes, inst->inputs, bytes) ? lanes_rewrite_constant(function, inst, inst->type, bytes)
                                                            : inst;
}
