#include "random_code.h"

#include "machine.h"
#include "world.h"

#include "base/map.h"

#include <math.h>

#define ONE_OF(author, ...) \
    ((const int64_t[]){__VA_ARGS__}[author_choose(author, COUNT_OF(((const int64_t[]){__VA_ARGS__})))])

enum { MAX_ARGUMENTS = 20, INDEX_MASK = 3 };

typedef struct Place {
    IrInst *base;
    IrInst *index;
    uint8_t scale;
    int32_t offset;
    uint16_t flags;
} Place;

unsigned author_choose(Author *author, unsigned count)
{
    author->seed += 0x9E3779B97F4A7C15u;
    return (unsigned)(hash_combine(hash_combine(author->seed, 1), 2) >> 8) % count;
}

static bool one_in(Author *author, unsigned count)
{
    return author_choose(author, count) == 0;
}

IrType author_type(Author *author)
{
    return ONE_OF(author, TY_I32, TY_I32, TY_I64, TY_I64, TY_F32, TY_F64, TY_REF, TY_REF, TY_BYREF);
}

IrInst *author_emit(Author *author, IrOp op, IrType type, uint32_t input_count, IrInst *const *inputs)
{
    while (input_count && !inputs[input_count - 1])
        input_count--;
    IrInst *inst = ir_new_inst(author->function, op, type, input_count);
    for (uint32_t i = 0; i < input_count; i++)
        inst->inputs[i] = inputs[i];
    inst->il_offset = inst->id;
    ir_insert(author->block, NULL, inst);
    return inst;
}

static IrInst *with_access(IrInst *inst, IrType access)
{
    inst->access = access;
    return inst;
}

IrInst *author_integer(Author *author, IrType type, int64_t integer)
{
    IrInst *inst = AUTHOR_EMIT(author, IR_CONST, type, NULL);
    inst->integer = type == TY_I32 ? (int32_t)integer : integer;
    return inst;
}

static IrInst *with_integer(Author *author, IrOp op, IrInst *left, int64_t right)
{
    return AUTHOR_EMIT(author, op, left->type, left, author_integer(author, left->type, right));
}

static IrInst *constant(Author *author, IrType type)
{
    static const double reals[] = {0, -0.0, 1, -2.5, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1.8p63, 0x1p64, INFINITY, NAN};
    IrInst *inst = author_integer(author, type,
                                  ONE_OF(author, 0, 0, 1, -1, 2, 3, 5, 9, 127, 128, -129, 65535, INT32_MAX, INT32_MIN,
                                         UINT32_MAX, INT64_MIN, INT64_MAX, (int64_t)author->seed));
    if (ir_is_float(type))
        inst->real = reals[author_choose(author, COUNT_OF(reals))];
    return inst;
}

IrInst *author_get(Author *author, uint32_t variable)
{
    if (!author->homes[variable])
        return author->current[variable];
    IrInst *load = AUTHOR_EMIT(author, IR_LOAD_LOCAL, author->types[variable], NULL);
    load->local = author->homes[variable];
    return with_access(load, load->type);
}

void author_set(Author *author, uint32_t variable, IrInst *value)
{
    author->current[variable] = value;
    if (author->homes[variable])
        with_access(AUTHOR_EMIT(author, IR_STORE_LOCAL, TY_VOID, value), value->type)->local = author->homes[variable];
}

static uint32_t variable_of_type(Author *author, IrType type)
{
    uint32_t variable = FUEL_VARIABLE;
    while (variable == FUEL_VARIABLE || author->types[variable] != type)
        variable = author_choose(author, author->variable_count);
    return variable;
}

static IrInst *leaf(Author *author, IrType type)
{
    if (!ir_is_traced(type) && one_in(author, 4))
        return constant(author, type);
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        IrInst *value = author->recent[author_choose(author, RECENT_VALUES)];
        if (value && value->type == type && value->block == author->block)
            return value;
    }
    return author_get(author, variable_of_type(author, type));
}

static IrInst *reference_or_null(Author *author, unsigned rarity)
{
    if (!one_in(author, rarity))
        return leaf(author, TY_REF);
    IrInst *reference = leaf(author, TY_REF);
    return author_comparison(author, IR_SELECT, TY_REF, reference, author_integer(author, TY_REF, 0));
}

