/* jit/ir/lanes.h: operations on the lanes of vectors, the same on every target. jit/ir/lanes.def lists them.
 * They are IR_LANES instructions until the optimizer has found the constants among their inputs. Then, and in the
 * baseline tier at once, the target turns each into instructions of its own.
 * Invariant: an IR_LANES is made only if lanes_cost says that the target has a way, and none reaches the back end. */
#pragma once

#include "jit/ir/ir.h"

/* Each signed type is followed by its unsigned one. */
typedef enum LaneType {
    LANES_I8,
    LANES_U8,
    LANES_I16,
    LANES_U16,
    LANES_I32,
    LANES_U32,
    LANES_I64,
    LANES_U64,
    LANES_F32,
    LANES_F64,
    LANE_TYPE_COUNT
} LaneType;

typedef enum LaneOperation {
#define LANE_OPERATION(name, ...) LANES_##name,
#include "jit/ir/lanes.def"
#undef LANE_OPERATION
    LANE_OPERATION_COUNT
} LaneOperation;

enum { LANES_MAX_INPUTS = 3 };

extern const char *const lane_type_words[];
extern const char *const lane_operation_words[];

static inline bool lane_is_float(LaneType lane)
{
    return lane >= LANES_F32;
}

static inline bool lane_is_unsigned(LaneType lane)
{
    return !lane_is_float(lane) && lane & 1;
}

/* How a lane is loaded, stored, or named as a part. */
static inline IrType lane_access(LaneType lane)
{
    static const uint8_t accesses[LANE_TYPE_COUNT] = {TY_I8,  TY_U8,  TY_I16, TY_U16, TY_I32,
                                                      TY_I32, TY_I64, TY_I64, TY_F32, TY_F64};
    return accesses[lane];
}

static inline uint32_t lane_size(LaneType lane)
{
    return ir_type_size(lane_access(lane));
}

static inline LaneType lane_of_integers(uint32_t size, bool is_unsigned)
{
    return (LaneType)(2 * __builtin_ctz(size) + is_unsigned);
}

/* A lane of a constant, with zeros above it. */
uint64_t lane_read(const uint8_t *bytes, uint32_t size, uint32_t index);
void lane_write(uint8_t *bytes, uint32_t size, uint32_t index, uint64_t bits);
/* The bits of an IR_CONST, as a lane would hold them. */
uint64_t lane_bits_of(const IrInst *constant);

/* Makes `inst` the constant that a load of `access` from `bytes` gives, if a constant can hold that. */
IrInst *lanes_rewrite_constant(IrFunction *function, IrInst *inst, IrType access, const uint8_t *bytes);

uint32_t lanes_input_count(LaneOperation operation);
IrType lanes_input_type(IrLanes lanes, uint32_t index);
IrType lanes_result_type(IrLanes lanes);

/* An IR_LANES that is in no block. */
IrInst *lanes_new(IrFunction *function, IrLanes lanes, IrInst *const *inputs);

/* Computes a vector from inputs that are all constant. False if they are not, or it does not know the operation. */
bool lanes_evaluate(IrLanes lanes, IrInst *const *inputs, uint8_t result[IR_MAX_VECTOR_SIZE]);

/* How many instructions the target needs at most, or -1 if there are inputs for which it has no way. */
int lanes_cost(Arena *scratch, IrLanes lanes);

/* The target's. If this is 8, then lanes may be those of an F64, which holds a Vector64. */
extern const uint32_t target_narrowest_vector_size;

/* The target's. Puts its instructions before `inst` and returns the value to use instead, or null if it has no way.
 * It may leave instructions that nothing uses. */
IrInst *target_lower_lanes(IrFunction *function, IrInst *inst);
