/* Division by a constant d as multiplication by m = floor(2^p / d) + 1, keeping the bits above p. With the excess
 * e = m * d - 2^p, that is exact for every dividend whose magnitude times e is below 2^p. */
#include "jit/ir/fold_rules.h"

typedef unsigned __int128 Wide;

typedef struct Reciprocal {
    Wide multiplier;
    unsigned precision;
} Reciprocal;

/* The least precision, from `precision` up, that is exact for dividends of `bits` bits. */
static Reciprocal find_reciprocal(uint64_t divisor, unsigned bits, unsigned precision)
{
    for (;; precision++) {
        Wide power = (Wide)1 << precision;
        Wide multiplier = power / divisor + 1;
        if (multiplier * divisor - power <= power >> bits)
            return (Reciprocal){multiplier, precision};
    }
}

static IrInst *apply(IrFunction *function, IrInst *before, IrOp op, IrInst *value, uint64_t operand)
{
    return operand == 0 ? value : ir_emit_with_integer(function, before, op, value, (int64_t)operand);
}

static IrInst *combine(IrFunction *function, IrInst *before, IrOp op, IrInst *left, IrInst *right)
{
    return ir_emit(function, before, op, left->type, left, right);
}

static IrInst *divide_unsigned_32(IrFunction *function, IrInst *at, IrInst *value, uint64_t divisor)
{
    Reciprocal reciprocal = find_reciprocal(divisor, ir_range(value).low >= 0 ? 31 : 32, 32);
    IrInst *wide = ir_emit_extend(function, at, TY_I64, TY_U32, value);
    if (reciprocal.multiplier >> 32 == 0 && reciprocal.precision < 64) {
        wide = apply(function, at, IR_MUL, wide, (uint64_t)reciprocal.multiplier);
        wide = apply(function, at, IR_SHR_UN, wide, reciprocal.precision);
    } else {
        wide = apply(function, at, IR_MUL_HIGH_UN, wide, UINT64_MAX / divisor + 1);
    }
    return ir_emit(function, at, IR_TRUNCATE, TY_I32, wide, NULL);
}

static IrInst *divide_unsigned_64(IrFunction *function, IrInst *at, IrInst *value, uint64_t divisor)
{
    Reciprocal reciprocal = find_reciprocal(divisor, ir_range(value).low >= 0 ? 63 : 64, 64);
    IrInst *high = apply(function, at, IR_MUL_HIGH_UN, value, (uint64_t)reciprocal.multiplier);
    if (reciprocal.multiplier >> 64 == 0)
        return apply(function, at, IR_SHR_UN, high, reciprocal.precision - 64);
    /* The multiplier's 65th bit adds the dividend once more. Halving first keeps the sum from overflowing. */
    IrInst *half = apply(function, at, IR_SHR_UN, combine(function, at, IR_SUB, value, high), 1);
    return apply(function, at, IR_SHR_UN, combine(function, at, IR_ADD, half, high), reciprocal.precision - 65);
}

/* Rounds toward zero. The divisor is positive. */
static IrInst *divide_signed(IrFunction *function, IrInst *at, IrInst *value, uint64_t divisor)
{
    unsigned bits = ir_type_bits(value->type);
    IrInst *sign = apply(function, at, IR_SHR, value, bits - 1);
    if (fold_is_power_of_two(divisor)) {
        unsigned shift = (unsigned)__builtin_ctzll(divisor);
        IrInst *bias = apply(function, at, IR_SHR_UN, sign, bits - shift);
        return apply(function, at, IR_SHR, combine(function, at, IR_ADD, value, bias), shift);
    }
    Reciprocal reciprocal = find_reciprocal(divisor, bits - 1, bits);
    IrInst *floor = NULL;
    if (bits == 32) {
        IrInst *wide = ir_emit_extend(function, at, TY_I64, TY_I32, value);
        wide = apply(function, at, IR_MUL, wide, (uint64_t)reciprocal.multiplier);
        floor =
            ir_emit(function, at, IR_TRUNCATE, TY_I32, apply(function, at, IR_SHR, wide, reciprocal.precision), NULL);
    } else {
        IrInst *high = apply(function, at, IR_MUL_HIGH, value, (uint64_t)reciprocal.multiplier);
        if (reciprocal.multiplier >> 63)
            high = combine(function, at, IR_ADD, high, value);
        floor = apply(function, at, IR_SHR, high, reciprocal.precision - 64);
    }
    return combine(function, at, IR_SUB, floor, sign);
}

bool ir_expand_division(IrFunction *function, IrInst *inst)
{
    bool is_signed = inst->op == IR_DIV || inst->op == IR_REM;
    if ((!is_signed && inst->op != IR_DIV_UN && inst->op != IR_REM_UN) || !ir_is_constant(inst->inputs[1]))
        return false;
    IrInst *value = inst->inputs[0];
    IrInst *constant = inst->inputs[1];
    bool is_negative = is_signed && constant->integer < 0;
    uint64_t divisor = is_negative ? -(uint64_t)constant->integer : ir_unsigned(constant);
    if (divisor < 2 || divisor >> 63)
        return false;

    IrInst *quotient = NULL;
    if (is_signed)
        quotient = divide_signed(function, inst, value, divisor);
    else if (fold_is_power_of_two(divisor))
        quotient = apply(function, inst, IR_SHR_UN, value, (unsigned)__builtin_ctzll(divisor));
    else
        quotient = (inst->type == TY_I32 ? divide_unsigned_32 : divide_unsigned_64)(function, inst, value, divisor);

    if (inst->op == IR_REM || inst->op == IR_REM_UN) {
        ir_rewrite(function, inst, IR_SUB, value, apply(function, inst, IR_MUL, quotient, divisor));
    } else if (is_negative) {
        ir_rewrite(function, inst, IR_NEG, quotient, NULL);
    } else {
        ir_rewrite(function, inst, quotient->op, quotient->inputs[0],
                   quotient->input_count > 1 ? quotient->inputs[1] : NULL);
        ir_remove(quotient);
    }
    return true;
}