static IrInst *buffer_address(Author *author, int32_t offset, bool may_be_local)
{
    if (may_be_local && one_in(author, 3)) {
        IrInst *address = AUTHOR_EMIT(author, IR_LOCAL_ADDRESS, TY_I64, NULL);
        address->local = author->buffer;
        address->offset = offset;
        return address;
    }
    IrInst *base = author_integer(author, TY_I64, (intptr_t)(one_in(author, 2) ? world.low : &world.high) + offset);
    return one_in(author, 2) ? base : with_integer(author, IR_OR, base, 0);
}

static IrInst *small_index(Author *author)
{
    if (one_in(author, 4))
        return author_integer(author, TY_I64, author_choose(author, INDEX_MASK + 1));
    IrInst *index = with_integer(author, IR_AND, leaf(author, ONE_OF(author, TY_I32, TY_I64)), INDEX_MASK);
    index->flags = IR_NON_NEGATIVE;
    if (index->type == TY_I64)
        return index;
    return with_access(AUTHOR_EMIT(author, IR_EXTEND, TY_I64, index), ONE_OF(author, TY_I32, TY_U32));
}

static Place choose_place(Author *author, IrType access)
{
    Place place = {.scale = (uint8_t)(1 << author_choose(author, 4)), .offset = (int32_t)author_choose(author, 9)};
    if (ir_is_float(access)) {
        place.scale = (uint8_t)ir_type_size(access);
        place.offset = access == TY_F32 ? offsetof(WorldMemory, singles) : offsetof(WorldMemory, doubles);
        place.base = buffer_address(author, 0, false);
    } else if (one_in(author, 2)) {
        place.base = buffer_address(author, (int32_t)author_choose(author, 200), true);
    } else if (one_in(author, 2)) {
        place.base = leaf(author, TY_BYREF);
    } else {
        place.offset += ARRAY_DATA_OFFSET;
        place.flags = one_in(author, 2) ? IR_MAY_FAULT : 0;
        place.base = place.flags ? reference_or_null(author, author->risk_rarity) : leaf(author, TY_REF);
    }
    place.index = !place.flags && one_in(author, 2) ? small_index(author) : NULL;
    return place;
}

static IrInst *access_place(Author *author, Place place, IrType access, IrInst *stored)
{
    IrInst *inst = stored ? AUTHOR_EMIT(author, IR_STORE, TY_VOID, stored, place.base, place.index)
                          : AUTHOR_EMIT(author, IR_LOAD, ir_value_type(access), place.base, place.index);
    inst->scale = place.scale;
    inst->offset = place.offset;
    inst->flags = place.flags;
    return with_access(inst, access);
}

static IrType access_for(Author *author, IrType type)
{
    return type == TY_I32 ? ONE_OF(author, TY_I32, TY_I32, TY_I32, TY_I8, TY_U8, TY_I16, TY_U16) : type;
}

static IrInst *load(Author *author, IrType type)
{
    if (!ir_is_float(type) && one_in(author, 5)) {
        IrInst *object = reference_or_null(author, author->risk_rarity);
        IrInst *inst = AUTHOR_EMIT(author, type == TY_I32 ? IR_LENGTH : IR_TYPE_OF, type, object);
        inst->flags = IR_MAY_FAULT;
        return inst;
    }
    IrType access = access_for(author, type);
    return access_place(author, choose_place(author, access), access, NULL);
}

IrInst *author_comparison(Author *author, IrOp op, IrType type, IrInst *third, IrInst *fourth)
{
    IrType compared = ONE_OF(author, TY_I32, TY_I32, TY_I64, TY_F32, TY_F64, TY_REF);
    IrInst *left = author_expression(author, compared, 1);
    IrInst *right = author_expression(author, compared, author_choose(author, 2));
    if (compared <= TY_I64 && one_in(author, 5)) {
        left = AUTHOR_EMIT(author, IR_AND, compared, left, right);
        right = author_integer(author, compared, 0);
    }
    IrInst *inst = AUTHOR_EMIT(author, op, type, left, right, third, fourth);
    inst->condition = (uint8_t)author_choose(author, compared == TY_REF || one_in(author, 3) ? 2 : IR_UGT + 1);
    return inst;
}

