/* Finds the row of a vector method, and has the handlers that compute with lanes or answer questions. */
#include "jit/import/vector_methods.h"

#include "os/cpu.h"
#include "types/known.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name_space;
    const char *name; /* of the static class; the struct has `1 after it */
    uint32_t size;    /* 0 for the one that the processor decides */
} classes[] = {
    {"System.Numerics", "Vector", 0},
    {"System.Runtime.Intrinsics", "Vector64", 8},
    {"System.Runtime.Intrinsics", "Vector128", 16},
    {"System.Runtime.Intrinsics", "Vector256", 32},
    {"System.Runtime.Intrinsics", "Vector512", 64},
};

/* The size in bytes of the vectors that a class is about; 0 for any other type. */
static uint32_t class_size(const Type *type)
{
    if (type->module != core_types.module || type->name[0] != 'V')
        return 0;
    size_t length = strcspn(type->name, "`");
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strncmp(type->name, classes[i].name, length) == 0 && !classes[i].name[length] &&
            strcmp(type->name_space, classes[i].name_space) == 0)
            return classes[i].size ? classes[i].size : cpu_portable_vector_size();
    }
    return 0;
}

bool lane_of_element(const Type *element, LaneType *lane)
{
    static const uint8_t elements[LANE_TYPE_COUNT] = {ELEMENT_I1, ELEMENT_U1, ELEMENT_I2, ELEMENT_U2, ELEMENT_I4,
                                                      ELEMENT_U4, ELEMENT_I8, ELEMENT_U8, ELEMENT_R4, ELEMENT_R8};
    for (*lane = 0; *lane < LANE_TYPE_COUNT; ++*lane) {
        if (element->element == elements[*lane])
            return true;
    }
    *lane = element->element == ELEMENT_I ? LANES_I64 : LANES_U64;
    return element->element == ELEMENT_I || element->element == ELEMENT_U;
}

bool lanes_of_type(Importer *im, Type *type, IrLanes *lanes)
{
    LaneType lane;
    if (type->storage != STORAGE_STRUCT || type->argument_count != 1 || !class_size(type) ||
        !lane_of_element(type->arguments[0], &lane))
        return false;
    const IrShape *shape = require_shape(im, type);
    *lanes = (IrLanes){.lane = (uint8_t)lane, .vector = (uint8_t)shape->pieces[0].type};
    return shape->piece_count == 1 && ir_is_float_or_vector(lanes->vector);
}

IrInst *build_lanes(Importer *im, IrLanes lanes, LaneOperation operation, IrInst *const *inputs)
{
    for (uint32_t i = 0; i < lanes_input_count(operation); i++) {
        if (!inputs[i] || im->failed)
            return NULL;
    }
    lanes.operation = (uint8_t)operation;
    IrInst *inst = lanes_new(im->function, lanes, inputs);
    inst->il_offset = im->unit->offset;
    inst->inline_frame = im->unit->inline_frame;
    if (im->optimizing && lanes_cost(im->arena, lanes) >= 0)
        return build_append(im, inst);
    ir_insert(im->block, NULL, inst);
    IrInst *lowered = target_lower_lanes(im->function, inst);
    ir_remove(inst);
    return lowered;
}

/* The lanes are those of the last vector among the arguments; but the values of a shuffle have the same size as its
 * indices, and selection is blind to lanes. A scalar argument stands for a vector that has it in every lane. */
static bool gather_inputs(Importer *im, const Call *call, uint32_t count, IrLanes *lanes, IrInst **inputs)
{
    Type *const *parameters = call->signature->parameters;
    uint32_t last = count;
    while (call->count == count && last > 0 && !lanes_of_type(im, parameters[last - 1], lanes))
        last--;
    if (call->count != count || last == 0)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (parameters[i]->storage == STORAGE_STRUCT)
            inputs[i] = vector_argument(im, call, i);
        else
            inputs[i] = build_lanes(im, *lanes, LANES_BROADCAST, (IrInst *[]){scalar_argument(im, call, i)});
    }
    return true;
}

static bool give_result(Importer *im, const Call *call, IrInst *result)
{
    Type *type = call->signature->return_type;
    if (!result)
        return false;
    return type->storage == STORAGE_STRUCT ? give_vector(im, call, result) : give(im, value_scalar(result, type));
}

static IrInst *apply(Importer *im, const Call *call, LaneOperation operation, IrLanes *lanes)
{
    IrInst *inputs[LANES_MAX_INPUTS];
    if (!gather_inputs(im, call, lanes_input_count(operation), lanes, inputs))
        return NULL;
    return build_lanes(im, *lanes, operation, inputs);
}

static IrInst *apply_twice(Importer *im, const Call *call, LaneOperation first, LaneOperation second)
{
    IrLanes lanes = {0};
    IrInst *between = apply(im, call, first, &lanes);
    return build_lanes(im, lanes, second, &between);
}

static IrInst *invert(Importer *im, IrInst *truth)
{
    return truth ? build_compare(im, IR_EQ, truth, build_integer(im, TY_I32, 0)) : NULL;
}

