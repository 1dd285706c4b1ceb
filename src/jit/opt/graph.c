/* Order, dominators and loops. The roots hang from one imaginary block, which shows as a null dominator. */
#include "jit/opt/optimizer.h"

typedef struct Visit {
    IrBlock *block;
    uint32_t next_successor;
} Visit;

typedef struct Search {
    const IrFunction *function;
    bool *is_seen;
    bool *is_handler_seen;
    Visit *stack;
    IrBlock **postorder;
    uint32_t count;
    IrBlock **roots;
    uint32_t root_count;
} Search;

static void add_handlers(Search *search, uint16_t innermost)
{
    const IrHandler *handlers = search->function->handlers.items;
    for (uint16_t at = innermost; at != NO_HANDLER && !search->is_handler_seen[at]; at = handlers[at].outer) {
        search->is_handler_seen[at] = true;
        if (handlers[at].entry)
            search->roots[search->root_count++] = handlers[at].entry;
        if (handlers[at].entry && handlers[at].filter_entry)
            search->roots[search->root_count++] = handlers[at].filter_entry;
    }
}

static void search_from(Search *search, IrBlock *root)
{
    if (search->is_seen[root->id])
        return;
    uint32_t depth = 0;
    search->is_seen[root->id] = true;
    search->stack[depth++] = (Visit){root, 0};
    while (depth > 0) {
        Visit *top = &search->stack[depth - 1];
        if (top->next_successor == top->block->successors.count) {
            add_handlers(search, top->block->handler);
            search->postorder[search->count++] = top->block;
            depth--;
            continue;
        }
        IrBlock *successor = top->block->successors.items[top->next_successor++];
        if (!search->is_seen[successor->id]) {
            search->is_seen[successor->id] = true;
            search->stack[depth++] = (Visit){successor, 0};
        }
    }
}

static void drop_unreachable(Optimizer *opt, const Search *search)
{
    IrFunction *function = opt->function;
    for (uint32_t i = 0; i < function->handlers.count; i++)
        if (!search->is_handler_seen[i])
            function->handlers.items[i].entry = function->handlers.items[i].filter_entry = NULL;
    for (uint32_t i = 0; search->count < function->blocks.count && i < search->count; i++) {
        IrBlock *block = search->postorder[i];
        for (uint32_t k = block->predecessors.count; k-- > 0;)
            if (!search->is_seen[block->predecessors.items[k]->id])
                opt_remove_predecessor(opt, block, k);
    }
}

void opt_order_blocks(Optimizer *opt)
{
    if (opt->known >= KNOWS_ORDER)
        return;
    IrFunction *function = opt->function;
    Arena *arena = &opt->graph;
    arena_close(arena);
    *arena = arena_open();
    Search search = {
        .function = function,
        .is_seen = ARENA_ARRAY(arena, bool, function->block_count),
        .is_handler_seen = ARENA_ARRAY(arena, bool, function->handlers.count),
        .stack = ARENA_ARRAY(arena, Visit, function->blocks.count),
        .postorder = ARENA_ARRAY(arena, IrBlock *, function->blocks.count),
        .roots = ARENA_ARRAY(arena, IrBlock *, 1 + 2 * function->handlers.count),
    };
    IrBlock *entry = function->blocks.items[0];
    search.roots[search.root_count++] = entry;
    for (uint32_t i = 0; i < search.root_count; i++)
        search_from(&search, search.roots[i]);
    drop_unreachable(opt, &search);

    opt->info = ARENA_ARRAY(arena, BlockInfo, function->block_count);
    function->blocks.count = 1;
    for (uint32_t i = search.count; i-- > 0;) {
        if (search.postorder[i] == entry)
            continue;
        opt_info(opt, search.postorder[i])->order = function->blocks.count;
        function->blocks.items[function->blocks.count++] = search.postorder[i];
    }
    opt->known = KNOWS_ORDER;
}

static IrBlock *common_dominator(const Optimizer *opt, IrBlock *a, IrBlock *b)
{
    while (a && b && a != b) {
        if (opt_is_forward(opt, a, b))
            b = b->dominator;
        else
            a = a->dominator;
    }
    return a == b ? a : NULL;
}

