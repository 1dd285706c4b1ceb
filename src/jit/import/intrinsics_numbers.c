/* Intrinsics of scalar arithmetic. */
#include "jit/import/intrinsics.h"
#include "jit/import/target.h"
#include "jit/ir/build.h"

static IrType first_parameter(const Call *call)
{
    return shape_scalar(call->signature->parameters[0]);
}

INTRINSIC_HANDLER(float_unary)
{
    IrType type = first_parameter(call);
    return ir_is_float(type) && give_scalar(im, build_unary(im, variant, type, scalar_argument(im, call, 0)));
}

/* Only for the overloads that take floats and nothing else. */
INTRINSIC_HANDLER(float_instruction)
{
    IrInst *inputs[3];
    for (uint32_t i = 0; i < call->count; i++) {
        if (!ir_is_float(shape_scalar(call->signature->parameters[i])))
            return false;
    }
    for (uint32_t i = 0; i < call->count; i++)
        inputs[i] = scalar_argument(im, call, i);
    IrInst *result = target_scalar(im, variant, inputs);
    return result && give_scalar(im, result);
}

INTRINSIC_HANDLER(reciprocal)
{
    if (float_instruction(im, call, variant ? SCALAR_RECIPROCAL_SQRT : SCALAR_RECIPROCAL))
        return true;
    IrInst *divisor = scalar_argument(im, call, 0);
    if (variant)
        divisor = build_unary(im, IR_SQRT, divisor->type, divisor);
    return give_scalar(im, build_binary(im, IR_FLOAT_DIV, divisor->type, build_real(im, divisor->type, 1), divisor));
}

INTRINSIC_HANDLER(multiply_add)
{
    if (float_instruction(im, call, SCALAR_MULTIPLY_ADD))
        return true;
    IrInst *left = scalar_argument(im, call, 0);
    IrInst *product = build_binary(im, IR_MUL, left->type, left, scalar_argument(im, call, 1));
    return give_scalar(im, build_binary(im, IR_ADD, left->type, product, scalar_argument(im, call, 2)));
}

INTRINSIC_HANDLER(convert_to_integer)
{
    Type *type = call->method->arguments[0];
    if (!is_integer_type(type))
        return false;
    Storage target = type->storage;
    if (target == STORAGE_NATIVE)
        target = is_unsigned_type(type) ? STORAGE_U8 : STORAGE_I8;
    return give_scalar(im, convert_number(im, scalar_argument(im, call, 0), target));
}

INTRINSIC_HANDLER(choose_number)
{
    Type *type = call->signature->return_type;
    if (!is_integer_type(type))
        return float_instruction(im, call, variant == IR_LT ? SCALAR_MIN : SCALAR_MAX);
    IrInst *left = scalar_argument(im, call, 0);
    IrInst *right = scalar_argument(im, call, 1);
    IrCondition condition = variant + (is_unsigned_type(type) ? IR_ULT - IR_LT : 0);
    return give(im, value_scalar(build_select(im, condition, left, right, left, right), type));
}

INTRINSIC_HANDLER(multiply_wide)
{
    Type *const *parameters = call->signature->parameters;
    if (call->count != 3 || parameters[0] != parameters[1])
        return false;
    IrInst *left = scalar_argument(im, call, 0);
    IrInst *right = scalar_argument(im, call, 1);
    IrInst *low = build_binary(im, IR_MUL, TY_I64, left, right);
    build_store(im, place_unchecked(scalar_argument(im, call, 2), 0), TY_I64, low);
    return give_scalar(
        im, build_binary(im, is_unsigned_type(parameters[0]) ? IR_MUL_HIGH_UN : IR_MUL_HIGH, TY_I64, left, right));
}

/* An operation of the target does not fold, so a constant goes the portable way. */
static IrInst *count_on_target(Importer *im, ScalarOperation operation, IrInst *bits)
{
    IrInst *count = bits->op == IR_CONST ? NULL : target_scalar(im, operation, &bits);
    if (count)
        count->flags |= IR_NON_NEGATIVE;
    return count;
}

static IrInst *from_top(Importer *im, IrInst *index)
{
    return build_binary(im, IR_XOR, index->type, index, build_integer(im, index->type, ir_type_bits(index->type) - 1));
}

static IrInst *count_zeros(Importer *im, bool are_leading, IrInst *bits)
{
    IrType type = bits->type;
    IrInst *count = count_on_target(im, are_leading ? SCALAR_LEADING_ZEROS : SCALAR_TRAILING_ZEROS, bits);
    if (count)
        return count;
    count = are_leading ? from_top(im, build_unary(im, IR_HIGHEST_BIT, type, bits))
                        : build_unary(im, IR_LOWEST_BIT, type, bits);
    IrInst *zero = build_integer(im, type, 0);
    return build_select(im, IR_NE, bits, zero, count, build_integer(im, type, ir_type_bits(type)));
}

static IrInst *logarithm(Importer *im, IrInst *bits)
{
    bits = build_binary(im, IR_OR, bits->type, bits, build_integer(im, bits->type, 1));
    IrInst *zeros = count_on_target(im, SCALAR_LEADING_ZEROS, bits);
    return zeros ? from_top(im, zeros) : build_unary(im, IR_HIGHEST_BIT, bits->type, bits);
}

INTRINSIC_HANDLER(count_bits)
{
    IrInst *bits = scalar_argument(im, call, 0);
    IrInst *count;
    if (variant == BITS_SET && bits->op == IR_CONST)
        count = build_integer(im, TY_I32, __builtin_popcountll(ir_unsigned(bits)));
    else if (variant == BITS_SET)
        count = count_on_target(im, SCALAR_SET_BITS, bits);
    else
        count = variant == BITS_LOGARITHM ? logarithm(im, bits) : count_zeros(im, variant == BITS_LEADING_ZEROS, bits);
    return count && give_scalar(im, value_as_scalar(im, value_scalar(count, NULL), TY_I32));
}

INTRINSIC_HANDLER(swap_bytes)
{
    IrType type = first_parameter(call);
    return (type == TY_I32 || type == TY_I64) &&
           give_scalar(im, build_unary(im, IR_BYTE_SWAP, type, scalar_argument(im, call, 0)));
}
