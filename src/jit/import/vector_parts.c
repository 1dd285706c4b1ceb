/* The handlers that make vectors, take them apart, and move them to and from memory. */
#include "jit/import/vector_methods.h"

#include <string.h>

static Type *parameter(const Call *call, uint32_t index)
{
    return call->signature->parameters[index];
}

static IrInst *build_zero_vector(Importer *im, IrType type)
{
    return build_vector_constant(im, type, ir_zero_vector);
}

static bool is_one_vector(const IrShape *shape)
{
    return shape->piece_count == 1 && ir_is_vector(shape->pieces[0].type);
}

/* A small struct whose T, if it has one, is an element that vectors can have. */
static const IrShape *convertible_shape(Importer *im, Type *type)
{
    if (type->storage != STORAGE_STRUCT ||
        (type->argument_count && !lane_of_element(type->arguments[0], &(LaneType){0})))
        return NULL;
    const IrShape *shape = require_shape(im, type);
    return shape_is_small(shape) && !shape->pointer_count && !im->failed ? shape : NULL;
}

/* Puts an argument's pieces into a vector, which is null if nothing is in it yet. */
static IrInst *insert_pieces(Importer *im, const Call *call, uint32_t index, IrType type, IrInst *vector,
                             uint32_t offset)
{
    const IrShape *shape = require_shape(im, parameter(call, index));
    Value value = value_as(im, call->arguments[index], parameter(call, index));
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrPiece piece = shape->pieces[i];
        if (!vector && ir_is_float_or_vector(piece.type))
            vector = build_resize(im, type, value.pieces[i]);
        else
            vector = build_with_part(im, piece.type, vector ? vector : build_zero_vector(im, type),
                                     offset + piece.offset, value.pieces[i]);
    }
    return vector;
}

/* The result is the bytes of `vector` from `offset` on. */
static bool give_pieces(Importer *im, const Call *call, IrInst *vector, uint32_t offset)
{
    Type *type = call->signature->return_type;
    const IrShape *shape = require_shape(im, type);
    IrInst **pieces = ARENA_ARRAY(im->arena, IrInst *, shape->piece_count);
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrPiece piece = shape->pieces[i];
        pieces[i] = piece.type == vector->type ? vector : build_part(im, piece.type, vector, offset + piece.offset);
    }
    return give(im, (Value){.kind = VALUE_PIECES, .type = type, .pieces = pieces});
}

INTRINSIC_HANDLER(vector_reinterpret)
{
    const IrShape *from = convertible_shape(im, parameter(call, 0));
    const IrShape *to = convertible_shape(im, call->signature->return_type);
    if (!from || !to)
        return false;
    if (is_one_vector(from) && from->size >= to->size)
        return give_pieces(im, call, vector_argument(im, call, 0), 0);
    if (!is_one_vector(to) || from->size > to->size)
        return false;
    IrType type = to->pieces[0].type;
    /* Clearing the one lane that is left over lets a vector that was only just taken apart be used whole. */
    bool lacks_one_float = from->size + sizeof(float) == to->size;
    IrInst *rest = variant == REST_ZERO && !lacks_one_float ? build_zero_vector(im, type) : NULL;
    IrInst *vector = insert_pieces(im, call, 0, type, rest, 0);
    if (variant == REST_ZERO && lacks_one_float)
        vector = build_with_part(im, TY_F32, vector, from->size, build_real(im, TY_F32, 0));
    return give_vector(im, call, vector);
}

INTRINSIC_HANDLER(vector_get_upper)
{
    IrLanes lanes;
    return lanes_of_type(im, parameter(call, 0), &lanes) &&
           give_pieces(im, call, vector_argument(im, call, 0), ir_type_size(lanes.vector) / 2);
}

INTRINSIC_HANDLER(vector_with_half)
{
    IrLanes lanes;
    if (!lanes_of_type(im, parameter(call, 0), &lanes))
        return false;
    uint32_t offset = variant ? ir_type_size(lanes.vector) / 2 : 0;
    return give_vector(im, call, insert_pieces(im, call, 1, lanes.vector, vector_argument(im, call, 0), offset));
}

/* At most sixteen bytes of lanes, which start at argument `first`. */
static IrInst *gather_lanes(Importer *im, const Call *call, IrType type, LaneType lane, uint32_t first)
{
    enum { SIZE = 16 };
    uint32_t size = lane_size(lane);
    uint32_t count = ir_type_size(type) / size;
    uint8_t constants[SIZE] = {0};
    IrInst *values[SIZE];
    bool has_constants = false;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = scalar_argument(im, call, first + i);
        has_constants |= values[i]->op == IR_CONST;
        if (values[i]->op == IR_CONST)
            lane_write(constants, size, i, lane_bits_of(values[i]));
    }
    bool starts_with_first = lane_is_float(lane) && !has_constants;
    IrInst *vector = starts_with_first ? build_resize(im, type, values[0]) : build_vector_constant(im, type, constants);
    for (uint32_t i = starts_with_first; i < count; i++) {
        if (values[i]->op != IR_CONST)
            vector = build_with_part(im, lane_access(lane), vector, i * size, values[i]);
    }
    return vector;
}

static IrInst *create_from_lanes(Importer *im, const Call *call, IrLanes lanes)
{
    IrInst *vector = build_resize(im, lanes.vector, gather_lanes(im, call, MIN(lanes.vector, TY_V128), lanes.lane, 0));
    for (uint32_t at = ir_type_size(TY_V128); at < ir_type_size(lanes.vector); at += ir_type_size(TY_V128))
        vector = build_with_part(im, TY_V128, vector, at,
                                 gather_lanes(im, call, TY_V128, lanes.lane, at / lane_size(lanes.lane)));
    return vector;
}

