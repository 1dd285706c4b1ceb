/* Moves a very large function to fresh memory, in the order in which passes walk it. The importer's order is another,
 * and promotion leaves the live instructions scattered among dead ones. Once they outgrow the processor's caches, each
 * step of every walk waits for memory; a dense run in order can be read ahead. */
#include "jit/opt/optimizer.h"

/* A smaller body is walked from the caches, and a copy costs more than it saves. */
enum { LEAST_PACKED_SIZE = 4 * 1024 * 1024 };

typedef struct Packer {
    Optimizer *opt;
    IrBlock *copies; /* in reverse postorder */
} Packer;

static IrBlock *copy_of(const Packer *packer, const IrBlock *block)
{
    return block ? &packer->copies[opt_info(packer->opt, block)->order] : NULL;
}

static IrBlockList copy_edges(const Packer *packer, IrBlockList edges)
{
    IrBlockList copy = {ARENA_ARRAY(packer->opt->function->body, IrBlock *, edges.count), edges.count, edges.count};
    for (uint32_t i = 0; i < edges.count; i++)
        copy.items[i] = copy_of(packer, edges.items[i]);
    return copy;
}

/* Only a phi can have an input that is yet to be copied. */
static void copy_block(const Packer *packer, IrBlock *block)
{
    IrBlock *copy = copy_of(packer, block);
    *copy = *block;
    copy->id = (uint32_t)(copy - packer->copies);
    copy->first = copy->last = NULL;
    copy->successors = copy_edges(packer, block->successors);
    copy->predecessors = copy_edges(packer, block->predecessors);
    copy->dominator = NULL;
    IR_EACH_INST(block, inst) {
        IrInst *clone = ir_clone(packer->opt->function, inst);
        opt_resolve_inputs(clone);
        ir_insert(copy, NULL, clone);
        opt_replace(packer->opt, inst, clone);
    }
}

static void switch_to_copies(const Packer *packer)
{
    IrFunction *function = packer->opt->function;
    VECTOR_EACH(handler, &function->handlers) {
        handler->entry = copy_of(packer, handler->entry);
        handler->filter_entry = copy_of(packer, handler->filter_entry);
    }
    function->block_count = function->blocks.count;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        function->blocks.items[i] = &packer->copies[i];
        IR_EACH_PHI(&packer->copies[i], phi)
            opt_resolve_inputs(phi);
    }
    packer->opt->has_replacements = false;
    packer->opt->known = KNOWS_NOTHING;
}

bool opt_pack(Optimizer *opt)
{
    IrFunction *function = opt->function;
    if (arena_filled_size(function->body) < LEAST_PACKED_SIZE && !function->stress)
        return false;
    opt_order_blocks(opt);
    Arena old_body = *function->body;
    *function->body = arena_open();
    Packer packer = {opt, ARENA_ARRAY(function->body, IrBlock, function->blocks.count)};
    function->inst_count = 0;
    IR_EACH_BLOCK(function, block)
        copy_block(&packer, block);
    switch_to_copies(&packer);
    arena_close(&old_body);
    return true;
}

/* The importer leaves try blocks far from their handlers, and in reverse. Other code is in good enough order for the
 * few walks before promotion. */
bool opt_gather_regions(Optimizer *opt)
{
    return opt->function->handlers.count && opt_pack(opt);
}
