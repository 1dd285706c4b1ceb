/* Evaluation at compile time. The host's floating point is the target's. */
#include "jit/ir/fold_rules.h"

#include <math.h>
#include <string.h>

typedef __int128 Wide;

static bool set_integer(IrInst *inst, uint64_t bits)
{
    ir_rewrite_integer(inst, (int64_t)bits);
    return true;
}

static bool set_real(IrInst *inst, double real)
{
    ir_rewrite_real(inst, real);
    return true;
}

static bool set_if_fits(IrInst *inst, Wide exact)
{
    return exact == ir_wrap(inst->type, (uint64_t)exact) && set_integer(inst, (uint64_t)exact);
}

static bool set_if_fits_unsigned(IrInst *inst, unsigned __int128 exact)
{
    return exact >> ir_type_bits(inst->type) == 0 && set_integer(inst, (uint64_t)exact);
}

static bool evaluate_throwing(IrInst *inst, const IrInst *left, const IrInst *right)
{
    Wide a = left->integer;
    Wide b = right->integer;
    unsigned __int128 unsigned_a = ir_unsigned(left);
    unsigned __int128 unsigned_b = ir_unsigned(right);
    switch (inst->op) {
    case IR_DIV:
        return b != 0 && set_if_fits(inst, a / b);
    case IR_REM:
        return b != 0 && b != -1 && set_if_fits(inst, a % b);
    case IR_DIV_UN:
        return unsigned_b != 0 && set_if_fits_unsigned(inst, unsigned_a / unsigned_b);
    case IR_REM_UN:
        return unsigned_b != 0 && set_if_fits_unsigned(inst, unsigned_a % unsigned_b);
    case IR_ADD_OVF:
        return set_if_fits(inst, a + b);
    case IR_SUB_OVF:
        return set_if_fits(inst, a - b);
    case IR_MUL_OVF:
        return set_if_fits(inst, a * b);
    case IR_ADD_OVF_UN:
        return set_if_fits_unsigned(inst, unsigned_a + unsigned_b);
    case IR_SUB_OVF_UN:
        return set_if_fits_unsigned(inst, unsigned_a - unsigned_b);
    case IR_MUL_OVF_UN:
        return set_if_fits_unsigned(inst, unsigned_a * unsigned_b);
    default:
        return false;
    }
}

static bool evaluate_integers(IrInst *inst, const IrInst *left, const IrInst *right)
{
    uint64_t a = ir_unsigned(left);
    uint64_t b = ir_unsigned(right);
    unsigned bits = ir_type_bits(inst->type);
    unsigned count = b & (bits - 1);
    switch (inst->op) {
    case IR_ADD:
        return set_integer(inst, a + b);
    case IR_SUB:
        return set_integer(inst, a - b);
    case IR_MUL:
        return set_integer(inst, a * b);
    case IR_MUL_HIGH:
        return set_integer(inst, (uint64_t)((Wide)left->integer * right->integer >> 64));
    case IR_MUL_HIGH_UN:
        return set_integer(inst, (uint64_t)((unsigned __int128)a * b >> 64));
    case IR_AND:
        return set_integer(inst, a & b);
    case IR_OR:
        return set_integer(inst, a | b);
    case IR_XOR:
        return set_integer(inst, a ^ b);
    case IR_SHL:
        return set_integer(inst, a << count);
    case IR_SHR:
        return set_integer(inst, (uint64_t)(left->integer >> count));
    case IR_SHR_UN:
        return set_integer(inst, a >> count);
    case IR_ROTATE_LEFT:
        return set_integer(inst, a << count | a >> ((bits - count) & (bits - 1)));
    case IR_NEG:
        return set_integer(inst, -a);
    case IR_NOT:
        return set_integer(inst, ~a);
    case IR_BYTE_SWAP:
        return set_integer(inst, __builtin_bswap64(a) >> (64 - bits));
    case IR_HIGHEST_BIT:
        return set_integer(inst, 63 - (unsigned)__builtin_clzll(a | 1));
    case IR_LOWEST_BIT:
        return set_integer(inst, a ? (unsigned)__builtin_ctzll(a) : 0);
    case IR_EXTEND:
        return set_integer(inst, (uint64_t)ir_wrap(inst->access, a));
    case IR_TRUNCATE:
        return set_integer(inst, a);
    default:
        return evaluate_throwing(inst, left, right);
    }
}

/* Rounding twice, through a double, gives these operations their correct F32 result. */
static bool evaluate_reals(IrInst *inst, double a, double b)
{
    switch (inst->op) {
    case IR_ADD:
        return set_real(inst, a + b);
    case IR_SUB:
        return set_real(inst, a - b);
    case IR_MUL:
        return set_real(inst, a * b);
    case IR_FLOAT_DIV:
        return set_real(inst, a / b);
    case IR_NEG:
        return set_real(inst, -a);
    case IR_ABS:
        return set_real(inst, fabs(a));
    case IR_SQRT:
        return a >= 0 && set_real(inst, sqrt(a));
    case IR_FLOAT_TO_FLOAT:
        return set_real(inst, a);
    default:
        return false;
    }
}

static uint64_t saturate(double real, unsigned bits, bool is_signed)
{
    uint64_t highest = UINT64_MAX >> (64 - bits + is_signed);
    if (isnan(real))
        return 0;
    if (real >= (double)highest)
        return highest;
    if (!is_signed)
        return real <= 0 ? 0 : (uint64_t)real;
    return real <= (double)(int64_t)~highest ? ~highest : (uint64_t)(int64_t)real;
}

/* A constant is held as a double, which would not keep the bits of a signalling F32 NaN. */
static bool evaluate_bitcast(IrInst *inst, const IrInst *input)
{
    float single = 0;
    uint32_t bits = (uint32_t)input->integer;
    if (inst->type == TY_F32) {
        memcpy(&single, &bits, sizeof single);
        return !isnan(single) && set_real(inst, single);
    }
    if (input->type != TY_F32)
        return set_integer(inst, (uint64_t)input->integer);
    single = (float)input->real;
    memcpy(&bits, &single, sizeof bits);
    return set_integer(inst, bits);
}

bool fold_constants(IrInst *inst)
{
    const IrInst *left = inst->inputs[0];
    const IrInst *right = inst->inputs[inst->input_count - 1];
    bool is_single = inst->type == TY_F32;
    switch (inst->op) {
    case IR_INT_TO_FLOAT:
        return set_real(inst, is_single ? (float)left->integer : (double)left->integer);
    case IR_UINT_TO_FLOAT:
        return set_real(inst, is_single ? (float)ir_unsigned(left) : (double)ir_unsigned(left));
    case IR_FLOAT_TO_INT:
    case IR_FLOAT_TO_UINT:
        return set_integer(inst, saturate(left->real, ir_type_bits(inst->type), inst->op == IR_FLOAT_TO_INT));
    case IR_BITCAST:
        return evaluate_bitcast(inst, left);
    default:
        if (ir_is_float(inst->type))
            return evaluate_reals(inst, left->real, right->real);
        return (inst->type == TY_I32 || inst->type == TY_I64) && evaluate_integers(inst, left, right);
    }
}
