#include "jit/ir/lanes.h"

#include "jit/ir/build.h"

#include <math.h>
#include <string.h>

typedef enum LaneResult { GIVES_VECTOR, GIVES_LANE, GIVES_BITS, GIVES_TRUTH } LaneResult;

const char *const lane_type_words[] = {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64", NULL};

const char *const lane_operation_words[] = {
#define LANE_OPERATION(name, text, inputs, result) text,
#include "jit/ir/lanes.def"
#undef LANE_OPERATION
    NULL};

static const struct {
    uint8_t input_count;
    uint8_t result;
} operations[] = {
#define LANE_OPERATION(name, text, inputs, result) {inputs, GIVES_##result},
#include "jit/ir/lanes.def"
#undef LANE_OPERATION
};

uint64_t lane_read(const uint8_t *bytes, uint32_t size, uint32_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + (size_t)index * size, size);
    return bits;
}

void lane_write(uint8_t *bytes, uint32_t size, uint32_t index, uint64_t bits)
{
    memcpy(bytes + (size_t)index * size, &bits, size);
}

uint64_t lane_bits_of(const IrInst *constant)
{
    if (constant->type != TY_F32)
        return (uint64_t)constant->integer;
    float single = (float)constant->real;
    return lane_read((const uint8_t *)&single, sizeof single, 0);
}

/* An F32 is held as a double, which would not keep the bits of a signalling NaN. */
IrInst *lanes_rewrite_constant(IrFunction *function, IrInst *inst, IrType access, const uint8_t *bytes)
{
    if (ir_is_vector(access)) {
        ir_rewrite_integer(inst, 0)->bytes = ir_intern_vector(function, access, bytes);
        return inst;
    }
    if (access != TY_F32)
        return ir_rewrite_integer(inst, ir_wrap(access, lane_read(bytes, ir_type_size(access), 0)));
    float single;
    memcpy(&single, bytes, sizeof single);
    return isnan(single) ? inst : ir_rewrite_real(inst, single);
}

uint32_t lanes_input_count(LaneOperation operation)
{
    return operations[operation].input_count;
}

IrType lanes_result_type(IrLanes lanes)
{
    switch (operations[lanes.operation].result) {
    case GIVES_VECTOR:
        return lanes.vector;
    case GIVES_LANE:
        return ir_value_type(lane_access(lanes.lane));
    case GIVES_BITS:
        return lanes.vector == TY_V512 ? TY_I64 : TY_I32;
    default:
        return TY_I32;
    }
}

IrInst *lanes_new(IrFunction *function, IrLanes lanes, IrInst *const *inputs)
{
    IrInst *inst = ir_new_inst(function, IR_LANES, lanes_result_type(lanes), lanes_input_count(lanes.operation));
    inst->lanes = lanes;
    memcpy(inst->inputs, inputs, inst->input_count * sizeof(IrInst *));
    return inst;
}

/* These treat the lanes of floats as bits. */
static bool evaluate_bits(LaneOperation operation, const uint64_t *inputs, uint64_t *result)
{
    uint64_t results[] = {
        [LANES_BROADCAST] = inputs[0],
        [LANES_AND] = inputs[0] & inputs[1],
        [LANES_OR] = inputs[0] | inputs[1],
        [LANES_XOR] = inputs[0] ^ inputs[1],
        [LANES_AND_NOT] = inputs[0] & ~inputs[1],
        [LANES_NOT] = ~inputs[0],
        [LANES_SELECT] = (inputs[0] & inputs[1]) | (~inputs[0] & inputs[2]),
    };
    if (operation >= COUNT_OF(results))
        return false;
    *result = results[operation];
    return true;
}

static bool evaluate_integers(IrLanes lanes, uint64_t left, uint64_t right, uint64_t *result)
{
    unsigned width = 8 * lane_size(lanes.lane);
    uint64_t sign = lane_is_unsigned(lanes.lane) ? 0 : UINT64_C(1) << (width - 1);
    switch (lanes.operation) {
    case LANES_ADD:
        *result = left + right;
        return true;
    case LANES_SUBTRACT:
        *result = left - right;
        return true;
    case LANES_MULTIPLY:
        *result = left * right;
        return true;
    case LANES_NEGATE:
        *result = -left;
        return true;
    case LANES_ADD_SATURATE:
        *result = MIN(left + right, (uint64_t)UINT8_MAX);
        return lanes.lane == LANES_U8;
    case LANES_SHIFT_LEFT:
        *result = left << right % width;
        return true;
    case LANES_SHIFT_RIGHT_UN:
        *result = left >> right % width;
        return true;
    case LANES_LESS:
        *result = (left ^ sign) < (right ^ sign) ? UINT64_MAX : 0;
        return true;
    default:
        return false;
    }
}

static uint64_t lane_of_input(IrLanes lanes, const IrInst *input, uint32_t index)
{
    if (input->op == IR_VECTOR_CONST)
        return lane_read(input->bytes, lane_size(lanes.lane), index);
    bool is_short_vector = input->type == TY_F64 && lanes.operation != LANES_BROADCAST;
    return is_short_vector ? lane_read((const uint8_t *)&input->integer, lane_size(lanes.lane), index)
                           : lane_bits_of(input);
}

bool lanes_evaluate(IrLanes lanes, IrInst *const *inputs, uint8_t result[IR_MAX_VECTOR_SIZE])
{
    uint32_t input_count = lanes_input_count(lanes.operation);
    uint32_t size = lane_size(lanes.lane);
    for (uint32_t i = 0; i < input_count; i++) {
        if (inputs[i]->op != IR_VECTOR_CONST && inputs[i]->op != IR_CONST)
            return false;
    }
    for (uint32_t index = 0; index < ir_type_size(lanes.vector) / size; index++) {
        uint64_t values[LANES_MAX_INPUTS] = {0};
        uint64_t bits = 0;
        for (uint32_t i = 0; i < input_count; i++)
            values[i] = lane_of_input(lanes, inputs[i], index);
        if (!evaluate_bits(lanes.operation, values, &bits) &&
            (lane_is_float(lanes.lane) || !evaluate_integers(lanes, values[0], values[1], &bits)))
            return false;
        lane_write(result, size, index, bits);
    }
    return true;
}

IrType lanes_input_type(IrLanes lanes, uint32_t index)
{
    if (lanes.operation == LANES_BROADCAST)
        return ir_value_type(lane_access(lanes.lane));
    bool is_shift = lanes.operation >= LANES_SHIFT_LEFT && lanes.operation <= LANES_SHIFT_RIGHT_UN;
    return is_shift && index == 1 ? TY_I32 : lanes.vector;
}

/* The target is asked to lower the operation in a function of its own. */
int lanes_cost(Arena *scratch, IrLanes lanes)
{
    IrFunction trial = {.arena = scratch, .body = scratch};
    IrBlock block = {0};
    IrInst *unknowns[LANES_MAX_INPUTS];
    for (uint32_t i = 0; i < lanes_input_count(lanes.operation); i++)
        unknowns[i] = ir_new_inst(&trial, IR_PARAM, lanes_input_type(lanes, i), 0);
    IrInst *inst = lanes_new(&trial, lanes, unknowns);
    ir_insert(&block, NULL, inst);
    if (!target_lower_lanes(&trial, inst))
        return -1;
    int cost = 0;
    for (const IrInst *step = block.first; step != inst; step = step->next)
        cost += step->input_count != 0;
    return cost;
}
