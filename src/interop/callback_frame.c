#include "interop/callback_frame.h"

#include <string.h>

#include "interop/interop_known.def"

enum { WORD_SIZE = 8, VECTOR_SIZE = 16 };

static NativeClasses classify(const Type *type)
{
    if (type->storage == STORAGE_STRUCT)
        return convention_classify(type);
    bool is_float = type->storage == STORAGE_R4 || type->storage == STORAGE_R8;
    return (NativeClasses){.count = 1, .stride = WORD_SIZE, .types = {is_float ? TY_F64 : TY_I64}};
}

static void add_offset(IlBuilder *il, size_t offset)
{
    il_load_int(il, (int32_t)offset);
    il_op(il, IL_ADD);
}

static void address_in_call(IlBuilder *il, size_t offset)
{
    il_load_argument(il, 0);
    add_offset(il, offset);
}

/* Takes the next register of that class from one of the call's two pairs of arrays. */
static size_t next_register(ArgumentCursor *taken, IrType class, size_t general, size_t vector)
{
    if (ir_is_float_or_vector(class))
        return vector + (size_t)VECTOR_SIZE * taken->floats++;
    return general + (size_t)WORD_SIZE * taken->integers++;
}

static size_t next_argument_register(CallbackFrame *frame, IrType class)
{
    return next_register(&frame->taken, class, offsetof(NativeCall, general), offsetof(NativeCall, vector));
}

CallbackFrame callback_frame_open(IlBuilder *il, Type *result)
{
    CallbackFrame frame = {il, result, {.is_native = true}};
    if (classify(result).count == 0)
        convention_native_result_address(&frame.taken);
    return frame;
}

static void address_on_stack(CallbackFrame *frame, const Type *type)
{
    size_t offset = align_up(frame->taken.stack, MAX(type->alignment, WORD_SIZE));
    frame->taken.stack = (uint32_t)(offset + type->size);
    address_in_call(frame->il, offsetof(NativeCall, stack_arguments));
    il_op(frame->il, IL_LDIND_I);
    add_offset(frame->il, offset);
}

/* Room for whole registers, though the struct may end inside the last. */
static IlLocal new_register_buffer(IlBuilder *il, Type *type)
{
    return il_new_local(il, type->size > VECTOR_SIZE ? type : known_type(&TYPE_SIXTEEN_BYTES));
}

/* Takes the destination and the source. */
static void copy_part(IlBuilder *il, uint32_t size)
{
    Type *part = size == VECTOR_SIZE ? known_type(&TYPE_SIXTEEN_BYTES)
                                     : type_primitive(size == WORD_SIZE ? ELEMENT_I8 : ELEMENT_I4);
    il_type(il, IL_LDOBJ, part);
    il_type(il, IL_STOBJ, part);
}

/* The parts of a struct may be in registers of different classes, so they meet in a local. */
static void address_of_gathered(CallbackFrame *frame, Type *type, NativeClasses classes)
{
    IlBuilder *il = frame->il;
    IlLocal parts = new_register_buffer(il, type);
    for (size_t i = 0; i < classes.count; i++) {
        il_address(il, parts);
        add_offset(il, i * classes.stride);
        address_in_call(il, next_argument_register(frame, classes.types[i]));
        copy_part(il, classes.stride);
    }
    il_address(il, parts);
}

void callback_frame_load_next(CallbackFrame *frame, Type *type)
{
    NativeClasses classes = classify(type);
    if (classes.is_by_reference)
        callback_frame_load_next(frame, type_primitive(ELEMENT_I));
    else if (!convention_make_room(&frame->taken, classes))
        address_on_stack(frame, type);
    else if (classes.count == 1)
        address_in_call(frame->il, next_argument_register(frame, classes.types[0]));
    else
        address_of_gathered(frame, type, classes);
    il_type(frame->il, IL_LDOBJ, type);
}

/* The caller passed the address, and gets it back. */
static void store_in_memory(IlBuilder *il, Type *type, IlLocal value)
{
    address_in_call(il, offsetof(NativeCall, general_results));
    address_in_call(il, offsetof(NativeCall, general[NATIVE_RESULT_ADDRESS_INDEX]));
    il_op(il, IL_LDIND_I);
    il_op(il, IL_STIND_I);
    address_in_call(il, offsetof(NativeCall, general[NATIVE_RESULT_ADDRESS_INDEX]));
    il_op(il, IL_LDIND_I);
    il_load(il, value);
    il_type(il, IL_STOBJ, type);
}

static void store_in_registers(IlBuilder *il, Type *type, IlLocal value, NativeClasses classes)
{
    IlLocal parts = new_register_buffer(il, type);
    il_address(il, parts);
    il_load(il, value);
    il_type(il, IL_STOBJ, type);
    ArgumentCursor taken = {0};
    for (size_t i = 0; i < classes.count; i++) {
        address_in_call(il, next_register(&taken, classes.types[i], offsetof(NativeCall, general_results),
                                          offsetof(NativeCall, vector_results)));
        il_address(il, parts);
        add_offset(il, i * classes.stride);
        copy_part(il, classes.stride);
    }
}

/* As wide as the load that follows, which would otherwise stall until the store had reached the cache. */
static void store_scalar(IlBuilder *il, Type *type, IlLocal value, IrType class)
{
    address_in_call(il, class == TY_F64 ? offsetof(NativeCall, vector_results) : offsetof(NativeCall, general_results));
    il_load(il, value);
    if (class == TY_F64) {
        il_type(il, IL_STOBJ, type);
    } else {
        il_op(il, IL_CONV_I8);
        il_op(il, IL_STIND_I8);
    }
}

void callback_frame_store_result(CallbackFrame *frame)
{
    Type *type = frame->result;
    if (type->storage == STORAGE_VOID)
        return;
    if (type->storage < STORAGE_I4) /* some C compilers expect a small integer to arrive extended */
        type = type_primitive(ELEMENT_I4);
    IlLocal value = il_new_local(frame->il, type);
    il_store(frame->il, value);
    NativeClasses classes = classify(type);
    if (type->storage != STORAGE_STRUCT)
        store_scalar(frame->il, type, value, classes.types[0]);
    else if (classes.count)
        store_in_registers(frame->il, type, value, classes);
    else
        store_in_memory(frame->il, type, value);
}

uint32_t callback_frame_result_size(const Type *result)
{
    return classify(result).count == 0 ? result->size : 0;
}

void callback_frame_return_zero(NativeCall *call, uint32_t result_size)
{
    memset(call->general_results, 0, sizeof call->general_results);
    memset(call->vector_results, 0, sizeof call->vector_results);
    if (result_size > 0)
        call->general_results[0] =
            (uintptr_t)memset((void *)call->general[NATIVE_RESULT_ADDRESS_INDEX], 0, result_size);
}

/* Marshalling never turns an integer, a pointer or an object into a floating-point number. */
static bool may_take_floats(const Signature *signature)
{
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        Storage storage = signature->parameters[i]->storage;
        if (storage == STORAGE_R4 || storage == STORAGE_R8 || storage == STORAGE_STRUCT)
            return true;
    }
    return false;
}

const void *callback_frame_thunk(NativeEntry *entry, Error *err)
{
    void (*routine)(void) = may_take_floats(entry->callee->signature) ? stub_enter_managed : stub_enter_with_integers;
    return callback_frame_install_thunk(entry, routine, err);
}