static IrInst *checked_arithmetic(Author *author, IrInst *left, IrInst *right)
{
    IrOp op = IR_DIV + author_choose(author, IR_MUL_OVF_UN - IR_DIV + 1);
    if (!one_in(author, author->risk_rarity)) {
        if (op > IR_REM_UN)
            left = with_integer(author, IR_OR, with_integer(author, IR_AND, left, 0x7FFF), 0x8000);
        right = with_integer(author, IR_OR, with_integer(author, IR_AND, right, 0x7FFF), 1);
    }
    return AUTHOR_EMIT(author, op, left->type, left, right);
}

static IrInst *conversion(Author *author, IrType type, unsigned depth)
{
    IrType from = ONE_OF(author, TY_I32, TY_I64, TY_F32, TY_F64);
    IrInst *value = author_expression(author, from, depth);
    if (ir_is_float(type) && ir_is_float(from))
        return AUTHOR_EMIT(author, from == type ? IR_NEG : IR_FLOAT_TO_FLOAT, type, value);
    if (ir_is_float(from))
        return AUTHOR_EMIT(author, ONE_OF(author, IR_FLOAT_TO_INT, IR_FLOAT_TO_UINT), type, value);
    if (ir_is_float(type) && ir_type_size(type) == ir_type_size(from) && one_in(author, 3))
        return AUTHOR_EMIT(author, IR_BITCAST, type, value);
    if (ir_is_float(type))
        return AUTHOR_EMIT(author, from == TY_I64 && one_in(author, 2) ? IR_UINT_TO_FLOAT : IR_INT_TO_FLOAT, type,
                           value);
    if (type == TY_I32 && from == TY_I64)
        return AUTHOR_EMIT(author, IR_TRUNCATE, type, value);
    IrType access =
        type == TY_I64 && one_in(author, 2) ? ONE_OF(author, TY_I32, TY_U32) : TY_I8 + author_choose(author, 4);
    return with_access(AUTHOR_EMIT(author, IR_EXTEND, type, value), access);
}

static IrInst *atomic(Author *author, IrInst *value)
{
    IrOp op = ONE_OF(author, IR_EXCHANGE, IR_FETCH_ADD, IR_COMPARE_EXCHANGE);
    IrType access = op == IR_FETCH_ADD ? value->type : access_for(author, value->type);
    Place place = {.base = buffer_address(author, 8 * (int32_t)author_choose(author, 4), false)};
    IrInst *comparand = NULL;
    if (op == IR_COMPARE_EXCHANGE)
        comparand = one_in(author, 2) ? access_place(author, place, access, NULL) : leaf(author, value->type);
    return with_access(AUTHOR_EMIT(author, op, value->type, value, place.base, comparand), access);
}

static IrInst *integer_operation(Author *author, IrInst *left, unsigned depth)
{
    IrType type = left->type;
    switch (author_choose(author, 12)) {
    case 0:
        return AUTHOR_EMIT(author, ONE_OF(author, IR_NEG, IR_NOT, IR_BYTE_SWAP), type, left);
    case 1:
        return AUTHOR_EMIT(author, IR_HIGHEST_BIT + author_choose(author, 2), type,
                           with_integer(author, IR_OR, left, 256));
    case 2:
    case 3:
        return AUTHOR_EMIT(author, IR_SHL + author_choose(author, 4), type, left,
                           author_expression(author, TY_I32, depth));
    case 4:
        return checked_arithmetic(author, left, author_expression(author, type, depth));
    case 5:
        return author_comparison(author, IR_SELECT, type, left, author_expression(author, type, depth));
    case 6:
        if (type == TY_I32)
            return author_comparison(author, IR_COMPARE, type, NULL, NULL);
        return AUTHOR_EMIT(author, IR_MUL_HIGH + author_choose(author, 2), type, left,
                           author_expression(author, type, depth));
    case 7:
        return atomic(author, left);
    default:
        return AUTHOR_EMIT(author, ONE_OF(author, IR_ADD, IR_ADD, IR_SUB, IR_MUL, IR_AND, IR_OR, IR_XOR), type, left,
                           author_expression(author, type, depth));
    }
}

