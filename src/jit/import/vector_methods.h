/* jit/import/vector_methods.h: expands the portable vector API: Vector128 and its kin, and Vector<T>.
 * Vector2, Vector3, Vector4, Quaternion and Plane are written in terms of Vector128, so only their conversions are
 * here. A handler that declines may leave instructions that nothing uses. */
#pragma once

#include "jit/import/vectors.h"
#include "jit/ir/lanes.h"

/* Whether jit/import/vector_methods.def has a row for a method of CoreLib. */
bool is_vector_method(const Method *method);
IntrinsicHandler expand_vector_method;

/* For CoreLib's checks that T may be the element of a vector. */
IntrinsicHandler skip_for_lane_type;

/* False unless the type is one that vectors can have as their element. */
bool lane_of_element(const Type *element, LaneType *lane);
/* False unless the type is a generic vector of such an element, held in one register. Leaves `operation` zero. */
bool lanes_of_type(Importer *im, Type *type, IrLanes *lanes);

/* Null if the target has no way, or if an input is null. */
IrInst *build_lanes(Importer *im, IrLanes lanes, LaneOperation operation, IrInst *const *inputs);

/* The handlers. What a vector has beyond the part that it was made from: */
enum { REST_ZERO, REST_ANY };
enum { CONSTANT_ZERO, CONSTANT_ONE, CONSTANT_ALL_BITS, CONSTANT_INDICES };

/* vector_parts.c */
IntrinsicHandler vector_reinterpret, vector_create, vector_create_scalar, vector_constant, vector_get_lane,
    vector_with_lane, vector_get_upper, vector_with_half, vector_load, vector_store;
