/* A loop that searches with vectors has so little to do that its branches set its pace, and its poll is one of three.
 * So its body is repeated, exits and all, and one poll serves several trips. */
#include "jit/opt/alias.h"
#include "jit/opt/counted.h"
#include "jit/opt/duplicate.h"

enum { MAX_DOUBLED_SIZE = 20, DOUBLINGS = 2 };

static bool loads_vectors(const Loop *loop)
{
    VECTOR_EACH(block, &loop->blocks)
        IR_EACH_INST(*block, inst)
            if (inst->op == IR_LOAD && ir_is_vector(inst->type))
                return true;
    return false;
}

static bool should_double(const Optimizer *opt, const Loop *loop)
{
    return !loop->has_inner_loop && loop->header->predecessors.count == 2 && opt_is_long_loop(opt, loop) &&
           opt_loop_size(loop, MAX_DOUBLED_SIZE) <= MAX_DOUBLED_SIZE && loads_vectors(loop);
}

static bool double_loops(Optimizer *opt)
{
    opt_prepare_loops(opt);
    VECTOR(const Loop *) chosen = {0};
    VECTOR_EACH(loop, &opt->loops)
        if (should_double(opt, *loop))
            VECTOR_PUSH(&opt->scratch, &chosen, *loop);
    if (chosen.count == 0)
        return false;
    Duplicator duplicator = duplicator_new(opt);
    VECTOR_EACH(loop, &chosen)
        VECTOR_EACH(block, &(*loop)->blocks)
            duplicator_add(&duplicator, (*loop)->header, *block);
    duplicator_prepare(&duplicator);
    VECTOR_EACH(at, &chosen) {
        const Loop *loop = *at;
        IrBlock *const *edges = loop->header->predecessors.items;
        duplicator_copy(&duplicator, loop->blocks.items, loop->blocks.count,
                        edges[edges[0] == loop->header->dominator]);
    }
    duplicator_finish(&duplicator);
    return true;
}

bool opt_repeat_loops(Optimizer *opt)
{
    unsigned rounds = 0;
    while (rounds < DOUBLINGS && double_loops(opt))
        rounds++;
    return rounds > 0;
}
