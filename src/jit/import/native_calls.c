/* Calls into C by the platform's convention: helpers, entry points and blittable P/Invokes. */
#include "jit/import/importer.h"

static const uint8_t helper_kinds[HELPER_COUNT] = {
#define PRESERVING(name, function)
#define STUB(name, function)
#define RUNTIME(name, function) [HELPER_##name] = CALL_RUNTIME,
#define LEAF(name, function) [HELPER_##name] = CALL_LEAF,
#include "abi/helpers.def"
#undef PRESERVING
#undef STUB
#undef RUNTIME
#undef LEAF
};

static void add_error_argument(Importer *im, ArgumentList *list)
{
    arguments_add_scalar(im, list,
                         build_address(im, place_in(build_leaf(im, IR_THREAD, TY_I64), offsetof(Mutator, error))));
}

IrInst *lower_helper_call(Importer *im, Helper helper, IrType result, IrInst *first, IrInst *second)
{
    ArgumentList list = {.cursor.is_native = true};
    IrCall call = {.kind = helper_kinds[helper], .target = &helper_table[helper], .name = helper_name(helper)};
    call.is_pure = call.kind == CALL_LEAF;
    arguments_add_scalar(im, &list, first);
    if (second)
        arguments_add_scalar(im, &list, second);
    if (call.kind == CALL_RUNTIME)
        add_error_argument(im, &list);
    arguments_build_call(im, &list, IR_CALL, call, NULL);
    return result == TY_VOID ? NULL : build_result(im, &(ArgumentCursor){0}, result);
}

/* Whether the struct's pieces are already the registers that C wants. */
static bool pieces_are_classes(const IrShape *shape, NativeClasses classes)
{
    bool matches = shape->piece_count == classes.count;
    for (uint32_t i = 0; matches && i < classes.count; i++) {
        IrPiece piece = shape->pieces[i];
        matches = piece.offset == i * classes.stride && ir_is_float(piece.type) == ir_is_float(classes.types[i]) &&
                  ir_is_vector(piece.type) == ir_is_vector(classes.types[i]);
    }
    return matches;
}

/* Room for whole registers, though the struct may end inside the last. */
static Place new_register_buffer(Importer *im, NativeClasses classes)
{
    return place_of_local(ir_new_local(im->function, shape_of_bytes(im->arena, classes.count * classes.stride), 0));
}

static void add_struct(Importer *im, ArgumentList *list, Value value)
{
    const IrShape *shape = require_shape(im, value.type);
    NativeClasses classes = convention_classify(value.type);
    if (classes.is_by_reference) {
        Place copy = place_of_local(ir_new_local(im->function, shape, 0));
        value_store(im, copy, value.type, value);
        arguments_add_scalar(im, list, build_address(im, copy));
        return;
    }
    if (!convention_make_room(&list->cursor, classes)) {
        arguments_add_block(im, list, value);
        return;
    }
    if (pieces_are_classes(shape, classes)) {
        for (uint32_t i = 0; i < classes.count; i++)
            arguments_add_scalar(im, list, value.pieces[i]);
        return;
    }
    Place buffer = new_register_buffer(im, classes);
    build_zero_block(im, buffer, buffer.local->shape); /* C sees the padding */
    value_store(im, buffer, value.type, value);
    for (uint32_t i = 0; i < classes.count; i++)
        arguments_add_scalar(im, list, build_load(im, place_plus(buffer, i * classes.stride), classes.types[i]));
}

static void add_argument(Importer *im, ArgumentList *list, const Call *call, uint32_t index)
{
    Type *type = call_argument_type(call, index);
    Value value = type ? value_as(im, call->arguments[index], type) : value_scalar(call_receiver(im, call), NULL);
    if (im->failed)
        return;
    if (value.kind == VALUE_SCALAR)
        arguments_add_scalar(im, list, value.inst);
    else
        add_struct(im, list, value);
}

static Value receive_struct(Importer *im, Type *type, NativeClasses classes)
{
    const IrShape *shape = require_shape(im, type);
    bool is_direct = pieces_are_classes(shape, classes);
    ArgumentCursor cursor = {0};
    IrInst *registers[NATIVE_MOST_PARTS] = {NULL};
    for (uint32_t i = 0; i < classes.count; i++)
        registers[i] = build_result(im, &cursor, is_direct ? shape->pieces[i].type : classes.types[i]);
    Place buffer = is_direct ? place_of_local(ir_new_local(im->function, shape, 0)) : new_register_buffer(im, classes);
    for (uint32_t i = 0; i < classes.count; i++)
        build_store(im, place_plus(buffer, i * classes.stride), is_direct ? shape->pieces[i].type : classes.types[i],
                    registers[i]);
    return value_of_temporary(im, buffer.local, type);
}

static IrCall describe_call(const Call *call, const MethodSource *source)
{
    static const uint8_t kinds[] = {[SOURCE_RUNTIME_CALL] = CALL_RUNTIME,
                                    [SOURCE_LEAF_CALL] = CALL_LEAF,
                                    [SOURCE_PURE_CALL] = CALL_LEAF,
                                    [SOURCE_NATIVE_CALL] = CALL_NATIVE};
    return (IrCall){.kind = kinds[source->kind],
                    .is_pure = source->kind == SOURCE_PURE_CALL,
                    .name = call->method ? call->method->name : NULL};
}

/* Only the runtime's own functions are bound in every process. */
static bool is_bound(const Importer *im, const MethodSource *source)
{
    bool is_own = source->kind == SOURCE_RUNTIME_CALL || source->kind == SOURCE_PURE_CALL;
    return (is_own || !im->function->references) && __atomic_load_n(source->target, __ATOMIC_ACQUIRE);
}

static IrInst *load_lazy_target(Importer *im, Method *method, const void **slot)
{
    Place place = place_absolute(im, REFER(im, REFERENCE_NATIVE_SLOT, method, 0, slot));
    return build_ensure(im, build_load(im, place, TY_I64), HELPER_BIND_NATIVE, slot);
}

void lower_native_call(Importer *im, const Call *call, const MethodSource *source, IrInst *function)
{
    IrCall target = describe_call(call, source);
    if (!function && is_bound(im, source))
        target.target = REFER(im, REFERENCE_BOUND_SLOT, call->method, 0, source->target);
    else if (!function)
        function = load_lazy_target(im, call->method, source->target);

    Type *type = call->signature->return_type;
    bool returns_struct = type->storage == STORAGE_STRUCT;
    const IrShape *shape = returns_struct ? require_shape(im, type) : NULL;
    NativeClasses classes = returns_struct && !im->failed ? convention_classify(type) : (NativeClasses){0};
    ArgumentList list = {.cursor.is_native = true};
    IrLocal *buffer = returns_struct && classes.count == 0 ? ir_new_local(im->function, shape, 0) : NULL;
    if (buffer)
        arguments_add(im, &list, build_address(im, place_of_local(buffer)),
                      convention_native_result_address(&list.cursor), NULL);
    for (uint32_t i = 0; i < call->count; i++)
        add_argument(im, &list, call, i);
    if (target.kind == CALL_RUNTIME)
        add_error_argument(im, &list);
    arguments_build_call(im, &list, IR_CALL, target, function);

    if (buffer)
        push(im, value_of_temporary(im, buffer, type));
    else if (returns_struct)
        push(im, receive_struct(im, type, classes));
    else if (!is_void(type))
        push(im, value_as(im, value_scalar(build_result(im, &(ArgumentCursor){0}, shape_scalar(type)), NULL), type));
}
