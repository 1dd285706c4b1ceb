/* Structs under AAPCS64, Arm's procedure call standard. */
#include "jit/convention.h"

#include "types/assembly.h"
#include "types/field.h"
#include "types/known.h"

#include <string.h>

enum { WORD_SIZE = 8, LARGEST_IN_GENERAL_REGISTERS = 16 };

/* What a homogeneous aggregate is made of. A short vector is not the same member as a double, but travels as one. */
typedef enum Member { MEMBER_MIXED, MEMBER_FLOAT, MEMBER_DOUBLE, MEMBER_SHORT_VECTOR, MEMBER_VECTOR } Member;

static const uint8_t member_types[] = {TY_VOID, TY_F32, TY_F64, TY_F64, TY_V128};

static Member vector_member(const Type *type)
{
    if (type->module != core_types.module)
        return MEMBER_MIXED;
#define NATIVE_VECTOR(name_space_text, name_text, member)                                     \
    if (strcmp(type->name, name_text) == 0 && strcmp(type->name_space, name_space_text) == 0) \
        return member;
#include "jit/arm64/native_vectors.def"
#undef NATIVE_VECTOR
    return MEMBER_MIXED;
}

static Member member_of(const Type *type);

static Member member_of_field(const Field *field)
{
    if (field->storage == STORAGE_STRUCT)
        return member_of(field->type);
    if (field->storage == STORAGE_R4)
        return MEMBER_FLOAT;
    return field->storage == STORAGE_R8 ? MEMBER_DOUBLE : MEMBER_MIXED;
}

/* A fixed buffer or an inline array declares one field and means it to repeat, so the size gives the count. */
static Member member_of(const Type *type)
{
    Member member = vector_member(type);
    if (member != MEMBER_MIXED || type->instance_field_count == 0)
        return member;
    member = member_of_field(type->instance_fields[0]);
    bool has_start = false;
    for (uint32_t i = 0; member != MEMBER_MIXED && i < type->instance_field_count; i++) {
        const Field *field = type->instance_fields[i];
        has_start |= field->offset == 0;
        if (member_of_field(field) != member || field->offset % ir_type_size(member_types[member]) != 0)
            member = MEMBER_MIXED;
    }
    return has_start ? member : MEMBER_MIXED;
}

static NativeClasses repeat(IrType type, uint32_t count)
{
    NativeClasses classes = {.count = count, .stride = ir_type_size(type)};
    for (uint32_t i = 0; i < count; i++)
        classes.types[i] = type;
    return classes;
}

NativeClasses convention_classify(const Type *type)
{
    IrType member = member_types[member_of(type)];
    uint32_t member_size = ir_type_size(member);
    if (member_size && type->size % member_size == 0 && type->size / member_size <= NATIVE_MOST_PARTS)
        return repeat(member, type->size / member_size);
    if (type->size > LARGEST_IN_GENERAL_REGISTERS)
        return (NativeClasses){.is_by_reference = true};
    NativeClasses classes = repeat(TY_I64, (type->size + WORD_SIZE - 1) / WORD_SIZE);
    classes.is_paired = type->alignment > WORD_SIZE;
    return classes;
}

/* Once a struct has gone to the stack, so does every later argument of its class. */
bool convention_make_room(ArgumentCursor *cursor, NativeClasses classes)
{
    _Static_assert((int)NATIVE_ARGUMENT_REGISTER_COUNT == FLOAT_ARGUMENT_REGISTER_COUNT, "one limit serves both");
    uint32_t *taken = ir_is_float_or_vector(classes.types[0]) ? &cursor->floats : &cursor->integers;
    *taken += classes.is_paired && *taken % 2;
    if (*taken + classes.count <= NATIVE_ARGUMENT_REGISTER_COUNT)
        return true;
    *taken = NATIVE_ARGUMENT_REGISTER_COUNT;
    return false;
}

IrLocation convention_native_result_address(MAYBE_UNUSED ArgumentCursor *cursor)
{
    return (IrLocation){PLACE_RETURN_BUFFER, 0};
}
