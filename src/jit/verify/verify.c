/* Dominance is checked by its definition: no path from a root may reach a use without passing the value's block. */
#include "jit/verify/verify.h"

#include "jit/ir/build.h"
#include "jit/verify/operands.h"

/* A value that is needed on entry to a block other than its own. */
typedef struct FarUse {
    struct FarUse *next;
    const IrInst *user;
    const IrInst *value;
    IrBlock *block;
} FarUse;

typedef struct BlockState {
    IrBlock *block;
    IrBlockList sources; /* one for each edge into it */
    FarUse *far_uses;    /* of the values that it defines */
    const IrBlock *searched_for;
    int32_t balance;
    bool is_root;
    bool is_reachable;
} BlockState;

typedef struct Verifier {
    const IrFunction *function;
    Arena arena;
    Error *err;
    BlockState *blocks;
    const IrInst **insts; /* by id */
    uint32_t *positions;
    IrBlockList work;
    bool has_predecessors;
} Verifier;

static bool fail_block(const Verifier *verifier, const IrBlock *block, const char *rule)
{
    const char *name = verifier->function->name;
    return error_set(verifier->err, ERR_INTERNAL, "bad IR in %s: b%u: %s", name ? name : "a method", block->id, rule);
}

static bool fail(Verifier *verifier, const IrInst *inst, const char *rule)
{
    const char *text = arena_format(&verifier->arena, "v%u, %s, IL offset 0x%x: %s", inst->id,
                                    ir_op_info[inst->op].text, inst->il_offset, rule);
    return fail_block(verifier, inst->block, text);
}

static BlockState *state_of(const Verifier *verifier, const IrBlock *block)
{
    bool is_listed = block && block->id < verifier->function->block_count && verifier->blocks[block->id].block == block;
    return is_listed ? &verifier->blocks[block->id] : NULL;
}

static bool list_block(Verifier *verifier, IrBlock *block)
{
    const IrFunction *function = verifier->function;
    if (block->id >= function->block_count || verifier->blocks[block->id].block)
        return fail_block(verifier, block, "its id is out of range or taken");
    if (block->handler != NO_HANDLER && block->handler >= function->handlers.count)
        return fail_block(verifier, block, "its handler does not exist");
    verifier->blocks[block->id].block = block;
    verifier->has_predecessors |= block->predecessors.count > 0;
    const IrInst *previous = NULL;
    uint32_t position = 0;
    for (const IrInst *inst = block->first; inst; previous = inst, inst = inst->next) {
        if (inst->block != block || inst->previous != previous || inst->op >= IR_OP_COUNT)
            return fail_block(verifier, block, "its list of instructions is broken");
        if (inst->id >= function->inst_count || verifier->insts[inst->id])
            return fail(verifier, inst, "its id is out of range or taken");
        verifier->insts[inst->id] = inst;
        verifier->positions[inst->id] = position++;
    }
    if (!previous || previous != block->last || !(ir_op_info[previous->op].effects & FX_ENDS))
        return fail_block(verifier, block, "it lacks an ending");
    return true;
}

static bool add_edges(Verifier *verifier, IrBlock *block)
{
    IrOp op = block->last->op;
    uint32_t count = block->successors.count;
    if (op == IR_SWITCH ? count == 0 : count != (op == IR_JUMP) + 2u * (op == IR_BRANCH))
        return fail(verifier, block->last, "it has the wrong number of successors");
    VECTOR_EACH(successor, &block->successors) {
        BlockState *state = state_of(verifier, *successor);
        if (!state)
            return fail_block(verifier, block, "a successor is not in the function");
        if (((*successor)->flags ^ block->flags) & BLOCK_IN_FILTER)
            return fail_block(verifier, block, "an edge enters or leaves a filter");
        VECTOR_PUSH(&verifier->arena, &state->sources, block);
    }
    return true;
}

static bool check_predecessors(Verifier *verifier, const IrBlock *block)
{
    const IrBlockList *sources = &verifier->blocks[block->id].sources;
    if (sources->count != block->predecessors.count)
        return fail_block(verifier, block, "it has not one predecessor for each edge");
    VECTOR_EACH(source, sources)
        verifier->blocks[(*source)->id].balance++;
    VECTOR_EACH(predecessor, &block->predecessors) {
        BlockState *state = state_of(verifier, *predecessor);
        if (!state || state->balance-- == 0)
            return fail_block(verifier, block, "a predecessor does not lead to it");
    }
    return true;
}

static bool add_root(Verifier *verifier, IrBlock *block, unsigned flag)
{
    BlockState *state = state_of(verifier, block);
    if (!state)
        return fail_block(verifier, block, "it is a handler's entry but is not in the function");
    if (state->sources.count > 0 || (block->flags & flag) != flag)
        return fail_block(verifier, block, "a root has no predecessor, and is flagged if it is a handler's");
    state->is_root = state->is_reachable = true;
    VECTOR_PUSH(&verifier->arena, &verifier->work, block);
    return true;
}

static bool find_reachable(Verifier *verifier)
{
    const IrFunction *function = verifier->function;
    if (!add_root(verifier, function->blocks.items[0], 0))
        return false;
    VECTOR_EACH(handler, &function->handlers) {
        if (handler->entry && !add_root(verifier, handler->entry, BLOCK_HANDLER_ENTRY))
            return false;
        if (handler->entry && handler->filter_entry && !add_root(verifier, handler->filter_entry, BLOCK_FILTER_ENTRY))
            return false;
    }
    while (verifier->work.count > 0) {
        const IrBlock *block = VECTOR_POP(&verifier->work);
        if (block->handler != NO_HANDLER && !function->handlers.items[block->handler].entry)
            return fail_block(verifier, block, "its handler has no entry");
        VECTOR_EACH(successor, &block->successors) {
            if (!verifier->blocks[(*successor)->id].is_reachable)
                VECTOR_PUSH(&verifier->arena, &verifier->work, *successor);
            verifier->blocks[(*successor)->id].is_reachable = true;
        }
    }
    return true;
}

