/* jit/x64/machine.h: what the MACHINE operations of the IR mean on x86-64.
 * `row` is an X64Simd. The inputs are those of the row's form, in the order that SimdForm lists them. Then:
 *  - An EVEX row may have a TY_MASK. The lanes that it leaves out are zero, or come from one more input.
 *  - With MACHINE_VARIES, the last input gives the immediate or the rounding mode.
 * A float, or a wider vector, may stand for a vector. In a MACHINE_LOAD the operand is an address. A MACHINE_STORE of
 * an OUTWARD row has the address first. A TEST row gives 1 if the X64Condition in `immediate` holds, else 0; if it has
 * only one input, that is tested against itself. A GATHER row has its scale in `immediate`. */
#pragma once

#include "jit/regalloc/selection.h"
#include "jit/x64/simd.h"

/* IrMachine.detail */
enum {
    MACHINE_ROUNDING = 0xF, /* as in X64SimdInsn */
    /* The low bits of the last input count, as many as `immediate` has set. If that input never becomes a constant, the
     * code chooses among copies of the instruction. */
    MACHINE_VARIES = 0x10,
};

enum { NO_INPUT = -1 };

/* Which input goes where. */
typedef struct MachineRoles {
    int count;
    int overwritten;
    int source;
    int operand;
    int reg;
} MachineRoles;

/* Under VEX or EVEX. */
extern const MachineRoles machine_roles[FORM_BARE + 1];

static inline const SimdRow *machine_row(const IrInst *inst)
{
    return &simd_rows[inst->machine.row];
}

static inline unsigned machine_width(const IrInst *inst)
{
    return ir_type_size(inst->machine.width);
}

static inline bool machine_is_test(const IrInst *inst)
{
    return inst->op == IR_MACHINE && machine_row(inst)->form == FORM_TEST;
}

/* Whether the first two inputs may change places. A scalar row copies the other lanes of its first. */
static inline bool machine_commutes(const IrInst *inst)
{
    const SimdRow *row = machine_row(inst);
    if (row->form == FORM_FUSED)
        return !(row->traits & SIMD_XMM_ONLY) || ir_is_float(inst->type);
    return row->traits & SIMD_COMMUTES && inst->op == IR_MACHINE;
}

/* Whether the operand may be `size` bytes of memory with any alignment. */
bool machine_may_read_memory(const IrInst *inst, unsigned size);

static inline bool machine_has_copies(const IrInst *inst)
{
    return inst->machine.detail & MACHINE_VARIES && inst->inputs[inst->input_count - 1]->op != IR_CONST;
}

/* The size of the lane that a value repeats, if it is a plain broadcast of 4 or 8 bytes; else 0. */
unsigned machine_broadcast_size(const IrInst *value);

bool machine_is_all_ones(const IrInst *value);

/* ternary_logic.c. Makes one instruction of a bitwise operation and those that only it uses, where that can be done. */
void machine_merge_logic(const Selection *selection, IrInst *root);

/* For a mask that was turned into a vector and back, the first mask. Otherwise the value itself. */
IrInst *machine_original_mask(IrInst *value);