static IrInst *float_operation(Author *author, IrInst *left, unsigned depth)
{
    if (one_in(author, 4))
        return AUTHOR_EMIT(author, ONE_OF(author, IR_NEG, IR_ABS, IR_SQRT), left->type, left);
    return AUTHOR_EMIT(author, ONE_OF(author, IR_ADD, IR_SUB, IR_MUL, IR_FLOAT_DIV), left->type, left,
                       author_expression(author, left->type, depth));
}

static IrInst *pointer_operation(Author *author, IrType type)
{
    if (type == TY_BYREF) {
        IrInst *object = leaf(author, TY_REF);
        IrInst *address = AUTHOR_EMIT(author, IR_ADDRESS, type, object, one_in(author, 2) ? small_index(author) : NULL);
        address->scale = 2;
        address->offset = ARRAY_DATA_OFFSET;
        return address;
    }
    if (one_in(author, 2)) {
        IrInst *ensure = AUTHOR_EMIT(author, IR_ENSURE, type, reference_or_null(author, 2));
        ensure->lazy.helper = HELPER_STRING_LITERAL;
        return ensure;
    }
    IrInst *object = AUTHOR_EMIT(author, IR_NEW_OBJECT, type, NULL);
    object->table = author->table;
    return object;
}

static IrInst *operation(Author *author, IrType type, unsigned depth)
{
    if (ir_is_traced(type))
        return pointer_operation(author, type);
    if (one_in(author, 4))
        return load(author, type);
    if (one_in(author, 5))
        return conversion(author, type, depth);
    IrInst *left = author_expression(author, type, depth);
    return ir_is_float(type) ? float_operation(author, left, depth) : integer_operation(author, left, depth);
}

IrInst *author_expression(Author *author, IrType type, unsigned depth)
{
    IrInst *value = !depth || one_in(author, 3) ? leaf(author, type) : operation(author, type, depth - 1);
    if (one_in(author, 3))
        author->recent[author_choose(author, RECENT_VALUES)] = value;
    return value;
}

static const IrShape *bytes_shape(Author *author)
{
    IrShape *shape = ARENA_NEW(author->function->arena, IrShape);
    shape->size = 1 + author_choose(author, (unsigned)ONE_OF(author, 4, 40, 400));
    shape->alignment = 1;
    return shape;
}

static void place_arguments(Author *author, IrCall *call, IrInst **inputs)
{
    IrArgument *arguments = ARENA_ARRAY(author->function->arena, IrArgument, call->argument_count);
    uint32_t used[2] = {0};
    uint32_t limits[2] = {call->kind == CALL_MANAGED ? ARGUMENT_REGISTER_COUNT : NATIVE_ARGUMENT_REGISTER_COUNT,
                          FLOAT_ARGUMENT_REGISTER_COUNT};
    for (uint32_t i = 0; i < call->argument_count; i++) {
        IrPlace place = ir_is_float(inputs[i]->type) ? PLACE_FLOAT : PLACE_INTEGER;
        arguments[i].shape = inputs[i]->op == IR_LOCAL_ADDRESS ? bytes_shape(author) : NULL;
        if (!arguments[i].shape && used[place] < limits[place]) {
            arguments[i].location = (IrLocation){place, used[place]++};
        } else {
            arguments[i].location = (IrLocation){PLACE_STACK, call->stack_bytes};
            call->stack_bytes += arguments[i].shape ? (uint32_t)align_up(arguments[i].shape->size, 8) : 8;
        }
    }
    call->stack_bytes = (uint32_t)align_up(call->stack_bytes, 16);
    call->arguments = arguments;
}

static void receive_results(Author *author, uint32_t count)
{
    IrInst *results[RESULT_REGISTER_COUNT];
    uint32_t used[2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        results[i] = AUTHOR_EMIT(author, IR_RESULT, author_type(author), NULL);
        IrPlace place = ir_is_float(results[i]->type) ? PLACE_FLOAT : PLACE_INTEGER;
        results[i]->location = (IrLocation){place, used[place]++};
    }
    for (uint32_t i = 0; i < count; i++)
        author_set(author, variable_of_type(author, results[i]->type), results[i]);
}

