/* jit/regalloc/target.h: what a target gives the register allocators.
 * The emitter keeps scratch registers for itself, and with them it accepts any input in any location. So an
 * allocator has only three duties:
 *  - A result gets a register of its class. That may be the register of an input that is not needed afterwards.
 *  - No value outlives an instruction in a register that the instruction destroys. Inputs and the result may use one.
 *  - Codegen.live is set before a safepoint, and leaves out the result. */
#pragma once

#include "jit/regalloc/codegen.h"

typedef struct TargetRegisters {
    RegisterSet integers; /* the allocatable ones */
    RegisterSet floats;
    Location integer_scratch; /* target_move leaves these two alone, unless told to write them */
    Location float_scratch;
} TargetRegisters;

extern const TargetRegisters target_registers;

static inline RegisterSet target_class(const Codegen *gen, IrType type)
{
    return (ir_is_float(type) ? target_registers.floats : target_registers.integers) & ~gen->withheld;
}

RegisterSet target_destroyed(const IrInst *inst);

/* Where an instruction would best find an input, or leave its result; LOCATION_FOLDED if it does not matter.
 * For an arrival the result's register is a fact. */
Location target_preferred_input(const IrInst *inst, uint32_t index);
Location target_preferred_result(const IrInst *inst);

void target_begin_block(Codegen *gen, uint32_t layout_index, bool is_hot_loop_head);
void target_emit(Codegen *gen, const IrInst *inst, Location result);
/* From LOCATION_FOLDED, computes the value. */
void target_move(Codegen *gen, Location to, Location from, const IrInst *value);
