/* Intrinsics of scalar arithmetic. */
#include "jit/import/intrinsics.h"

static IrType first_parameter(const Call *call)
{
    return shape_scalar(call->signature->parameters[0]);
}

INTRINSIC_HANDLER(float_unary)
{
    IrType type = first_parameter(call);
    return ir_is_float(type) && give_scalar(im, build_unary(im, variant, type, scalar_argument(im, call, 0)));
}

INTRINSIC_HANDLER(reciprocal)
{
    IrInst *divisor = scalar_argument(im, call, 0);
    if (variant)
        divisor = build_unary(im, IR_SQRT, divisor->type, divisor);
    return give_scalar(im, build_binary(im, IR_FLOAT_DIV, divisor->type, build_real(im, divisor->type, 1), divisor));
}

INTRINSIC_HANDLER(multiply_add)
{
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

INTRINSIC_HANDLER(choose_integer)
{
    Type *type = call->signature->return_type;
    if (!is_integer_type(type))
        return false;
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

INTRINSIC_HANDLER(count_bits)
{
    IrInst *bits = scalar_argument(im, call, 0);
    IrType type = bits->type;
    int width = (int)ir_type_size(type) * 8;
    IrInst *count;
    if (variant == BITS_LOGARITHM) {
        count = build_unary(im, IR_HIGHEST_BIT, type, build_binary(im, IR_OR, type, bits, build_integer(im, type, 1)));
    } else {
        count = build_unary(im, variant == BITS_LEADING_ZEROS ? IR_HIGHEST_BIT : IR_LOWEST_BIT, type, bits);
        if (variant == BITS_LEADING_ZEROS)
            count = build_binary(im, IR_XOR, type, count, build_integer(im, type, width - 1));
        IrInst *zero = build_integer(im, type, 0);
        count = build_select(im, IR_NE, bits, zero, count, build_integer(im, type, width));
    }
    return give_scalar(im, value_as_scalar(im, value_scalar(count, NULL), TY_I32));
}

INTRINSIC_HANDLER(swap_bytes)
{
    IrType type = first_parameter(call);
    return (type == TY_I32 || type == TY_I64) &&
           give_scalar(im, build_unary(im, IR_BYTE_SWAP, type, scalar_argument(im, call, 0)));
}
