/* Has the target turn each operation on lanes into its own instructions. Definitions go before their uses, so that
 * the target can look at how an input is computed. */
#include "jit/ir/lanes.h"
#include "jit/opt/optimizer.h"

static bool has_lanes(const IrFunction *function)
{
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_LANES)
                return true;
    return false;
}

bool opt_lower_lanes(Optimizer *opt)
{
    if (!has_lanes(opt->function))
        return false;
    opt_analyze(opt);
    for (uint32_t i = 0; i < opt->function->blocks.count; i++) {
        IR_EACH_INST(opt->tree_order[i], inst) {
            if (inst->op != IR_LANES)
                continue;
            opt_resolve_inputs(inst);
            IrInst *lowered = target_lower_lanes(opt->function, inst);
            ASSERT(lowered);
            opt_replace(opt, inst, lowered);
        }
    }
    opt_resolve_all(opt);
    opt_remove_dead_code(opt);
    return true;
}
