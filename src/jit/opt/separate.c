/* Path splitting for escape analysis. A new object that meets other references in a phi has escaped, as an enumerator
 * does that is made behind a guard. If the code after the phi would not let it escape, the object's path gets its own
 * copy of that code. There its class is known, so the guards on it fold too. */
#include "jit/opt/duplicate.h"
#include "jit/opt/objects.h"

enum { MAX_ROUNDS = 3, MAX_REGION_SIZE = 300, BUDGET = 700 };

static const float RARE_SHARE = 0.25F;
static const float LEAST_FREQUENCY = 0.2F;

typedef struct Region {
    IrBlockList blocks; /* the phi's, then those that it is live into */
    IrBlock *source;
} Region;

/* Whether the only edge into the block is one that an object of that type does not take. */
static bool excludes(const IrBlock *block, const IrInst *object, const MethodTable *table)
{
    if (block->predecessors.count != 1)
        return false;
    const IrInst *branch = block->predecessors.items[0]->last;
    if (branch->op != IR_BRANCH || branch->condition > IR_NE || branch->inputs[0]->op != IR_TYPE_OF ||
        branch->inputs[0]->inputs[0] != object || !ir_is_known(branch->inputs[1]))
        return false;
    bool holds = (branch->inputs[1]->integer == (intptr_t)table) == (branch->condition == IR_EQ);
    return branch->block->successors.items[holds ? 0 : 1] != block;
}

static bool is_harmless(const ObjectUse *use, const IrInst *object, const MethodTable *table)
{
    const IrBlock *block = opt_use_point(use)->block;
    if (use->kind != USE_ESCAPE || block->frequency < RARE_SHARE * object->block->frequency)
        return true;
    while (block && block != object->block && !excludes(block, object, table))
        block = block->dominator;
    return block != object->block;
}

static bool is_plain_join(const Optimizer *opt, const IrBlock *block)
{
    VECTOR_EACH(predecessor, &block->predecessors)
        if (!opt_is_forward(opt, *predecessor, block))
            return false;
    return block->predecessors.count > 1;
}

/* Whether it usually escapes nowhere, but for one phi of which the same is true. Sets `merge` to that use, if any. */
static bool stays_local(const Optimizer *opt, const ObjectSurvey *survey, const TrackedObject *object,
                        const MethodTable *table, const ObjectUse **merge)
{
    *merge = NULL;
    VECTOR_EACH(use, &object->uses) {
        if (is_harmless(use, object->value, table))
            continue;
        const TrackedObject *merged = survey->by_id[use->user->id];
        const ObjectUse *next = NULL;
        if (*merge || use->user->op != IR_PHI || !merged || !is_plain_join(opt, use->user->block) ||
            !stays_local(opt, survey, merged, table, &next))
            return false;
        *merge = use;
    }
    return true;
}

static void add_block(Optimizer *opt, const IrBlock **heads, Region *region, IrBlock *block)
{
    const IrBlock *head = region->blocks.items[0];
    if (block == head || heads[block->id] == head)
        return;
    heads[block->id] = head;
    VECTOR_PUSH(&opt->scratch, &region->blocks, block);
}

static Region find_region(Optimizer *opt, const TrackedObject *merged, const ObjectUse *merge)
{
    const IrBlock **heads = OPT_ARRAY(opt, const IrBlock *, opt->function->block_count);
    Region region = {.source = opt_use_point(merge)->block};
    VECTOR_PUSH(&opt->scratch, &region.blocks, merged->value->block);
    VECTOR_EACH(use, &merged->uses)
        add_block(opt, heads, &region, opt_use_point(use)->block);
    for (uint32_t i = 1; i < region.blocks.count; i++) {
        const IrBlock *block = region.blocks.items[i];
        VECTOR_EACH(predecessor, &block->predecessors)
            add_block(opt, heads, &region, *predecessor);
    }
    return region;
}

static uint32_t region_size(const Region *region)
{
    uint32_t size = 0;
    VECTOR_EACH(block, &region->blocks)
        size += opt_block_size(*block, MAX_REGION_SIZE);
    return size;
}

/* The most frequent allocation goes first. */
static Region choose_region(Optimizer *opt, uint32_t most_size)
{
    ObjectSurvey survey = opt_survey_objects(opt);
    Region best = {0};
    float frequency = LEAST_FREQUENCY;
    VECTOR_EACH(object, &survey.allocations) {
        const IrInst *allocation = (*object)->value;
        const ObjectUse *merge = NULL;
        if (allocation->block->frequency <= frequency ||
            !stays_local(opt, &survey, *object, allocation->table, &merge) || !merge)
            continue;
        Region region = find_region(opt, survey.by_id[merge->user->id], merge);
        if (region_size(&region) <= most_size) {
            best = region;
            frequency = allocation->block->frequency;
        }
    }
    return best;
}

bool opt_separate_paths(Optimizer *opt)
{
    uint32_t budget = BUDGET;
    unsigned rounds = 0;
    for (; rounds < MAX_ROUNDS; rounds++) {
        Region region = choose_region(opt, MIN(budget, MAX_REGION_SIZE));
        if (!region.source)
            break;
        budget -= region_size(&region);
        Duplicator duplicator = duplicator_new(opt);
        VECTOR_EACH(block, &region.blocks)
            duplicator_add(&duplicator, region.blocks.items[0], *block);
        duplicator_prepare(&duplicator);
        duplicator_copy(&duplicator, region.blocks.items, region.blocks.count, region.source);
        duplicator_finish(&duplicator);
    }
    return rounds > 0;
}
