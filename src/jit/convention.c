#include "jit/convention.h"

#include "jit/jit.h"
#include "types/field.h"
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

/* Bit n stands for the nth eight bytes. */
typedef struct Eightbytes {
    unsigned integer;
    unsigned floating;
    bool is_misaligned;
} Eightbytes;

static void classify_struct(Eightbytes *found, const Type *type, uint32_t base);

static void classify_field(Eightbytes *found, const Field *field, uint32_t offset)
{
    if (field->storage == STORAGE_STRUCT) {
        classify_struct(found, field->type, offset);
        return;
    }
    IrType scalar = shape_access(field->storage);
    found->is_misaligned |= offset % ir_type_size(scalar) != 0;
    *(ir_is_float(scalar) ? &found->floating : &found->integer) |= 1u << (offset / 8);
}

static uint32_t field_size(const Field *field)
{
    if (field->storage == STORAGE_STRUCT)
        return field->type->size;
    return ir_type_size(shape_access(field->storage));
}

static void classify_struct(Eightbytes *found, const Type *type, uint32_t base)
{
    /* An inline array or a fixed buffer declares one field and means it to repeat. */
    if (type->instance_field_count == 1 && (type->inline_array_length || type->has_explicit_size)) {
        const Field *element = type->instance_fields[0];
        for (uint32_t at = element->offset; at + field_size(element) <= type->size; at += field_size(element))
            classify_field(found, element, base + at);
        return;
    }
    for (uint32_t i = 0; i < type->instance_field_count; i++)
        classify_field(found, type->instance_fields[i], base + type->instance_fields[i]->offset);
}

NativeClasses convention_classify(const Type *type)
{
    NativeClasses classes = {0};
    Eightbytes found = {0};
    if (type->size > 16)
        return classes;
    classify_struct(&found, type, 0);
    if (found.is_misaligned)
        return classes;
    classes.count = (type->size + 7) / 8;
    for (uint32_t i = 0; i < classes.count; i++)
        classes.types[i] = (found.floating & ~found.integer) >> i & 1 ? TY_F64 : TY_I64;
    return classes;
}

bool convention_has_room(const ArgumentCursor *cursor, NativeClasses classes)
{
    uint32_t floats = 0;
    for (uint32_t i = 0; i < classes.count; i++)
        floats += classes.types[i] == TY_F64;
    return classes.count != 0 && cursor->floats + floats <= FLOAT_ARGUMENT_REGISTER_COUNT &&
           cursor->integers + classes.count - floats <= integer_limit(cursor);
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
    uint16_t *registers = type == TY_REF ? &builder->map->reference_registers : &builder->map->byref_registers;
    *registers |= (uint16_t)(1u << argument_register(location.index));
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
