#include "jit/ir/ir.h"

#include <string.h>

const IrOpInfo ir_op_info[IR_OP_COUNT] = {
#define IR_OP(name, text, least, most, effects) [IR_##name] = {text, least, most, effects},
#include "jit/ir/ops.def"
#undef IR_OP
};

IrCondition ir_negate(IrCondition condition, IrType compared)
{
    IrCondition opposite = condition ^ 1;
    if (!ir_is_float(compared) || condition <= IR_NE)
        return opposite;
    /* The opposite of an ordered comparison holds for NaN, and the other way round. */
    return opposite >= IR_ULT ? opposite - (IR_ULT - IR_LT) : opposite + (IR_ULT - IR_LT);
}

IrCondition ir_swap(IrCondition condition)
{
    static const uint8_t swapped[] = {IR_EQ, IR_NE, IR_GT, IR_LE, IR_GE, IR_LT, IR_UGT, IR_ULE, IR_UGE, IR_ULT};
    return swapped[condition];
}

static const FrameSlot reference_slot[] = {SLOT_REFERENCE};
static const FrameSlot byref_slot[] = {SLOT_BYREF};

#define SCALAR(type, size, pointer_count, pointers) \
    [type] = {size, size < 16 ? size : 16, 1, pointer_count, (const IrPiece[]){{0, type}}, pointers}

static const IrShape scalar_shapes[TY_COUNT] = {
    SCALAR(TY_I8, 1, 0, NULL),          SCALAR(TY_U8, 1, 0, NULL),           SCALAR(TY_I16, 2, 0, NULL),
    SCALAR(TY_U16, 2, 0, NULL),         SCALAR(TY_I32, 4, 0, NULL),          SCALAR(TY_I64, 8, 0, NULL),
    SCALAR(TY_F32, 4, 0, NULL),         SCALAR(TY_F64, 8, 0, NULL),          SCALAR(TY_REF, 8, 1, reference_slot),
    SCALAR(TY_BYREF, 8, 1, byref_slot), SCALAR(TY_V128, 16, 0, NULL),        SCALAR(TY_V256, 32, 0, NULL),
    SCALAR(TY_V512, 64, 0, NULL),       SCALAR(TY_MASK, MASK_SIZE, 0, NULL),
};

const IrShape *ir_scalar_shape(IrType type)
{
    return &scalar_shapes[type];
}

const uint8_t ir_zero_vector[IR_MAX_VECTOR_SIZE];

const uint8_t *ir_intern_vector(IrFunction *function, IrType type, const void *bytes)
{
    uint8_t padded[IR_MAX_VECTOR_SIZE] = {0};
    memcpy(padded, bytes, ir_type_size(type));
    if (memcmp(padded, ir_zero_vector, sizeof padded) == 0)
        return ir_zero_vector;
    VECTOR_EACH(known, &function->vector_constants) {
        if (memcmp(*known, padded, sizeof padded) == 0)
            return *known;
    }
    const uint8_t *copy = arena_copy(function->arena, padded, sizeof padded);
    VECTOR_PUSH(function->arena, &function->vector_constants, copy);
    return copy;
}

IrFunction *ir_new_function(Arena *arena)
{
    IrFunction *function = ARENA_NEW(arena, IrFunction);
    function->arena = arena;
    function->body = arena_open_nested(arena);
    return function;
}

IrBlock *ir_new_block(IrFunction *function)
{
    IrBlock *block = ARENA_NEW(function->body, IrBlock);
    block->id = function->block_count++;
    block->handler = NO_HANDLER;
    block->probability = -1;
    return block;
}

IrLocal *ir_new_local(IrFunction *function, const IrShape *shape, uint32_t flags)
{
    IrLocal *local = ARENA_NEW(function->arena, IrLocal);
    local->id = function->locals.count;
    local->flags = flags;
    local->shape = shape;
    VECTOR_PUSH(function->arena, &function->locals, local);
    return local;
}
