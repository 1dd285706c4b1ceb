#include "jit/import/vectors.h"

#include "jit/ir/build.h"
#include "jit/ir/lanes.h"

IrInst *vector_argument(Importer *im, const Call *call, uint32_t index)
{
    Value value = value_as(im, call->arguments[index], call_argument_type(call, index));
    return value.kind == VALUE_PIECES ? value.pieces[0] : build_integer(im, TY_I32, 0);
}

Value vector_value(Importer *im, IrInst *vector, Type *type)
{
    return (Value){.kind = VALUE_PIECES, .type = type, .pieces = arena_copy(im->arena, &vector, sizeof(IrInst *))};
}

bool give_vector(Importer *im, const Call *call, IrInst *vector)
{
    return give(im, vector_value(im, vector, call->signature->return_type));
}

IrInst *build_machine(Importer *im, IrOp op, IrType type, IrMachine machine, IrInst *const *inputs, uint32_t count)
{
    IrInst *inst = build_new(im, op, type, count);
    inst->machine = machine;
    for (uint32_t i = 0; i < count; i++)
        inst->inputs[i] = inputs[i];
    return build_append(im, inst);
}

IrInst *build_vector_constant(Importer *im, IrType type, const void *bytes)
{
    if (type == TY_F64)
        return build_unary(im, IR_BITCAST, type, build_integer(im, TY_I64, (int64_t)lane_read(bytes, 8, 0)));
    IrInst *inst = build_leaf(im, IR_VECTOR_CONST, type);
    inst->bytes = ir_intern_vector(im->function, type, bytes);
    return inst;
}

static IrInst *new_part(Importer *im, IrOp op, IrType access, IrInst *vector, uint32_t offset)
{
    IrInst *inst = build_new(im, op, op == IR_PART ? ir_value_type(access) : vector->type, op == IR_PART ? 1 : 2);
    inst->access = access;
    inst->offset = (int32_t)offset;
    inst->inputs[0] = vector;
    return inst;
}

static IrInst *reinterpret(Importer *im, IrType type, IrInst *value)
{
    return type == value->type ? value : build_unary(im, IR_BITCAST, type, value);
}

IrInst *build_part(Importer *im, IrType access, IrInst *vector, uint32_t offset)
{
    if (ir_type_size(access) == ir_type_size(vector->type))
        return reinterpret(im, access, vector);
    return build_append(im, new_part(im, IR_PART, access, vector, offset));
}

IrInst *build_with_part(Importer *im, IrType access, IrInst *vector, uint32_t offset, IrInst *part)
{
    if (ir_type_size(access) == ir_type_size(vector->type))
        return reinterpret(im, vector->type, part);
    IrInst *inst = new_part(im, IR_WITH_PART, access, vector, offset);
    inst->inputs[1] = part;
    return build_append(im, inst);
}

IrInst *build_resize(Importer *im, IrType type, IrInst *value)
{
    if (type == value->type)
        return value;
    if (ir_type_size(type) < ir_type_size(value->type))
        return build_part(im, type, value, 0);
    return build_unary(im, IR_WIDEN, type, value);
}
