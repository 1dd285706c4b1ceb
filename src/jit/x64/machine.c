#include "jit/x64/machine.h"

#include "jit/x64/emitter.h"
#include "os/cpu.h"

#include <string.h>

#define NONE NO_INPUT
const MachineRoles machine_roles[FORM_BARE + 1] = {
    [FORM_UNARY] = {1, NONE, NONE, 0, NONE},    [FORM_BINARY] = {2, NONE, 0, 1, NONE},
    [FORM_REVERSED] = {2, NONE, 1, 0, NONE},    [FORM_TERNARY] = {3, 0, 1, 2, NONE},
    [FORM_FUSED] = {3, 0, 1, 2, NONE},          [FORM_SHIFT] = {1, NONE, NONE, 0, NONE},
    [FORM_OUTWARD] = {1, NONE, NONE, NONE, 0},  [FORM_BLEND] = {3, NONE, 0, 1, NONE},
    [FORM_TEST] = {2, NONE, NONE, 1, 0},        [FORM_GATHER] = {4, 0, 3, 1, NONE},
    [FORM_MASKED_STORE] = {3, NONE, 1, 0, 2},   [FORM_STORE_AT_RDI] = {3, NONE, NONE, 2, 1},
    [FORM_DIVISION] = {3, NONE, NONE, 2, NONE}, [FORM_ADDRESS] = {1, NONE, NONE, 0, NONE},
    [FORM_FIXED] = {0, NONE, NONE, NONE, NONE}, [FORM_BARE] = {0, NONE, NONE, NONE, NONE},
};
#undef NONE

IrInst *machine_original_mask(IrInst *value)
{
    if (value->op != IR_MACHINE || value->machine.row < SIMD_PMOVB2M || value->machine.row > SIMD_PMOVQ2M)
        return value;
    const IrInst *vector = value->inputs[0];
    bool is_inverse = vector->op == IR_MACHINE && vector->machine.width == value->machine.width &&
                      vector->machine.row == SIMD_PMOVM2B + (value->machine.row - SIMD_PMOVB2M);
    return is_inverse ? vector->inputs[0] : value;
}

bool machine_is_all_ones(const IrInst *value)
{
    return value->op == IR_VECTOR_CONST && value->bytes[0] == UINT8_MAX &&
           memcmp(value->bytes, value->bytes + 1, size_of(value) - 1) == 0;
}

unsigned machine_broadcast_size(const IrInst *value)
{
    if (value->op != IR_MACHINE || value->input_count != 1)
        return 0;
    switch (value->machine.row) {
    case SIMD_BROADCASTSS:
    case SIMD_PBROADCASTD:
    case SIMD_PBROADCASTD_GENERAL:
        return 4;
    case SIMD_BROADCASTSD:
    case SIMD_PBROADCASTQ:
    case SIMD_PBROADCASTQ_GENERAL:
        return 8;
    default:
        return 0;
    }
}

bool machine_may_read_memory(const IrInst *inst, unsigned size)
{
    const SimdRow *row = machine_row(inst);
    unsigned needed = simd_memory_size(inst->machine.row, machine_width(inst));
    bool rounds = inst->machine.detail && !(row->traits & SIMD_IMMEDIATE);
    /* Legacy SSE would fault on an address that is not aligned. */
    bool is_strict = needed == 16 && !cpu_has(CPU_AVX);
    return needed <= size && !rounds && !is_strict && !(row->traits & SIMD_REGISTER_ONLY) &&
           row->memory != COVERS_PACKED;
}

RegisterSet machine_destroyed(const IrInst *inst)
{
    switch (machine_row(inst)->form) {
    case FORM_BLEND:
        return cpu_has(CPU_AVX) ? 0 : register_bit(XMM0);
    case FORM_STORE_AT_RDI:
        return register_bit(RDI);
    case FORM_DIVISION:
        return register_bit(RAX) | register_bit(RDX);
    default:
        return 0;
    }
}