/* One sweep of the iteration by Cooper, Harvey and Kennedy. The first knows nothing of later blocks. */
static bool refine_dominators(Optimizer *opt, bool is_first)
{
    bool needs_another = false;
    IR_EACH_BLOCK(opt->function, block) {
        IrBlock *dominator = NULL;
        bool has_candidate = false;
        VECTOR_EACH(predecessor, &block->predecessors) {
            if (is_first && !opt_is_forward(opt, *predecessor, block)) {
                needs_another = true;
                continue;
            }
            dominator = has_candidate ? common_dominator(opt, dominator, *predecessor) : *predecessor;
            has_candidate = true;
        }
        needs_another |= !is_first && dominator != block->dominator;
        block->dominator = dominator;
    }
    return needs_another;
}

static void number_dominator_tree(Optimizer *opt)
{
    const IrBlockList *blocks = &opt->function->blocks;
    for (uint32_t i = blocks->count; i-- > 0;) {
        const IrBlock *block = blocks->items[i];
        opt_info(opt, block)->tree_size++;
        if (block->dominator)
            opt_info(opt, block->dominator)->tree_size += opt_info(opt, block)->tree_size;
    }
    uint32_t *next_child = ARENA_ARRAY(&opt->graph, uint32_t, blocks->count);
    uint32_t next_root = 0;
    opt->tree_order = ARENA_ARRAY(&opt->graph, IrBlock *, blocks->count);
    IR_EACH_BLOCK(opt->function, block) {
        BlockInfo *info = opt_info(opt, block);
        uint32_t *next = block->dominator ? &next_child[opt_info(opt, block->dominator)->order] : &next_root;
        info->tree_start = *next;
        *next += info->tree_size;
        next_child[info->order] = info->tree_start + 1;
        opt->tree_order[info->tree_start] = block;
    }
}

/* Walks back from the latches in `work`. Inner loops are known already, and are passed in one step. */
static void add_loop(Optimizer *opt, IrBlock *header, IrBlockList *work)
{
    Loop *loop = ARENA_NEW(&opt->graph, Loop);
    loop->header = header;
    loop->id = opt->loops.count;
    VECTOR_PUSH(&opt->graph, &opt->loops, loop);
    opt_info(opt, header)->loop = loop;
    while (work->count > 0) {
        IrBlock *block = VECTOR_POP(work);
        Loop *outermost = opt_info(opt, block)->loop;
        while (outermost && outermost->parent)
            outermost = outermost->parent;
        if (outermost == loop)
            continue;
        if (outermost) {
            outermost->parent = loop;
            loop->has_inner_loop = true;
            block = outermost->header;
        } else {
            opt_info(opt, block)->loop = loop;
        }
        VECTOR_EACH(predecessor, &block->predecessors)
            VECTOR_PUSH(&opt->graph, work, *predecessor);
    }
}

static void find_loops(Optimizer *opt)
{
    IrBlockList work = {0};
    opt->loops.items = NULL;
    opt->loops.count = opt->loops.capacity = 0;
    for (uint32_t i = opt->function->blocks.count; i-- > 0;) {
        IrBlock *block = opt->function->blocks.items[i];
        VECTOR_EACH(predecessor, &block->predecessors)
            if (opt_dominates(opt, block, *predecessor))
                VECTOR_PUSH(&opt->graph, &work, *predecessor);
        if (work.count > 0)
            add_loop(opt, block, &work);
    }
    IR_EACH_BLOCK(opt->function, block) {
        Loop *innermost = opt_info(opt, block)->loop;
        block->loop_depth = 0;
        for (Loop *loop = innermost; loop; loop = loop->parent) {
            VECTOR_PUSH(&opt->graph, &loop->blocks, block);
            block->loop_depth++;
        }
        if (innermost)
            innermost->depth = block->loop_depth;
    }
}

void opt_analyze(Optimizer *opt)
{
    if (opt->known >= KNOWS_STRUCTURE)
        return;
    opt_order_blocks(opt);
    for (bool is_first = true; refine_dominators(opt, is_first); is_first = false)
        continue;
    number_dominator_tree(opt);
    find_loops(opt);
    opt_estimate_frequencies(opt);
    opt->known = KNOWS_STRUCTURE;
}
