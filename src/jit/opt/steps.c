/* A counter that is still read after its next value is made needs two registers, and a move and a jump on the back
 * edge. So the step is taken again at the end of the trip, where the new value can overwrite the old. */
#include "jit/opt/counted.h"

typedef struct Stepper {
    Optimizer *opt;
    IrInst **late_steps; /* by the id of the early one */
    uint32_t count;
} Stepper;

static bool is_read_after(const Loop *loop, const IrInst *phi, const IrInst *next)
{
    bool has_passed = false;
    VECTOR_EACH(block, &loop->blocks) {
        IR_EACH_INST(*block, inst) {
            for (unsigned i = 0; has_passed && i < inst->input_count; i++)
                if (inst->inputs[i] == phi && inst->op != IR_BRANCH)
                    return true;
            has_passed |= inst == next;
        }
    }
    return false;
}

static bool add_late_steps(Stepper *stepper, const Loop *loop)
{
    Optimizer *opt = stepper->opt;
    IrBlock *header = loop->header;
    uint32_t back_edge = !opt_dominates(opt, header, header->predecessors.items[0]);
    bool changed = false;
    IR_EACH_PHI(header, phi) {
        const IrInst *step = opt_step_of(opt, loop, phi, back_edge);
        const IrInst *next = phi->inputs[back_edge];
        if (!step || !ir_is_constant(step) || !is_read_after(loop, phi, next))
            continue;
        if (!stepper->late_steps)
            stepper->late_steps = OPT_ARRAY(opt, IrInst *, stepper->count);
        IrInst *end = header->predecessors.items[back_edge]->last;
        stepper->late_steps[next->id] = ir_emit_with_integer(opt->function, end, IR_ADD, phi, step->integer);
        changed = true;
    }
    return changed;
}

static void use_late_steps(const Stepper *stepper, IrInst *inst)
{
    for (unsigned i = 0; i < inst->input_count; i++) {
        IrInst *late = inst->inputs[i]->id < stepper->count ? stepper->late_steps[inst->inputs[i]->id] : NULL;
        if (!late)
            continue;
        const IrInst *point = inst->op == IR_PHI ? inst->block->predecessors.items[i]->last : inst;
        if (point->block == late->block ? point == point->block->last
                                        : opt_dominates(stepper->opt, late->block, point->block))
            inst->inputs[i] = late;
    }
}

bool opt_delay_steps(Optimizer *opt)
{
    opt_analyze(opt);
    Stepper stepper = {.opt = opt, .count = opt->function->inst_count};
    bool changed = false;
    VECTOR_EACH(loop, &opt->loops)
        if (!(*loop)->has_inner_loop && (*loop)->header->predecessors.count == 2)
            changed |= add_late_steps(&stepper, *loop);
    if (!changed)
        return false;
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            use_late_steps(&stepper, inst);
    return true;
}
