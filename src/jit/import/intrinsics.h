/* jit/import/intrinsics.h: the handlers that jit/import/intrinsics.def names.
 * A handler builds the call's work and pushes its result, or returns false having built nothing. */
#pragma once

#include "jit/import/importer.h"

typedef bool IntrinsicHandler(Importer *im, Call *call, int variant);

enum { OFFSET_ELEMENTS = 1, OFFSET_BACKWARD = 2 };
enum { QUESTION_VALUE_TYPE, QUESTION_ENUM, QUESTION_PRIMITIVE, QUESTION_GENERIC };
enum { LOCK_ENTER, LOCK_EXIT };
enum { BITS_LOGARITHM, BITS_LEADING_ZEROS, BITS_TRAILING_ZEROS, BITS_SET };

/* intrinsics.c. Null if a type around it does not load. */
Type *outermost_type(Type *type);

/* intrinsics_memory.c */
IntrinsicHandler offset_pointer, reinterpret_pointer, compare_pointers, pointer_distance, reinterpret_value, read_value,
    write_value, copy_value, copy_block, fill_block, unbox_in_place, read_header, data_reference, span_over_field,
    initialize_array, string_character, allocate_string, span_element, span_length, atomic_update, fence, poll_for_stop,
    current_thread_id;

/* intrinsics_locks.c */
IntrinsicHandler flip_thin_lock, existing_hash;

/* intrinsics_types.c */
IntrinsicHandler size_of_argument, argument_holds_pointers, argument_is_bitwise_equatable, handle_of_argument,
    type_of_object, type_from_token, compare_types, ask_of_type, underlying_type, compare_enums, compare_boxed_enums,
    hash_enum_as_number;

/* intrinsics_numbers.c */
IntrinsicHandler float_unary, float_instruction, reciprocal, multiply_add, convert_to_integer, choose_number,
    multiply_wide, count_bits, swap_bytes;

#define INTRINSIC_HANDLER(name) bool name(Importer *im MAYBE_UNUSED, Call *call MAYBE_UNUSED, int variant MAYBE_UNUSED)

/* An argument of a static method, narrowed to its declared type. */
static inline IrInst *scalar_argument(Importer *im, const Call *call, uint32_t index)
{
    return value_as(im, call->arguments[index], call->signature->parameters[index]).inst;
}

static inline bool is_unsigned_type(const Type *type)
{
    Storage storage = type->storage;
    return storage == STORAGE_U1 || storage == STORAGE_U2 || storage == STORAGE_U4 || storage == STORAGE_U8 ||
           type_underlying((Type *)type)->element == ELEMENT_U;
}

static inline bool is_integer_type(const Type *type)
{
    return (type->storage >= STORAGE_I1 && type->storage <= STORAGE_U8) || type->storage == STORAGE_NATIVE;
}

/* Pushes a handler's result. */
static inline bool give(Importer *im, Value value)
{
    push(im, value);
    return true;
}

static inline bool give_scalar(Importer *im, IrInst *inst)
{
    return give(im, value_scalar(inst, NULL));
}
