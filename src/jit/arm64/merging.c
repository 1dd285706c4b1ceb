/* Merges a selection by a mask into the operation that feeds it, where SVE has one instruction for the two. */
#include "jit/arm64/simd.h"

#include <string.h>

enum { MAX_INPUTS = 4 };

typedef struct Merged {
    uint16_t row;
    uint16_t masked_row;
    bool commutes;
} Merged;

static Merged find_merged(uint16_t row)
{
    static const Merged rows[] = {
#define MERGED(row, masked_row, commutes) {A64_##row, A64_##masked_row, commutes},
#include "jit/arm64/merged_rows.def"
#undef MERGED
    };
    for (const Merged *merged = rows; merged != rows + COUNT_OF(rows); merged++) {
        if (merged->row == row || merged->masked_row == row)
            return *merged;
    }
    return (Merged){row, row, false};
}

/* Logic is the same whatever its lanes. */
static bool has_scale(SimdVariant variant, uint8_t scale)
{
    return variant.scale == scale || (variant.shape == SHAPE_FULL && simd_is_unsized(variant.row));
}

/* `other` is what the lanes outside the mask become, or null for a comparison, which makes them false. */
static void merge(IrFunction *function, IrInst *inst, uint8_t scale, IrInst *other)
{
    const IrInst *operation = inst->inputs[1];
    SimdVariant plain = simd_variant_of(operation->machine);
    Merged merged = find_merged(plain.row);
    SimdVariant masked = {merged.masked_row, SHAPE_MASKED, scale};
    bool is_whole = plain.shape == SHAPE_FULL || plain.shape == SHAPE_ONLY;
    if (!is_whole || !has_scale(plain, scale) || !simd_exists(masked))
        return;
    IrInst *inputs[MAX_INPUTS] = {inst->inputs[0], other};
    IrInst **operands = inputs + strlen(simd_roles(masked)) - operation->input_count;
    memcpy(operands, operation->inputs, operation->input_count * sizeof(IrInst *));
    if (merged.commutes && operands[1] == other) {
        operands[1] = operands[0];
        operands[0] = other;
    }
    if (!other || inputs[1] == other)
        simd_rewrite(function, inst, masked, inputs);
}

void simd_merge_input(IrFunction *function, IrInst *inst)
{
    const IrInst *operation = inst->inputs[1];
    if (operation->op != IR_MACHINE || operation->machine.row < SIMD_NONE)
        return;
    if (inst->machine.row == A64_Z_SEL)
        merge(function, inst, simd_variant_of(inst->machine).scale, inst->inputs[2]);
    else if (operation == inst->inputs[2])
        merge(function, inst, simd_variant_of(operation->machine).scale, NULL);
}
