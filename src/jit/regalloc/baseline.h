/* jit/regalloc/baseline.h: the baseline tier's allocator, for IR whose values stay in their blocks.
 * A value has one place at a time: a register, until a call or a shortage sends it to a slot for good.
 * Guarantees: time is linear in the size of the IR and of the stack maps. */
#pragma once

#include "jit/regalloc/codegen.h"

/* Finds last uses and orders the blocks, which the prolog must wait for. Returns what baseline_emit needs. */
const IrInst **baseline_prepare(Codegen *gen);

/* Allocates while it emits, so the frame grows until the end. */
void baseline_emit(Codegen *gen, const IrInst **last_users);
