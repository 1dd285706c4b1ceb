/* Chooses between a constant, a single row and a recipe, and has the steps that recipes are made of. */
#include "jit/x64/lowering.h"

#include "jit/ir/fold.h"

const uint32_t target_narrowest_vector_size = 16;

static const uint16_t single_rows[LANE_OPERATION_COUNT][LANE_TYPE_COUNT] = {
#define ROW(name) SIMD_##name
#define LANE_ROWS(operation, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64) \
    [LANES_##operation] = {ROW(i8),  ROW(u8),  ROW(i16), ROW(u16), ROW(i32), \
                           ROW(u32), ROW(i64), ROW(u64), ROW(f32), ROW(f64)},
#include "jit/x64/lane_rows.def"
#undef LANE_ROWS
#undef ROW
};

static Recipe *const recipes[LANE_OPERATION_COUNT] = {
    [LANES_BROADCAST] = recipe_broadcast,
    [LANES_AND] = recipe_logic,
    [LANES_OR] = recipe_logic,
    [LANES_XOR] = recipe_logic,
    [LANES_AND_NOT] = recipe_logic,
    [LANES_NOT] = recipe_not,
    [LANES_SELECT] = recipe_select,
    [LANES_ADD_SATURATE] = recipe_saturate,
    [LANES_SUBTRACT_SATURATE] = recipe_saturate,
    [LANES_MULTIPLY] = recipe_multiply,
    [LANES_DIVIDE] = recipe_divide,
    [LANES_MULTIPLY_ADD] = recipe_multiply_add,
    [LANES_NEGATE] = recipe_negate,
    [LANES_ABS] = recipe_abs,
    [LANES_MIN] = recipe_choose,
    [LANES_MAX] = recipe_choose,
    [LANES_MIN_NATIVE] = recipe_choose,
    [LANES_MAX_NATIVE] = recipe_choose,
    [LANES_MIN_NUMBER] = recipe_choose_number,
    [LANES_MAX_NUMBER] = recipe_choose_number,
    [LANES_ROUND] = recipe_round,
    [LANES_FLOOR] = recipe_round,
    [LANES_CEILING] = recipe_round,
    [LANES_TRUNCATE] = recipe_round,
    [LANES_SHIFT_LEFT] = recipe_shift,
    [LANES_SHIFT_RIGHT] = recipe_shift,
    [LANES_SHIFT_RIGHT_UN] = recipe_shift,
    [LANES_EQUAL] = recipe_compare,
    [LANES_LESS] = recipe_compare,
    [LANES_LESS_EQUAL] = recipe_compare,
    [LANES_GREATER] = recipe_compare,
    [LANES_GREATER_EQUAL] = recipe_compare,
    [LANES_TO_SIGNED] = recipe_to_integer,
    [LANES_TO_UNSIGNED] = recipe_to_integer,
    [LANES_WIDEN_LOWER] = recipe_widen,
    [LANES_WIDEN_UPPER] = recipe_widen,
    [LANES_NARROW] = recipe_narrow,
    [LANES_NARROW_SATURATE] = recipe_narrow_saturate,
    [LANES_SHUFFLE] = recipe_shuffle,
    [LANES_SHUFFLE_NATIVE] = recipe_shuffle,
    [LANES_SUM] = recipe_sum,
    [LANES_SIGN_BITS] = recipe_sign_bits,
    [LANES_ALL_EQUAL] = recipe_all_equal,
    [LANES_ALL_SET] = recipe_test,
    [LANES_NONE_SET] = recipe_test,
};

static bool are_all_built(IrInst *const *inputs, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!inputs[i])
            return false;
    }
    return true;
}

static IrInst *simplify(Lowering to, IrInst *inst)
{
    IrInst *folded = ir_fold(to.function, inst);
    if (folded != inst)
        ir_remove(inst);
    return folded;
}

