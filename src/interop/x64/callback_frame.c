/* Callbacks under the System V convention for x86-64. */
#include "interop/callback_frame.h"

#include "vm/code_heap.h"

#include "interop/interop_known.def"

enum { WORD_SIZE = 8, VECTOR_SIZE = 16 };

static NativeClasses classify(const Type *type)
{
    if (type->storage == STORAGE_STRUCT)
        return convention_classify(type);
    bool is_float = type->storage == STORAGE_R4 || type->storage == STORAGE_R8;
    return (NativeClasses){1, {is_float ? TY_F64 : TY_I64}};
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
    if (class == TY_F64)
        return vector + (size_t)VECTOR_SIZE * taken->floats++;
    return general + (size_t)WORD_SIZE * taken->integers++;
}

static size_t next_argument_register(CallbackFrame *frame, IrType class)
{
    return next_register(&frame->taken, class, offsetof(NativeCall, general), offsetof(NativeCall, vector));
}

CallbackFrame callback_frame_open(IlBuilder *il, Type *result)
{
    bool has_hidden_pointer = classify(result).count == 0;
    return (CallbackFrame){il, result, {.integers = has_hidden_pointer, .is_native = true}};
}

static void address_on_stack(CallbackFrame *frame, const Type *type)
{
    size_t offset = align_up(frame->taken.stack, MAX(type->alignment, WORD_SIZE));
    frame->taken.stack = (uint32_t)(offset + type->size);
    address_in_call(frame->il, offsetof(NativeCall, stack_arguments));
    il_op(frame->il, IL_LDIND_I);
    add_offset(frame->il, offset);
}

/* The two halves of a struct may be in registers of different classes, so they meet in a local. */
static void address_of_gathered(CallbackFrame *frame, NativeClasses classes)
{
    IlBuilder *il = frame->il;
    IlLocal halves = il_new_local(il, known_type(&TYPE_SIXTEEN_BYTES));
    for (size_t i = 0; i < classes.count; i++) {
        il_address(il, halves);
        add_offset(il, i * WORD_SIZE);
        address_in_call(il, next_argument_register(frame, classes.types[i]));
        il_op(il, IL_LDIND_I8);
        il_op(il, IL_STIND_I8);
    }
    il_address(il, halves);
}

void callback_frame_load_next(CallbackFrame *frame, Type *type)
{
    NativeClasses classes = classify(type);
    if (!classes.count || !convention_has_room(&frame->taken, classes))
        address_on_stack(frame, type);
    else if (classes.count == 1)
        address_in_call(frame->il, next_argument_register(frame, classes.types[0]));
    else
        address_of_gathered(frame, classes);
    il_type(frame->il, IL_LDOBJ, type);
}

/* The caller passed the address, and gets it back. */
static void store_in_memory(IlBuilder *il, Type *type, IlLocal value)
{
    address_in_call(il, offsetof(NativeCall, general_results));
    address_in_call(il, offsetof(NativeCall, general));
    il_op(il, IL_LDIND_I);
    il_op(il, IL_STIND_I);
    address_in_call(il, offsetof(NativeCall, general));
    il_op(il, IL_LDIND_I);
    il_load(il, value);
    il_type(il, IL_STOBJ, type);
}

static void store_in_registers(IlBuilder *il, Type *type, IlLocal value, NativeClasses classes)
{
    IlLocal halves = il_new_local(il, known_type(&TYPE_SIXTEEN_BYTES));
    il_address(il, halves);
    il_load(il, value);
    il_type(il, IL_STOBJ, type);
    ArgumentCursor taken = {0};
    for (size_t i = 0; i < classes.count; i++) {
        address_in_call(il, next_register(&taken, classes.types[i], offsetof(NativeCall, general_results),
                                          offsetof(NativeCall, vector_results)));
        il_address(il, halves);
        add_offset(il, i * WORD_SIZE);
        il_op(il, IL_LDIND_I8);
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
    if (classes.count)
        store_in_registers(frame->il, type, value, classes);
    else
        store_in_memory(frame->il, type, value);
}

const void *callback_frame_thunk(NativeReceiver *receiver, Error *err)
{
    struct __attribute__((packed)) {
        uint8_t endbr64[4];
        uint8_t move_to_r10[2];
        const void *receiver;
        uint8_t move_to_r11[2];
        const void *entry;
        uint8_t jump_to_r11[3];
    } thunk = {{0xF3, 0x0F, 0x1E, 0xFA},           {0x49, 0xBA},      receiver, {0x49, 0xBB},
               (const void *)stub_native_callback, {0x41, 0xFF, 0xE3}};
    return code_heap_install_thunk(loader_at(receiver), (Bytes){(const uint8_t *)&thunk, sizeof thunk}, err);
}
