/* Removes the checks and branches whose outcome the prover can show, and makes divisions unsigned where it can. */
#include "jit/opt/prover.h"

static bool compares_integers(const IrInst *inst)
{
    IrType type = inst->inputs[0]->type;
    return type == inst->inputs[1]->type && (type == TY_I32 || type == TY_I64);
}

static bool always_holds(Prover *prover, const IrInst *inst, IrCondition condition)
{
    return compares_integers(inst) && prover_shows(prover, inst, inst->inputs[0], condition, inst->inputs[1]);
}

static bool simplify(Optimizer *opt, Prover *prover, IrInst *inst)
{
    switch (inst->op) {
    case IR_BOUNDS_CHECK:
    case IR_CHECK:
        if (!always_holds(prover, inst, inst->op == IR_CHECK ? inst->condition : IR_ULT))
            return false;
        ir_remove(inst);
        return true;
    case IR_BRANCH: {
        bool is_taken = always_holds(prover, inst, inst->condition);
        if (!is_taken && !always_holds(prover, inst, ir_negate(inst->condition, TY_I32)))
            return false;
        opt_keep_successor(opt, inst->block, is_taken ? 0 : 1);
        return true;
    }
    case IR_DIV:
    case IR_REM:
        if (ir_range(inst->inputs[1]).low < 0 || !prover_shows(prover, inst, inst->inputs[0], IR_GE, NULL))
            return false;
        inst->op = inst->op == IR_DIV ? IR_DIV_UN : IR_REM_UN;
        return true;
    default:
        return false;
    }
}

bool opt_remove_range_checks(Optimizer *opt)
{
    opt_analyze(opt);
    Prover *prover = prover_new(opt);
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block) {
        if (opt_prune_block(opt, block) || opt_info(opt, block)->is_cold)
            continue;
        IR_EACH_INST(block, inst)
            changed |= simplify(opt, prover, inst);
    }
    if (changed) {
        opt_fold(opt);
        opt_remove_dead_code(opt);
    }
    return changed;
}