static INTRINSIC_HANDLER(vector_operate)
{
    return give_result(im, call, apply(im, call, variant, &(IrLanes){0}));
}

static INTRINSIC_HANDLER(vector_differ)
{
    return give_result(im, call, invert(im, apply(im, call, LANES_ALL_EQUAL, &(IrLanes){0})));
}

static INTRINSIC_HANDLER(vector_holds_for_all)
{
    return give_result(im, call, apply_twice(im, call, variant, LANES_ALL_SET));
}

static INTRINSIC_HANDLER(vector_holds_for_any)
{
    return give_result(im, call, invert(im, apply_twice(im, call, variant, LANES_NONE_SET)));
}

static INTRINSIC_HANDLER(vector_dot_product)
{
    return give_result(im, call, apply_twice(im, call, LANES_MULTIPLY, LANES_SUM));
}

static IrInst *build_equals(Importer *im, IrLanes lanes, IrInst *vector, int32_t number)
{
    IrInst *scalar = build_integer(im, TY_I32, number);
    return build_lanes(im, lanes, LANES_EQUAL, (IrInst *[]){vector, build_lanes(im, lanes, LANES_BROADCAST, &scalar)});
}

static void check_no_lane(Importer *im, IrLanes lanes, IrInst *mask, ErrorKind otherwise)
{
    IrInst *is_clear = build_lanes(im, lanes, LANES_NONE_SET, &mask);
    if (is_clear)
        build_check(im, IR_NE, is_clear, build_integer(im, TY_I32, 0), otherwise);
}

/* Of the integers, a target divides at most those of I32. */
static INTRINSIC_HANDLER(vector_divide)
{
    IrLanes lanes = {0};
    IrInst *inputs[2];
    IrInst *quotient = gather_inputs(im, call, 2, &lanes, inputs) ? build_lanes(im, lanes, LANES_DIVIDE, inputs) : NULL;
    if (quotient && !lane_is_float(lanes.lane)) {
        ASSERT(lanes.lane == LANES_I32);
        check_no_lane(im, lanes, build_equals(im, lanes, inputs[1], 0), ERR_DIVIDE_BY_ZERO);
        IrInst *extremes[] = {build_equals(im, lanes, inputs[0], INT32_MIN), build_equals(im, lanes, inputs[1], -1)};
        check_no_lane(im, lanes, build_lanes(im, lanes, LANES_AND, extremes), ERR_OVERFLOW);
    }
    return give_result(im, call, quotient);
}

static INTRINSIC_HANDLER(vector_shift)
{
    Type *const *parameters = call->signature->parameters;
    IrLanes lanes;
    if (parameters[1]->storage == STORAGE_STRUCT)
        return variant == LANES_SHIFT_LEFT && vector_operate(im, call, LANES_SHIFT_LEFT_EACH);
    if (!lanes_of_type(im, parameters[0], &lanes))
        return false;
    IrInst *inputs[] = {vector_argument(im, call, 0), scalar_argument(im, call, 1)};
    return give_result(im, call, build_lanes(im, lanes, variant, inputs));
}

static INTRINSIC_HANDLER(vector_count_lanes)
{
    const Type *owner = call->method->owner;
    LaneType lane;
    return lane_of_element(owner->arguments[0], &lane) &&
           give_scalar(im, build_integer(im, TY_I32, class_size(owner) / lane_size(lane)));
}

static INTRINSIC_HANDLER(vector_is_lane_supported)
{
    return give(im, value_boolean(im, lane_of_element(call->method->owner->arguments[0], &(LaneType){0})));
}

static INTRINSIC_HANDLER(vector_is_accelerated)
{
    uint32_t size = class_size(call->method->owner);
    return give(im, value_boolean(im, size >= target_narrowest_vector_size && size <= cpu_preferred_vector_size()));
}

INTRINSIC_HANDLER(skip_for_lane_type)
{
    return lane_of_element(call->method->arguments[0], &(LaneType){0});
}

typedef struct VectorMethod {
    const char *name;
    IntrinsicHandler *handler;
    int variant;
} VectorMethod;

static const VectorMethod methods[] = {
#define VECTOR_METHOD(...) {__VA_ARGS__},
#include "jit/import/vector_methods.def"
#undef VECTOR_METHOD
};

static int compare_with_row(const void *name, const void *row)
{
    return strcmp(name, ((const VectorMethod *)row)->name);
}

/* The name of a method that implements an interface's explicitly starts with that of the interface. */
static const VectorMethod *find_method(const Method *method)
{
    const char *dot = strrchr(method->name, '.');
    return bsearch(dot ? dot + 1 : method->name, methods, COUNT_OF(methods), sizeof *methods, compare_with_row);
}

bool is_vector_method(const Method *method)
{
    return class_size(method->owner) && method_is_static(method) && find_method(method);
}

INTRINSIC_HANDLER(expand_vector_method)
{
    const VectorMethod *row = find_method(call->method);
    return row->handler(im, call, row->variant);
}
