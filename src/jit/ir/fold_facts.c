/* What the definition of a value proves about it. Each search goes only a few inputs deep. */
#include "jit/ir/fold_rules.h"

enum { SEARCH_DEPTH = 4, MAX_MERGED_INPUTS = 6 };

static bool is_non_null(const IrInst *value, int depth)
{
    if (value->flags & IR_NON_NULL)
        return true;
    switch (value->op) {
    case IR_CONST:
        return (uint64_t)value->integer >= NULL_GUARD_SIZE;
    case IR_POINTER:
    case IR_LOCAL_ADDRESS:
    case IR_THREAD:
    case IR_FRAME:
    case IR_TYPE_OF:
    case IR_NEW_OBJECT:
    case IR_NEW_ARRAY:
    case IR_ENSURE:
        return true;
    case IR_ADDRESS:
    case IR_RETYPE:
        return depth > 0 && is_non_null(value->inputs[0], depth - 1);
    default:
        return false;
    }
}

bool ir_is_non_null(const IrInst *value)
{
    return is_non_null(value, SEARCH_DEPTH);
}

IrRange fold_type_range(IrType access)
{
    int64_t highest = INT64_MAX >> (64 - ir_type_bits(access));
    bool is_unsigned = access == TY_U8 || access == TY_U16 || access == TY_U32;
    return is_unsigned ? (IrRange){0, highest * 2 + 1} : (IrRange){~highest, highest};
}

static IrRange range_of(const IrInst *value, int depth);

/* The exact bounds of an operation, unless it may wrap. */
static IrRange fit(IrType type, __int128 low, __int128 high)
{
    IrRange whole = fold_type_range(type);
    return low >= whole.low && high <= whole.high ? (IrRange){(int64_t)low, (int64_t)high} : whole;
}

static IrRange range_of_shift(const IrInst *value, IrRange shifted)
{
    unsigned bits = ir_type_bits(value->type);
    if (!ir_is_constant(value->inputs[1]))
        return value->op != IR_SHL && shifted.low >= 0 ? (IrRange){0, shifted.high} : fold_type_range(value->type);
    unsigned count = value->inputs[1]->integer & (bits - 1);
    if (value->op == IR_SHL)
        return fit(value->type, shifted.low * ((__int128)1 << count), shifted.high * ((__int128)1 << count));
    if (value->op == IR_SHR || shifted.low >= 0 || count == 0)
        return (IrRange){shifted.low >> count, shifted.high >> count};
    return (IrRange){0, (int64_t)(UINT64_MAX >> (64 - bits + count))};
}

static IrRange range_of_binary(const IrInst *value, IrRange a, IrRange b)
{
    IrRange whole = fold_type_range(value->type);
    bool both_natural = a.low >= 0 && b.low >= 0;
    switch (value->op) {
    case IR_ADD:
        return fit(value->type, (__int128)a.low + b.low, (__int128)a.high + b.high);
    case IR_SUB:
        return fit(value->type, (__int128)a.low - b.high, (__int128)a.high - b.low);
    case IR_MUL:
        return both_natural ? fit(value->type, (__int128)a.low * b.low, (__int128)a.high * b.high) : whole;
    case IR_AND:
        if (a.low < 0 && b.low < 0)
            return whole;
        return (IrRange){0, MIN(a.low < 0 ? whole.high : a.high, b.low < 0 ? whole.high : b.high)};
    case IR_OR:
    case IR_XOR:
        return both_natural ? (IrRange){0, (int64_t)(UINT64_MAX >> __builtin_clzll(a.high | b.high | 1))} : whole;
    case IR_DIV:
    case IR_DIV_UN:
        return both_natural ? (IrRange){0, a.high / MAX(b.low, 1)} : whole;
    default: {
        if (b.low < 0 || b.high == 0)
            return whole;
        bool is_natural = value->op == IR_REM_UN || a.low >= 0;
        return (IrRange){is_natural ? 0 : 1 - b.high, b.high - 1};
    }
    }
}

static IrRange range_of_choice(const IrInst *value, unsigned first, int depth)
{
    if (value->input_count == 0 || value->input_count > MAX_MERGED_INPUTS)
        return fold_type_range(value->type);
    IrRange merged = {INT64_MAX, INT64_MIN};
    for (unsigned i = first; i < value->input_count; i++) {
        IrRange input = range_of(value->inputs[i], depth - 2);
        merged = (IrRange){MIN(merged.low, input.low), MAX(merged.high, input.high)};
    }
    return merged;
}

static IrRange range_from_inputs(const IrInst *value, int depth)
{
    switch (value->op) {
    case IR_EXTEND:
    case IR_TRUNCATE: {
        IrRange input = range_of(value->inputs[0], depth - 1);
        IrRange read = fit(value->op == IR_EXTEND ? value->access : TY_I32, input.low, input.high);
        return fit(value->type, read.low, read.high);
    }
    case IR_SHL:
    case IR_SHR:
    case IR_SHR_UN:
        return range_of_shift(value, range_of(value->inputs[0], depth - 1));
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_DIV:
    case IR_DIV_UN:
    case IR_REM:
    case IR_REM_UN:
        return range_of_binary(value, range_of(value->inputs[0], depth - 1), range_of(value->inputs[1], depth - 1));
    case IR_SELECT:
        return range_of_choice(value, 2, depth);
    case IR_PHI:
        return range_of_choice(value, 0, depth);
    default:
        return fold_type_range(value->type);
    }
}

static IrRange range_of(const IrInst *value, int depth)
{
    IrRange range;
    switch (value->op) {
    case IR_CONST:
        return (IrRange){value->integer, value->integer};
    case IR_COMPARE:
        return (IrRange){0, 1};
    case IR_LENGTH:
        return (IrRange){0, ARRAY_MAX_LENGTH};
    case IR_TYPE_OF:
        return (IrRange){0, INT32_MAX};
    case IR_LOAD:
    case IR_LOAD_LOCAL:
        range = fold_type_range(value->access);
        break;
    default:
        range =
            depth > 0 && !ir_is_traced(value->type) ? range_from_inputs(value, depth) : fold_type_range(value->type);
    }
    if (value->flags & IR_NON_NEGATIVE && range.low < 0 && range.high >= 0)
        range.low = 0;
    return range;
}

IrRange ir_range(const IrInst *value)
{
    return range_of(value, SEARCH_DEPTH);
}
