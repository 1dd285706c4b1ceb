/* Structs under the System V convention for x86-64. */
#include "jit/convention.h"

#include "types/field.h"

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
    NativeClasses classes = {.stride = 8};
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

bool convention_make_room(ArgumentCursor *cursor, NativeClasses classes)
{
    uint32_t floats = 0;
    for (uint32_t i = 0; i < classes.count; i++)
        floats += classes.types[i] == TY_F64;
    return classes.count != 0 && cursor->floats + floats <= FLOAT_ARGUMENT_REGISTER_COUNT &&
           cursor->integers + classes.count - floats <= NATIVE_ARGUMENT_REGISTER_COUNT;
}

IrLocation convention_native_result_address(ArgumentCursor *cursor)
{
    return convention_next_scalar(cursor, TY_I64);
}
