/* The final order of blocks. A block is ready once the predecessors that often lead to it are placed, which puts it
 * after its dominator. The likeliest ready successor comes next, and a loop is finished before it is left. */
#include "jit/opt/optimizer.h"
#include "jit/switches.h"

enum { RARITY = 4 }; /* an edge is rare if another into the same block is this many times as frequent */

typedef struct Placement {
    float heaviest; /* of the forward edges into the block */
    uint32_t waiting;
} Placement;

typedef struct Layout {
    Optimizer *opt;
    Placement *placements; /* by block id */
    IrBlockList *ready;    /* a stack for each loop, then one for the rest */
} Layout;

static float edge_weight(const Layout *layout, const IrBlock *block, uint32_t index)
{
    const Optimizer *opt = layout->opt;
    const IrBlock *successor = block->successors.items[index];
    if (opt_info(opt, block)->is_cold || opt_info(opt, successor)->is_cold || !opt_is_forward(opt, block, successor))
        return 0;
    return block->frequency * opt_edge_probability(opt, block, index);
}

static bool is_awaited(const Layout *layout, const IrBlock *block, uint32_t index)
{
    float weight = edge_weight(layout, block, index);
    return weight > 0 && weight * RARITY >= layout->placements[block->successors.items[index]->id].heaviest;
}

static void count_awaited_edges(const Layout *layout)
{
    IR_EACH_BLOCK(layout->opt->function, block) {
        for (uint32_t i = 0; i < block->successors.count; i++) {
            Placement *placement = &layout->placements[block->successors.items[i]->id];
            float weight = edge_weight(layout, block, i);
            placement->heaviest = MAX(placement->heaviest, weight);
        }
    }
    IR_EACH_BLOCK(layout->opt->function, block)
        for (uint32_t i = 0; i < block->successors.count; i++)
            layout->placements[block->successors.items[i]->id].waiting += is_awaited(layout, block, i);
}

static IrBlockList *ready_in(const Layout *layout, const Loop *loop)
{
    return &layout->ready[loop ? loop->id : layout->opt->loops.count];
}

/* On a tie the last successor of a branch, which followed it in the IL, ends up on top. */
static void release_successors(const Layout *layout, const IrBlock *block)
{
    uint32_t count = block->successors.count;
    bool is_reversed = block->last->op != IR_BRANCH || opt_edge_probability(layout->opt, block, 0) > 0.5F;
    for (uint32_t k = 0; k < count; k++) {
        uint32_t index = is_reversed ? count - 1 - k : k;
        IrBlock *successor = block->successors.items[index];
        if (!is_awaited(layout, block, index) || --layout->placements[successor->id].waiting > 0)
            continue;
        const Loop *loop = opt_info(layout->opt, successor)->loop;
        IrBlockList *ready = ready_in(layout, loop && loop->header == successor ? loop->parent : loop);
        VECTOR_PUSH(&layout->opt->scratch, ready, successor);
    }
}

static IrBlock *take_next(const Layout *layout, const IrBlock *last)
{
    const Loop *loop = opt_info(layout->opt, last)->loop;
    while (loop && ready_in(layout, loop)->count == 0)
        loop = loop->parent;
    IrBlockList *ready = ready_in(layout, loop);
    return ready->count > 0 ? VECTOR_POP(ready) : NULL;
}

bool opt_lay_out(Optimizer *opt)
{
    IrFunction *function = opt->function;
    opt_order_blocks(opt);
    opt_split_critical_edges(opt);
    opt_analyze(opt);
    if (jit_is_off(SWITCH_ORDER))
        return false;
    Layout layout = {opt, OPT_ARRAY(opt, Placement, function->block_count),
                     OPT_ARRAY(opt, IrBlockList, opt->loops.count + 1)};
    count_awaited_edges(&layout);
    IrBlockList order = {ARENA_ARRAY(function->arena, IrBlock *, function->blocks.count), 0, function->blocks.count};
    for (IrBlock *block = function->blocks.items[0]; block; block = take_next(&layout, block)) {
        order.items[order.count++] = block;
        release_successors(&layout, block);
    }
    IR_EACH_BLOCK(function, block) {
        block->flags &= ~BLOCK_COLD;
        if (opt_info(opt, block)->is_cold) {
            block->flags |= BLOCK_COLD;
            order.items[order.count++] = block;
        }
    }
    ASSERT(order.count == function->blocks.count);
    function->blocks = order;
    opt->known = KNOWS_NOTHING;
    return false;
}