/* `arguments` has room for one more. */
void author_call(Author *author, uint32_t argument_count, IrInst **arguments)
{
    IrCall *call = ARENA_NEW(author->function->arena, IrCall);
    call->kind = ONE_OF(author, CALL_MANAGED, CALL_MANAGED, CALL_MANAGED, CALL_RUNTIME, CALL_LEAF, CALL_NATIVE);
    call->target = call->kind == CALL_MANAGED ? (const void *)machine.cell : (const void *)machine.c_function;
    call->argument_count = argument_count;
    place_arguments(author, call, arguments);
    arguments[argument_count] = NULL;
    if (one_in(author, 3)) {
        const void *target = call->kind == CALL_MANAGED ? call->target : *machine.c_function;
        arguments[argument_count] = with_integer(author, IR_OR, author_integer(author, TY_I64, (intptr_t)target), 0);
        call->target = NULL;
    }
    call->is_linked = call->kind == CALL_MANAGED && call->target && one_in(author, 2);
    author_emit(author, IR_CALL, TY_VOID, argument_count + 1, arguments)->call = call;
    receive_results(author, author_choose(author, call->kind == CALL_MANAGED ? RESULT_REGISTER_COUNT + 1 : 3));
}

static void call_statement(Author *author)
{
    IrInst *arguments[MAX_ARGUMENTS + 1];
    uint32_t count = author_choose(author, one_in(author, 4) ? MAX_ARGUMENTS : 4);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] =
            one_in(author, 8) ? buffer_address(author, 0, true) : author_expression(author, author_type(author), 1);
    author_call(author, count, arguments);
}

static void store_statement(Author *author)
{
    IrType type = ONE_OF(author, TY_I32, TY_I32, TY_I64, TY_F32, TY_F64);
    IrType access = access_for(author, type);
    IrInst *value = author_expression(author, type, 2);
    Place place = choose_place(author, access);
    if (!ir_is_float(type) && one_in(author, 2)) {
        IrInst *old = access_place(author, place, access, NULL);
        bool swapped = one_in(author, 3);
        value = AUTHOR_EMIT(author, ONE_OF(author, IR_ADD, IR_SUB, IR_AND, IR_OR, IR_XOR), type, swapped ? value : old,
                            swapped ? old : value);
    }
    access_place(author, place, access, value);
}

static void block_statement(Author *author)
{
    bool upward = one_in(author, 2);
    IrInst *to = buffer_address(author, upward ? WORLD_BUFFER_SIZE / 2 : 3, true);
    IrInst *from = one_in(author, 4) ? NULL : buffer_address(author, upward ? 0 : WORLD_BUFFER_SIZE / 2, true);
    AUTHOR_EMIT(author, from ? IR_COPY : IR_ZERO, TY_VOID, to, from)->shape = bytes_shape(author);
}

static void check_statement(Author *author)
{
    bool is_risky = one_in(author, author->risk_rarity);
    if (one_in(author, 3)) {
        AUTHOR_EMIT(author, IR_NULL_CHECK, TY_VOID, reference_or_null(author, author->risk_rarity));
    } else if (is_risky && one_in(author, 2)) {
        author_comparison(author, IR_CHECK, TY_VOID, NULL, NULL)->integer = ERR_INVALID_CAST;
    } else {
        IrInst *index = with_integer(author, IR_AND, leaf(author, TY_I32), is_risky ? -17 : 7);
        IrInst *length = AUTHOR_EMIT(author, IR_LENGTH, TY_I32, reference_or_null(author, author->risk_rarity));
        length->flags = IR_MAY_FAULT;
        AUTHOR_EMIT(author, IR_BOUNDS_CHECK, TY_VOID, one_in(author, 4) ? author_integer(author, TY_I32, 7) : index,
                    length);
    }
}

void author_statement(Author *author)
{
    unsigned choice = author_choose(author, 16);
    if (one_in(author, author->call_rarity)) {
        call_statement(author);
    } else if (choice < 3) {
        store_statement(author);
    } else if (choice == 3) {
        block_statement(author);
    } else if (choice == 4) {
        check_statement(author);
    } else if (choice == 5) {
        AUTHOR_EMIT(author, IR_POLL, TY_VOID, NULL);
    } else {
        IrType type = author_type(author);
        IrInst *value = author_expression(author, type, author_choose(author, 4));
        author_set(author, variable_of_type(author, type), value);
    }
}
