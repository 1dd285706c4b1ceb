#include "jit/opt/versions.h"

#include "jit/opt/duplicate.h"

/* The preheader is copied too, so that the copy of the header keeps its phis and its back edges. */
static void copy_loop(Duplicator *duplicator, const LoopVersion *version)
{
    Optimizer *opt = duplicator->opt;
    IrBlockList region = {0};
    VECTOR_PUSH(&opt->scratch, &region, version->guards.fallback);
    VECTOR_EACH(block, &version->counted.loop->blocks)
        VECTOR_PUSH(&opt->scratch, &region, *block);
    duplicator_copy(duplicator, region.items, region.count, version->guards.end->block);
    for (const Settled *settled = version->settled; settled != version->settled + version->settled_count; settled++) {
        IrInst *test = duplicator->copies[settled->test->id];
        if (test->op == IR_BRANCH)
            opt_keep_successor(opt, test->block, settled->successor);
        else
            ir_remove(test);
    }
}

void opt_make_versions(Optimizer *opt, const LoopVersion *versions, uint32_t count)
{
    Duplicator duplicator = duplicator_new(opt);
    for (const LoopVersion *version = versions; version != versions + count; version++) {
        duplicator_add(&duplicator, version->guards.fallback, version->guards.fallback);
        VECTOR_EACH(block, &version->counted.loop->blocks)
            duplicator_add(&duplicator, version->guards.fallback, *block);
    }
    duplicator_prepare(&duplicator);
    for (uint32_t i = 0; i < count; i++)
        copy_loop(&duplicator, &versions[i]);
    duplicator_finish(&duplicator);
}
