/* jit/regalloc/selection.h: what instruction selection does on every target. Its result is, by value id, the
 * instructions that get no code of their own: nothing uses them, or their users fold them in. */
#pragma once

#include "jit/regalloc/codegen.h"

typedef struct Selection {
    IrFunction *function;
    uint32_t *use_counts; /* these two are indexed by value id */
    bool *folded;
    bool folds_operands; /* false if that is switched off */
} Selection;

/* Counts uses, and folds what is rematerialized. Reserves the slot that localloc needs. */
Selection selection_open(Codegen *gen);

/* Has each address whose index extends an I32 with zeros use that I32 itself, unless `is_unfit` is set for its id.
 * `is_unfit` may be null. */
void selection_narrow_indexes(const Selection *selection, const IrFunction *function, const bool *is_unfit);

/* Takes an instruction's inputs away, and its uses of them with it. */
void selection_drop_inputs(const Selection *selection, IrInst *inst);

/* Drops what is unused, and offers each instruction that remains to the target, users first. */
void selection_run(const Selection *selection, const IrFunction *function,
                   void (*select_inputs)(const Selection *selection, IrInst *inst));
