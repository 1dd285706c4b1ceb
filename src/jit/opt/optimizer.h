/* jit/opt/optimizer.h: what the passes share: the analyses of the graph, and the ways to change it.
 * Invariants:
 *  - Predecessors are always up to date. Two edges between the same blocks carry the same phi inputs.
 *  - Between passes no input names a replaced instruction. */
#pragma once

#include "jit/ir/build.h"
#include "jit/ir/fold.h"

/* A natural loop. A cycle with several entries is not one. */
typedef struct Loop {
    IrBlock *header;
    struct Loop *parent;
    IrBlockList blocks; /* in reverse postorder, with those of inner loops */
    uint32_t id;
    uint32_t depth;
    float trip_count; /* expected */
    bool has_inner_loop;
    /* Set by opt_summarize_loops. */
    bool has_call; /* outside cold blocks */
    uint64_t written;
} Loop;

typedef struct BlockInfo {
    uint32_t order;      /* in reverse postorder */
    uint32_t tree_start; /* its place in Optimizer.tree_order */
    uint32_t tree_size;  /* it and all that it dominates */
    bool is_unlikely;    /* a branch avoids it if it can */
    bool is_cold;        /* only reached by such avoided edges, or by exceptions */
    Loop *loop;          /* the innermost */
} BlockInfo;

typedef enum Analysis { KNOWS_NOTHING, KNOWS_ORDER, KNOWS_STRUCTURE } Analysis;

typedef struct Optimizer {
    IrFunction *function;
    Arena scratch; /* lasts for one pass */
    Arena graph;   /* lasts until the next analysis */
    Analysis known;
    bool has_replacements;
    BlockInfo *info;      /* by block id, for the blocks that existed at the last analysis */
    IrBlock **tree_order; /* the dominator tree in preorder, with siblings in reverse postorder */
    VECTOR(Loop *) loops; /* inner ones first */
} Optimizer;

#define OPT_PASS(name, text, function, need, limit) bool function(Optimizer *opt);
#include "jit/opt/passes.def"
#undef OPT_PASS

#define OPT_ARRAY(opt, T, count) ARENA_ARRAY(&(opt)->scratch, T, count)

