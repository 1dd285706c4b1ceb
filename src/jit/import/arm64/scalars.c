/* The instructions that Math and BitOperations can use. */
#include "jit/arm64/insns.h"
#include "jit/import/target.h"
#include "jit/import/vectors.h"

static const struct {
    uint16_t insn;
    uint8_t input_count;
} rows[] = {
    [SCALAR_ROUND_TO_EVEN] = {A64_FRINTN, 1},
    [SCALAR_FLOOR] = {A64_FRINTM, 1},
    [SCALAR_CEILING] = {A64_FRINTP, 1},
    [SCALAR_TRUNCATE] = {A64_FRINTZ, 1},
    [SCALAR_MULTIPLY_ADD] = {A64_FMADD, 3},
    [SCALAR_MIN] = {A64_FMIN, 2},
    [SCALAR_MAX] = {A64_FMAX, 2},
    [SCALAR_MIN_NATIVE] = {A64_FMIN, 2},
    [SCALAR_MAX_NATIVE] = {A64_FMAX, 2},
    [SCALAR_LEADING_ZEROS] = {A64_CLZ, 1},
};

static IrInst *build_row(Importer *im, Arm64Insn insn, IrInst *const *inputs, uint32_t count)
{
    IrType type = inputs[0]->type;
    uint32_t size = ir_is_float(type) ? field_precision(ir_type_size(type)) : field_width(ir_type_size(type));
    return build_machine(im, IR_MACHINE, type, (IrMachine){.row = insn, .width = type, .detail = size}, inputs, count);
}

IrInst *target_scalar(Importer *im, ScalarOperation operation, IrInst *const *inputs)
{
    if (operation == SCALAR_TRAILING_ZEROS) {
        IrInst *reversed = build_row(im, A64_RBIT, inputs, 1);
        return build_row(im, A64_CLZ, &reversed, 1);
    }
    if (operation >= COUNT_OF(rows) || !rows[operation].input_count)
        return NULL;
    return build_row(im, rows[operation].insn, inputs, rows[operation].input_count);
}