/* From two halves, or from one narrower vector over and over. */
static IrInst *create_from_vectors(Importer *im, const Call *call, IrType type)
{
    IrInst *vector = NULL;
    for (uint32_t at = 0, i = 0; at < ir_type_size(type); at += parameter(call, 0)->size, i++)
        vector = insert_pieces(im, call, i % call->count, type, vector, at);
    return vector;
}

INTRINSIC_HANDLER(vector_create)
{
    IrLanes lanes;
    IrInst *vector = NULL;
    if (!lanes_of_type(im, call->signature->return_type, &lanes))
        return false;
    if (parameter(call, 0)->storage == STORAGE_STRUCT)
        vector = convertible_shape(im, parameter(call, 0)) ? create_from_vectors(im, call, lanes.vector) : NULL;
    else if (parameter(call, 0)->storage == STORAGE_REFERENCE)
        return false;
    else if (call->count == 1)
        vector = build_lanes(im, lanes, LANES_BROADCAST, (IrInst *[]){scalar_argument(im, call, 0)});
    else
        vector = create_from_lanes(im, call, lanes);
    return vector && give_vector(im, call, vector);
}

INTRINSIC_HANDLER(vector_create_scalar)
{
    IrLanes lanes;
    if (!lanes_of_type(im, call->signature->return_type, &lanes))
        return false;
    IrInst *lane = scalar_argument(im, call, 0);
    if (variant == REST_ANY && lane_is_float(lanes.lane))
        return give_vector(im, call, build_resize(im, lanes.vector, lane));
    IrType access = variant == REST_ANY ? lane->type : lane_access(lanes.lane);
    return give_vector(im, call, build_with_part(im, access, build_zero_vector(im, lanes.vector), 0, lane));
}

static uint64_t bits_of_number(LaneType lane, uint32_t number)
{
    IrInst constant = {.type = (uint8_t)lane_access(lane), .real = number};
    return lane_is_float(lane) ? lane_bits_of(&constant) : number;
}

INTRINSIC_HANDLER(vector_constant)
{
    IrLanes lanes;
    uint8_t bytes[IR_MAX_VECTOR_SIZE];
    if (!lanes_of_type(im, call->signature->return_type, &lanes))
        return false;
    for (uint32_t i = 0; i < ir_type_size(lanes.vector) / lane_size(lanes.lane); i++) {
        uint64_t bits = bits_of_number(lanes.lane, variant == CONSTANT_INDICES ? i : variant == CONSTANT_ONE);
        lane_write(bytes, lane_size(lanes.lane), i, variant == CONSTANT_ALL_BITS ? UINT64_MAX : bits);
    }
    return give_vector(im, call, build_vector_constant(im, lanes.vector, bytes));
}

/* False unless the index, if there is one, is a constant that is in range. */
static bool find_lane(Importer *im, const Call *call, IrLanes *lanes, uint32_t *offset)
{
    if (!lanes_of_type(im, parameter(call, 0), lanes))
        return false;
    const IrInst *index = call->count > 1 ? scalar_argument(im, call, 1) : build_integer(im, TY_I32, 0);
    *offset = (uint32_t)index->integer * lane_size(lanes->lane);
    return index->op == IR_CONST && (uint64_t)index->integer < ir_type_size(lanes->vector) / lane_size(lanes->lane);
}

INTRINSIC_HANDLER(vector_get_lane)
{
    IrLanes lanes;
    uint32_t offset;
    if (!find_lane(im, call, &lanes, &offset))
        return false;
    IrInst *lane = build_part(im, lane_access(lanes.lane), vector_argument(im, call, 0), offset);
    return give(im, value_scalar(lane, call->signature->return_type));
}

INTRINSIC_HANDLER(vector_with_lane)
{
    IrLanes lanes;
    uint32_t offset;
    if (!find_lane(im, call, &lanes, &offset))
        return false;
    IrInst *vector = vector_argument(im, call, 0);
    return give_vector(im, call,
                       build_with_part(im, lane_access(lanes.lane), vector, offset, scalar_argument(im, call, 2)));
}

/* The argument at `index` is a pointer, and the next, if there is one, a number of lanes to add to it. */
static Place place_of_lanes(Importer *im, const Call *call, uint32_t index, LaneType lane)
{
    IrInst *pointer = scalar_argument(im, call, index);
    if (index + 1 < call->count) {
        IrInst *lanes = value_as_scalar(im, call->arguments[index + 1], TY_I64);
        IrInst *distance = build_binary(im, IR_MUL, TY_I64, lanes, build_integer(im, TY_I64, lane_size(lane)));
        pointer = build_binary(im, IR_ADD, pointer->type, pointer, distance);
    }
    return place_unchecked(pointer, 0);
}

INTRINSIC_HANDLER(vector_load)
{
    IrLanes lanes;
    return lanes_of_type(im, call->signature->return_type, &lanes) &&
           give_vector(im, call, build_load(im, place_of_lanes(im, call, 0, lanes.lane), lanes.vector));
}

INTRINSIC_HANDLER(vector_store)
{
    IrLanes lanes;
    if (!lanes_of_type(im, parameter(call, 0), &lanes))
        return false;
    IrInst *vector = vector_argument(im, call, 0);
    build_store(im, place_of_lanes(im, call, 1, lanes.lane), lanes.vector, vector);
    return true;
}
