/* Expands the X86 methods on integers that are more than one instruction. */
#include "jit/import/x64/methods.h"

#include "jit/ir/build.h"

bool expand_bit_field(X86Call *site)
{
    Importer *im = site->im;
    IrInst *control = site->arguments[1];
    if (site->call->count == 3) {
        IrInst *length = build_binary(im, IR_SHL, TY_I32, site->arguments[2], build_integer(im, TY_I32, 8));
        control = build_binary(im, IR_OR, TY_I32, control, length);
    }
    return x86_give(site, x86_build(im, site->row, site->result, site->result, site->arguments[0], control, 0));
}

bool expand_bit_scan(X86Call *site)
{
    return x86_give(site, build_unary(site->im, site->method->number, site->result, site->arguments[0]));
}

static IrInst *high_product(Importer *im, IrInst *left, IrInst *right)
{
    if (left->type == TY_I64)
        return build_binary(im, IR_MUL_HIGH_UN, TY_I64, left, right);
    IrInst *wide_left = build_extend(im, TY_I64, TY_U32, left);
    IrInst *product = build_binary(im, IR_MUL, TY_I64, wide_left, build_extend(im, TY_I64, TY_U32, right));
    IrInst *high = build_binary(im, IR_SHR_UN, TY_I64, product, build_integer(im, TY_I32, 32));
    return build_unary(im, IR_TRUNCATE, TY_I32, high);
}

bool expand_wide_product(X86Call *site)
{
    Importer *im = site->im;
    IrInst *const *arguments = site->arguments;
    if (site->call->count == 3) {
        IrInst *low = build_binary(im, IR_MUL, site->result, arguments[0], arguments[1]);
        build_store(im, place_unchecked(arguments[2], 0), site->result, low);
    }
    return x86_give(site, high_product(im, arguments[0], arguments[1]));
}

/* The processor has one fault for both failures, so neither is left to it. It is no pure operation, which could move up
 * past the checks. */
static IrInst *divide_unsigned(Importer *im, IrInst *lower, IrInst *upper, IrInst *divisor)
{
    IrType type = divisor->type;
    build_check(im, IR_NE, divisor, build_integer(im, type, 0), ERR_DIVIDE_BY_ZERO);
    build_check(im, IR_ULT, upper, divisor, ERR_OVERFLOW);
    IrMachine machine = {.row = SIMD_DIV, .width = type};
    return build_machine(im, IR_MACHINE_STORE, type, machine, (IrInst *[]){lower, upper, divisor}, 3);
}

/* All ones if it is negative, else zero. */
static IrInst *sign_of(Importer *im, IrInst *value)
{
    return build_binary(im, IR_SHR, value->type, value, build_integer(im, TY_I32, ir_type_bits(value->type) - 1));
}

static IrInst *negate_if(Importer *im, IrInst *value, IrInst *sign)
{
    return build_binary(im, IR_SUB, value->type, build_binary(im, IR_XOR, value->type, value, sign), sign);
}

/* Divides the magnitudes. */
static IrInst *divide_signed(Importer *im, IrInst *lower, IrInst *upper, IrInst *divisor)
{
    IrType type = divisor->type;
    IrInst *sign = sign_of(im, upper);
    IrInst *divisor_sign = sign_of(im, divisor);
    IrInst *inverted = build_binary(im, IR_XOR, type, upper, sign);
    IrInst *negated = negate_if(im, upper, sign);
    IrInst *upper_magnitude = build_select(im, IR_EQ, lower, build_integer(im, type, 0), negated, inverted);
    IrInst *lower_magnitude = negate_if(im, lower, sign);
    IrInst *magnitude = divide_unsigned(im, lower_magnitude, upper_magnitude, negate_if(im, divisor, divisor_sign));
    IrInst *quotient_sign = build_binary(im, IR_XOR, type, sign, divisor_sign);
    IrInst *greatest = build_integer(im, type, type == TY_I32 ? INT32_MAX : INT64_MAX);
    build_check(im, IR_ULE, magnitude, build_binary(im, IR_SUB, type, greatest, quotient_sign), ERR_OVERFLOW);
    return negate_if(im, magnitude, quotient_sign);
}

bool expand_division(X86Call *site)
{
    Importer *im = site->im;
    const Signature *signature = site->call->signature;
    IrInst *lower = site->arguments[0];
    IrInst *divisor = site->arguments[2];
    IrType type = divisor->type;
    IrInst *quotient = is_unsigned_type(signature->parameters[2])
                           ? divide_unsigned(im, lower, site->arguments[1], divisor)
                           : divide_signed(im, lower, site->arguments[1], divisor);
    IrInst *remainder = build_binary(im, IR_SUB, type, lower, build_binary(im, IR_MUL, type, quotient, divisor));
    IrLocal *pair = ir_new_local(im->function, require_shape(im, signature->return_type), 0);
    build_store(im, place_of_local(pair), type, quotient);
    build_store(im, place_plus(place_of_local(pair), ir_type_size(type)), type, remainder);
    return give(im, value_of_temporary(im, pair, signature->return_type));
}
