#include "jit/ir/masks.h"

#include "jit/ir/fold_rules.h"
#include "jit/ir/lanes.h"

bool mask_is_image(const IrInst *vector, uint32_t lane_size)
{
    if (vector->op != IR_VECTOR_CONST)
        return mask_image_lane_size(vector) == lane_size;
    uint64_t active = target_active_lane & UINT64_MAX >> (64 - 8 * lane_size);
    for (uint32_t i = 0; i < ir_type_size(vector->type) / lane_size; i++) {
        uint64_t lane = lane_read(vector->bytes, lane_size, i);
        if (lane != 0 && lane != active)
            return false;
    }
    return true;
}

IrInst *fold_machine(IrFunction *function, IrInst *inst)
{
    uint32_t lane_size = mask_source_lane_size(inst);
    if (lane_size && lane_size == mask_image_lane_size(inst->inputs[0]))
        return inst->inputs[0]->inputs[0];
    return target_fold_machine(function, inst);
}
