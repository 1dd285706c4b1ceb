/* jit/regalloc/target.h: what a target gives the register allocators.
 * The emitter keeps scratch registers for itself, and with them it accepts any input in any location. So an
 * allocator has only three duties:
 *  - A result gets a register of its class. That may be the register of an input that is not needed afterwards.
 *  - No value outlives an instruction in a register that the instruction destroys. Inputs and the result may use one.
 *  - Codegen.live is set before a safepoint, and leaves out the result. */
#pragma once

#include "jit/regalloc/codegen.h"

typedef struct TargetRegisters {
    RegisterSet classes[CLASS_COUNT]; /* the allocatable ones */
    RegisterSet further;              /* vector registers that only some instructions can name */
    Location scratch[CLASS_COUNT];    /* target_move leaves these alone, unless told to write them */
} TargetRegisters;

extern const TargetRegisters target_registers;

/* Whether the instruction's vectors may be in the further registers. One of TY_V512 always may. */
bool target_names_further(const IrInst *inst);

static inline RegisterSet target_class(const Codegen *gen, IrType type, bool may_go_further)
{
    RegisterSet further = may_go_further || type == TY_V512 ? target_registers.further : 0;
    return (target_registers.classes[register_class(type)] | further) & ~gen->withheld;
}

static inline RegisterSet target_allocatable(void)
{
    const RegisterSet *classes = target_registers.classes;
    return classes[CLASS_INTEGER] | classes[CLASS_VECTOR] | classes[CLASS_MASK] | target_registers.further;
}

RegisterSet target_destroyed(const IrInst *inst);

/* Where an instruction would best find an input, or leave its result; LOCATION_FOLDED if it does not matter.
 * For an arrival the result's register is a fact. */
Location target_preferred_input(const IrInst *inst, uint32_t index);
Location target_preferred_result(const IrInst *inst);
/* The input whose register the result would best take over. */
uint32_t target_overwritten_input(const IrInst *inst);

void target_begin_block(Codegen *gen, uint32_t layout_index, bool is_hot_loop_head);
void target_emit(Codegen *gen, const IrInst *inst, Location result);
/* From LOCATION_FOLDED, computes the value. */
void target_move(Codegen *gen, Location to, Location from, const IrInst *value);