IrInst *lower_row(Lowering to, IrType type, X64Simd row, unsigned immediate, uint32_t count, IrInst *const *inputs)
{
    if (row == SIMD_NONE || !simd_has(row, ir_type_size(to.vector)) || !are_all_built(inputs, count))
        return NULL;
    IrInst *inst = ir_emit(to.function, to.before, IR_MACHINE, type, inputs[0], count > 1 ? inputs[1] : NULL);
    ir_resize_inputs(to.function, inst, count);
    for (uint32_t i = 2; i < count; i++)
        inst->inputs[i] = inputs[i];
    inst->machine = (IrMachine){.row = (uint16_t)row, .immediate = (uint8_t)immediate, .width = (uint8_t)to.vector};
    return inst;
}

IrInst *lower_unary(Lowering to, X64Simd row, IrInst *input, unsigned immediate)
{
    return lower_row(to, to.vector, row, immediate, 1, &input);
}

IrInst *lower_binary(Lowering to, X64Simd row, IrInst *left, IrInst *right, unsigned immediate)
{
    return lower_row(to, to.vector, row, immediate, 2, (IrInst *[]){left, right});
}

IrInst *lower_constant(Lowering to, const uint8_t *bytes)
{
    IrInst *constant = ir_emit(to.function, to.before, IR_VECTOR_CONST, to.vector, NULL, NULL);
    constant->bytes = ir_intern_vector(to.function, to.vector, bytes);
    return constant;
}

IrInst *lower_splat(Lowering to, uint64_t bits)
{
    uint8_t bytes[IR_MAX_VECTOR_SIZE];
    for (uint32_t i = 0; i < lane_count(to); i++)
        lane_write(bytes, lane_size(to.lane), i, bits);
    return lower_constant(to, bytes);
}

IrInst *lower_integer(Lowering to, int64_t integer)
{
    return ir_emit_integer(to.function, to.before, TY_I32, integer);
}

IrInst *lower_part(Lowering to, IrType access, IrInst *vector, uint32_t offset)
{
    if (!vector)
        return NULL;
    IrInst *part = ir_emit(to.function, to.before, IR_PART, ir_value_type(access), vector, NULL);
    part->access = (uint8_t)access;
    part->offset = (int32_t)offset;
    return simplify(to, part);
}

IrInst *lower_widened(Lowering to, IrInst *value)
{
    return value ? simplify(to, ir_emit(to.function, to.before, IR_WIDEN, to.vector, value, NULL)) : NULL;
}

IrInst *lower_joined(Lowering to, IrInst *lower, IrInst *upper)
{
    if (!lower || !upper)
        return NULL;
    IrInst *joined = ir_emit(to.function, to.before, IR_WITH_PART, to.vector, lower_widened(to, lower), upper);
    joined->access = upper->type;
    joined->offset = (int32_t)ir_type_size(upper->type);
    return simplify(to, joined);
}

static IrInst *lower_any(Lowering to, LaneOperation operation, IrInst *const *inputs)
{
    uint32_t count = lanes_input_count(operation);
    uint8_t bytes[IR_MAX_VECTOR_SIZE];
    if (!are_all_built(inputs, count))
        return NULL;
    if (lanes_evaluate((IrLanes){(uint8_t)operation, (uint8_t)to.lane, (uint8_t)to.vector}, inputs, bytes))
        return lower_constant(to, bytes);
    IrInst *single = lower_row(to, to.vector, single_rows[operation][to.lane], 0, count, inputs);
    return single || !recipes[operation] ? single : recipes[operation](to, operation, inputs);
}

IrInst *lower_operation(Lowering to, LaneOperation operation, IrInst *first, IrInst *second)
{
    return lower_any(to, operation, (IrInst *[LANES_MAX_INPUTS]){first, second});
}

IrInst *lower_select(Lowering to, IrInst *condition, IrInst *yes, IrInst *no)
{
    return lower_any(to, LANES_SELECT, (IrInst *[]){condition, yes, no});
}

IrInst *target_lower_lanes(IrFunction *function, IrInst *inst)
{
    return lower_any((Lowering){function, inst, inst->lanes.vector, inst->lanes.lane}, inst->lanes.operation,
                     inst->inputs);
}
