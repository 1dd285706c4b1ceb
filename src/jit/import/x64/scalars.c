/* The instructions that Math and BitOperations can use. */
#include "jit/import/target.h"
#include "jit/import/x64/methods.h"

static IrInst *build_if_present(Importer *im, X64Simd row, IrInst *first, IrInst *second, unsigned immediate)
{
    IrType type = first->type;
    IrType width = ir_is_float(type) ? TY_V128 : type;
    return simd_has(row, ir_type_size(width)) ? x86_build(im, row, width, type, first, second, immediate) : NULL;
}

static X64Simd float_row(X86Operation operation, const IrInst *value)
{
    return x86_row(operation, value->type == TY_F32 ? LANES_F32 : LANES_F64);
}

static IrInst *build_floats(Importer *im, X86Operation operation, IrInst *first, IrInst *second, unsigned immediate)
{
    return build_if_present(im, float_row(operation, first), first, second, immediate);
}

static IrInst *build_triple(Importer *im, X86Operation operation, IrInst *const *inputs)
{
    IrMachine machine = {.row = float_row(operation, inputs[0]), .width = TY_V128};
    return simd_has(machine.row, 16) ? build_machine(im, IR_MACHINE, inputs[0]->type, machine, inputs, 3) : NULL;
}

static IrInst *take_nan(Importer *im, IrInst *tested, IrInst *other)
{
    static const uint32_t table[IR_MAX_VECTOR_SIZE / sizeof(uint32_t)] = {FIXUP_TAKES_NAN};
    return build_triple(im, OPERATION_FIXUP_SCALAR,
                        (IrInst *[]){other, tested, build_vector_constant(im, TY_V128, table)});
}

/* Null without AVX-512. */
static IrInst *choose_by_range(Importer *im, bool is_maximum, IrInst *left, IrInst *right)
{
    IrInst *chosen = build_floats(im, OPERATION_RANGE_SCALAR, left, right, is_maximum ? RANGE_MAXIMUM : RANGE_MINIMUM);
    return chosen ? take_nan(im, take_nan(im, left, right), chosen) : NULL;
}

/* The instruction gives its second input when the two are equal or unordered. So equal inputs are merged, which orders
 * the zeros, and a NaN on the left is put back. */
static IrInst *choose_float(Importer *im, bool is_maximum, IrInst *left, IrInst *right)
{
    IrInst *chosen = choose_by_range(im, is_maximum, left, right);
    if (chosen)
        return chosen;
    chosen = build_floats(im, is_maximum ? OPERATION_MAX_SCALAR : OPERATION_MIN_SCALAR, left, right, 0);
    IrInst *equal = build_floats(im, OPERATION_COMPARE_SCALAR, left, right, IS_EQUAL);
    if (is_maximum)
        chosen = build_floats(im, OPERATION_AND_NOT, build_floats(im, OPERATION_AND_NOT, left, equal, 0), chosen, 0);
    else
        chosen = build_floats(im, OPERATION_OR, build_floats(im, OPERATION_AND, left, equal, 0), chosen, 0);
    IrInst *is_nan = build_floats(im, OPERATION_COMPARE_SCALAR, left, left, IS_UNORDERED);
    IrInst *nan = build_floats(im, OPERATION_AND, is_nan, left, 0);
    return build_floats(im, OPERATION_OR, build_floats(im, OPERATION_AND_NOT, is_nan, chosen, 0), nan, 0);
}

static IrInst *estimate(Importer *im, X86Operation finer, X64Simd single, IrInst *value)
{
    IrInst *result = build_floats(im, finer, value, value, 0);
    return result || value->type != TY_F32 ? result : build_if_present(im, single, value, value, 0);
}

IrInst *target_scalar(Importer *im, ScalarOperation operation, IrInst *const *inputs)
{
    IrInst *first = inputs[0];
    switch (operation) {
    case SCALAR_ROUND_TO_EVEN:
    case SCALAR_FLOOR:
    case SCALAR_CEILING:
    case SCALAR_TRUNCATE:
        return build_floats(im, OPERATION_ROUND_SCALAR, first, first, ROUND_TO_EVEN + operation - SCALAR_ROUND_TO_EVEN);
    case SCALAR_MULTIPLY_ADD:
        return build_triple(im, OPERATION_FMADD_SCALAR, inputs);
    case SCALAR_MIN:
    case SCALAR_MAX:
        return choose_float(im, operation == SCALAR_MAX, first, inputs[1]);
    case SCALAR_MIN_NATIVE:
        return build_floats(im, OPERATION_MIN_SCALAR, first, inputs[1], 0);
    case SCALAR_MAX_NATIVE:
        return build_floats(im, OPERATION_MAX_SCALAR, first, inputs[1], 0);
    case SCALAR_RECIPROCAL:
        return estimate(im, OPERATION_RECIPROCAL_14_SCALAR, SIMD_RCPSS, first);
    case SCALAR_RECIPROCAL_SQRT:
        return estimate(im, OPERATION_RECIPROCAL_SQRT_14_SCALAR, SIMD_RSQRTSS, first);
    case SCALAR_LEADING_ZEROS:
        return build_if_present(im, SIMD_LZCNT, first, NULL, 0);
    case SCALAR_TRAILING_ZEROS:
        return build_if_present(im, SIMD_TZCNT, first, NULL, 0);
    case SCALAR_SET_BITS:
        return build_if_present(im, SIMD_POPCNT, first, NULL, 0);
    }
    return NULL;
}