/* The body may remove `phi`. */
#define IR_EACH_PHI(block, phi)                                                                          \
    for (IrInst *phi = (block)->first, *phi##_next; phi->op == IR_PHI && (phi##_next = phi->next, true); \
         phi = phi##_next)

/* Analyses. Each does nothing while the graph is unchanged. */

/* Drops unreachable blocks and puts the others in reverse postorder. */
void opt_order_blocks(Optimizer *opt);
/* Also finds dominators, loops and frequencies. */
void opt_analyze(Optimizer *opt);
void opt_estimate_frequencies(Optimizer *opt);
float opt_edge_probability(const Optimizer *opt, const IrBlock *block, uint32_t successor);

static inline BlockInfo *opt_info(const Optimizer *opt, const IrBlock *block)
{
    return &opt->info[block->id];
}

static inline bool opt_dominates(const Optimizer *opt, const IrBlock *upper, const IrBlock *lower)
{
    return opt_info(opt, lower)->tree_start - opt_info(opt, upper)->tree_start < opt_info(opt, upper)->tree_size;
}

/* Every cycle has an edge that is not forward. */
static inline bool opt_is_forward(const Optimizer *opt, const IrBlock *from, const IrBlock *to)
{
    return opt_info(opt, from)->order < opt_info(opt, to)->order;
}

static inline bool opt_is_in_loop(const Optimizer *opt, const IrBlock *block, const Loop *loop)
{
    const Loop *around = opt_info(opt, block)->loop;
    while (around && around->depth > loop->depth)
        around = around->parent;
    return around == loop;
}

static inline bool opt_is_root(const Optimizer *opt, const IrBlock *block)
{
    return block == opt->function->blocks.items[0] || block->flags & (BLOCK_HANDLER_ENTRY | BLOCK_FILTER_ENTRY);
}

/* Values. There are no use lists: a replaced instruction points at its replacement until the inputs are resolved. */

static inline IrInst *opt_resolve(IrInst *value)
{
    while (!value->block)
        value = value->previous;
    return value;
}

static inline void opt_resolve_inputs(IrInst *inst)
{
    for (unsigned i = 0; i < inst->input_count; i++)
        inst->inputs[i] = opt_resolve(inst->inputs[i]);
}

/* A null `value` just removes it. */
static inline void opt_replace(Optimizer *opt, IrInst *inst, IrInst *value)
{
    ir_remove(inst);
    inst->previous = value;
    opt->has_replacements |= value != NULL;
}

/* Costs the back end nothing to make again where it is needed. */
static inline bool opt_is_free(const IrInst *value)
{
    return ir_is_known(value) || value->op == IR_LOCAL_ADDRESS;
}

void opt_resolve_all(Optimizer *opt);
/* The first instruction from `inst` on that others may be put before. */
IrInst *opt_skip_fixed(IrInst *inst);
/* Whether it may run where the program would not have run it. */
bool opt_can_speculate(const IrInst *inst);
/* Moves it up to the end of `block`, forgetting what only held further down. */
void opt_move_up(IrInst *inst, IrBlock *block);
/* The instructions that are likely to become code. Stops counting past `limit`. */
uint32_t opt_block_size(const IrBlock *block, uint32_t limit);
/* Whether they load vectors, and call nothing except where they are cold. */
bool opt_streams_vectors(const Optimizer *opt, const IrBlockList *blocks);
IrInst *opt_load_local(IrFunction *function, IrInst *before, IrLocal *local, IrPiece piece);
void opt_store_local(IrFunction *function, IrInst *before, IrLocal *local, uint32_t offset, IrInst *value);
/* The same bits as another value type of the same size. */
IrInst *opt_reinterpret(IrFunction *function, IrInst *before, IrInst *value, IrType type);

/* Simplifying, in a walk over blocks that were in reverse postorder. */

/* Whether the block has lost its predecessors. If so, it loses its successors too. */
bool opt_prune_block(Optimizer *opt, IrBlock *block);
/* Replaces a phi whose inputs agree, and says whether it did. */
bool opt_simplify_phi(Optimizer *opt, IrInst *phi);
bool opt_simplify_branch(Optimizer *opt, IrBlock *block);

/* Edges */

void opt_find_predecessors(IrFunction *function);
uint32_t opt_predecessor_index(const IrBlock *block, const IrBlock *predecessor);
/* Appends a predecessor whose phi inputs start as those of predecessor `like`. */
void opt_add_predecessor(Optimizer *opt, IrBlock *block, IrBlock *predecessor, uint32_t like);
void opt_remove_predecessor(Optimizer *opt, IrBlock *block, uint32_t index);
/* Ends the block with a jump to that successor, or with `ending` and no successor. */
void opt_keep_successor(Optimizer *opt, IrBlock *block, uint32_t kept);
void opt_drop_successors(Optimizer *opt, IrBlock *block, IrOp ending);
/* Turns one edge from `block` to `old` toward `target`. Predecessors are for the caller to change. */
void opt_retarget(IrBlock *block, const IrBlock *old, IrBlock *target);
/* A block in the same protected region as `like`, listed in the function. */
IrBlock *opt_new_block(Optimizer *opt, const IrBlock *like);
/* Moves `inst` and what follows it to a new block, which takes over the successors. The old one is left open. */
IrBlock *opt_split_block(Optimizer *opt, IrInst *inst);
/* Ends an open block, with the source position of `like`. For this and the next, new phi inputs are the caller's. */
IrInst *opt_end_with_jump(Optimizer *opt, IrBlock *block, const IrInst *like, IrBlock *target);
/* Makes a block's jump one way of a branch: the way for when the condition holds. */
void opt_add_branch(Optimizer *opt, IrInst *jump, IrInst *left, IrCondition condition, IrInst *right,
                    IrBlock *otherwise);
/* Gives each loop one entering edge, and analyses the result. The header's dominator is then its preheader: a block
 * with the same handler and no other successor. */
void opt_add_preheaders(Optimizer *opt);
void opt_split_critical_edges(Optimizer *opt);