static const char *check_place(const Verifier *verifier, const IrInst *inst)
{
    const IrBlock *block = inst->block;
    bool leads = !inst->previous || inst->previous->op == inst->op;
    switch (inst->op) {
    case IR_PARAM:
        return leads && block == verifier->function->blocks.items[0] ? NULL : "parameters lead the entry block";
    case IR_CAUGHT:
        return leads && block->flags & (BLOCK_HANDLER_ENTRY | BLOCK_FILTER_ENTRY) ? NULL : "it leads a handler's entry";
    case IR_PHI:
        if (verifier->function->tier == TIER_BASELINE)
            return "the baseline tier has no phis";
        return leads && inst->input_count == block->predecessors.count && inst->input_count > 0
                   ? NULL
                   : "phis lead their block, with one input for each predecessor";
    case IR_RESULT:
        return inst->previous && (leads || inst->previous->op == IR_CALL) ? NULL : "results directly follow their call";
    case IR_END_FILTER:
        if (!(block->flags & BLOCK_IN_FILTER))
            return "it is outside a filter";
        /* fall through */
    default:
        return ir_op_info[inst->op].effects & FX_ENDS && inst->next ? "it ends a block, but is not last" : NULL;
    }
}

static const char *check_input(Verifier *verifier, const IrInst *inst, unsigned position)
{
    const IrInst *input = inst->inputs[position];
    if (!input || input->id >= verifier->function->inst_count || verifier->insts[input->id] != input)
        return "an input is not in the function";
    if (input->type == TY_VOID)
        return "an input has no value";
    IrBlock *block = inst->op == IR_PHI ? inst->block->predecessors.items[position] : inst->block;
    if (input->block == block) {
        bool is_earlier = inst->op == IR_PHI || verifier->positions[input->id] < verifier->positions[inst->id];
        return is_earlier ? NULL : "an input is defined after it";
    }
    if (verifier->function->tier == TIER_BASELINE)
        return "in the baseline tier a value stays in its block";
    FarUse *use = ARENA_NEW(&verifier->arena, FarUse);
    *use = (FarUse){verifier->blocks[input->block->id].far_uses, inst, input, block};
    verifier->blocks[input->block->id].far_uses = use;
    return NULL;
}

static bool check_insts(Verifier *verifier, const IrBlock *block)
{
    for (const IrInst *inst = block->first; inst; inst = inst->next) {
        const IrOpInfo *info = &ir_op_info[inst->op];
        if (inst->input_count < info->least_inputs || inst->input_count > info->most_inputs)
            return fail(verifier, inst, "it has the wrong number of inputs");
        const char *broken = check_place(verifier, inst);
        for (unsigned i = 0; !broken && i < inst->input_count; i++)
            broken = check_input(verifier, inst, i);
        if (broken || (broken = verify_operands(verifier->function, inst)))
            return fail(verifier, inst, broken);
    }
    return true;
}

static bool check_dominance(Verifier *verifier, const IrBlock *definer)
{
    for (const FarUse *use = verifier->blocks[definer->id].far_uses; use; use = use->next) {
        VECTOR_PUSH(&verifier->arena, &verifier->work, use->block);
        while (verifier->work.count > 0) {
            BlockState *state = &verifier->blocks[VECTOR_POP(&verifier->work)->id];
            if (state->block == definer || state->searched_for == definer || !state->is_reachable)
                continue;
            if (state->is_root)
                return fail(verifier, use->user,
                            arena_format(&verifier->arena, "its input v%u does not dominate it", use->value->id));
            state->searched_for = definer;
            VECTOR_EACH(source, &state->sources)
                VECTOR_PUSH(&verifier->arena, &verifier->work, *source);
        }
    }
    return true;
}

static bool verify(Verifier *verifier)
{
    const IrFunction *function = verifier->function;
    if (function->blocks.count == 0)
        return error_set(verifier->err, ERR_INTERNAL, "bad IR: a function has no blocks");
    IR_EACH_BLOCK(function, block)
        if (!list_block(verifier, block))
            return false;
    IR_EACH_BLOCK(function, block)
        if (!add_edges(verifier, block))
            return false;
    IR_EACH_BLOCK(function, block)
        if ((verifier->has_predecessors && !check_predecessors(verifier, block)) || !check_insts(verifier, block))
            return false;
    if (!find_reachable(verifier))
        return false;
    IR_EACH_BLOCK(function, block)
        if (!check_dominance(verifier, block))
            return false;
    return true;
}

bool ir_verify(const IrFunction *function, Error *err)
{
    Verifier verifier = {.function = function, .arena = arena_open(), .err = err};
    verifier.blocks = ARENA_ARRAY(&verifier.arena, BlockState, function->block_count);
    verifier.insts = ARENA_ARRAY(&verifier.arena, const IrInst *, function->inst_count);
    verifier.positions = ARENA_ARRAY(&verifier.arena, uint32_t, function->inst_count);
    bool is_valid = verify(&verifier);
    arena_close(&verifier.arena);
    return is_valid;
}
