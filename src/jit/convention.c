#include "jit/convention.h"

#include "jit/jit.h"
#include "types/method.h"

static uint32_t integer_limit(const ArgumentCursor *cursor)
{
    return cursor->is_native ? NATIVE_ARGUMENT_REGISTER_COUNT : ARGUMENT_REGISTER_COUNT;
}

IrLocation convention_next_scalar(ArgumentCursor *cursor, IrType type)
{
    if (ir_is_float_or_vector(type) && cursor->floats < FLOAT_ARGUMENT_REGISTER_COUNT)
        return (IrLocation){PLACE_FLOAT, cursor->floats++};
    if (!ir_is_float_or_vector(type) && cursor->integers < integer_limit(cursor))
        return (IrLocation){PLACE_INTEGER, cursor->integers++};
    return convention_next_block(cursor, ir_scalar_shape(ir_is_vector(type) ? type : TY_I64));
}

IrLocation convention_next_block(ArgumentCursor *cursor, const IrShape *shape)
{
    uint32_t offset = (uint32_t)align_up(cursor->stack, shape->alignment > 8 ? 16 : 8);
    cursor->stack = offset + (uint32_t)align_up(shape->size, 8);
    return (IrLocation){PLACE_STACK, offset};
}

IrLocation convention_next_result(ArgumentCursor *cursor, IrType type)
{
    if (ir_is_float_or_vector(type))
        return (IrLocation){PLACE_FLOAT, cursor->floats++};
    return (IrLocation){PLACE_INTEGER, cursor->integers++};
}

typedef struct MapBuilder {
    Arena *arena;
    ArgumentMap *map;
    ArgumentCursor cursor;
    VECTOR(FrameSlot) slots;
} MapBuilder;

static void describe_scalar(MapBuilder *builder, IrType type)
{
    IrLocation location = convention_next_scalar(&builder->cursor, type);
    if (!ir_is_traced(type))
        return;
    if (location.place == PLACE_STACK) {
        SlotKind kind = type == TY_REF ? SLOT_REFERENCE : SLOT_BYREF;
        VECTOR_PUSH(builder->arena, &builder->slots, frame_slot((int32_t)location.index, kind));
        return;
    }
    RegisterMask *registers = type == TY_REF ? &builder->map->reference_registers : &builder->map->byref_registers;
    *registers |= (RegisterMask)(1u << argument_register(location.index));
}

static void describe_argument(MapBuilder *builder, const IrShape *shape)
{
    if (shape_is_small(shape)) {
        for (uint32_t i = 0; i < shape->piece_count; i++)
            describe_scalar(builder, shape->pieces[i].type);
        return;
    }
    IrLocation location = convention_next_block(&builder->cursor, shape);
    for (uint32_t i = 0; i < shape->pointer_count; i++)
        VECTOR_PUSH(builder->arena, &builder->slots, shape->pointers[i] + (int32_t)location.index);
}

bool jit_describe_arguments(Arena *arena, Method *method, bool boxed, ArgumentMap *map, Error *err)
{
    const Signature *signature = method_signature(method, err);
    if (!signature)
        return false;
    *map = (ArgumentMap){0};
    MapBuilder builder = {.arena = arena, .map = map};
    if (signature->has_this && !signature->explicit_this)
        describe_scalar(&builder, method->owner->is_value_type && !boxed ? TY_BYREF : TY_REF);
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const IrShape *shape = shape_of(signature->parameters[i], err);
        if (!shape)
            return false;
        describe_argument(&builder, shape);
    }
    map->slots = builder.slots.items;
    map->slot_count = builder.slots.count;
    return true;
}
