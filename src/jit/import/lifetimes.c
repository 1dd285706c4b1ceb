/* Baseline code reports every local at every safepoint, which hides the holes that optimized code would fall into.
 * So this finds where each local dies, and stores nulls there. One that is pinned or whose address is taken is left
 * alone, as an optimizer would leave it. */
#include "jit/import/instrument.h"

typedef uint64_t Word;

enum { WORD_BITS = 64 };

typedef struct Liveness {
    IrFunction *function;
    size_t words;  /* in a set of locals */
    Word *tracked; /* the locals that may be cleared */
    Word *live_in; /* a set for each block */
    Word *held;    /* likewise: what some predecessor may have left a pointer in */
    Word *live;    /* at the current instruction */
    Word *guarded; /* what the current block's handlers read */
} Liveness;

static bool has(const Word *set, uint32_t local)
{
    return set[local / WORD_BITS] >> (local % WORD_BITS) & 1;
}

static void put(Word *set, uint32_t local, bool is_member)
{
    Word bit = (Word)1 << (local % WORD_BITS);
    set[local / WORD_BITS] = is_member ? set[local / WORD_BITS] | bit : set[local / WORD_BITS] & ~bit;
}

/* Returns whether `set` grew. */
static bool add_all(const Liveness *liveness, Word *set, const Word *more)
{
    Word added = 0;
    for (size_t i = 0; i < liveness->words; i++) {
        added |= more[i] & ~set[i];
        set[i] |= more[i];
    }
    return added;
}

static Word *set_of(const Liveness *liveness, Word *sets, const IrBlock *block)
{
    return sets + block->id * liveness->words;
}

static void find_tracked(Liveness *liveness)
{
    VECTOR_EACH(local, &liveness->function->locals)
        put(liveness->tracked, (*local)->id, (*local)->shape->pointer_count && !((*local)->flags & LOCAL_PINNED));
    IR_EACH_BLOCK(liveness->function, block) {
        IR_EACH_INST(block, inst) {
            if (inst->op == IR_LOCAL_ADDRESS)
                put(liveness->tracked, inst->local->id, false);
        }
    }
}

/* Sets `guarded`, and `live` as it is at the block's end. */
static void start_at_end(Liveness *liveness, const IrBlock *block)
{
    memset(liveness->guarded, 0, liveness->words * sizeof(Word));
    for (uint16_t number = block->handler; number != NO_HANDLER;) {
        const IrHandler *handler = &liveness->function->handlers.items[number];
        if (handler->entry)
            add_all(liveness, liveness->guarded, set_of(liveness, liveness->live_in, handler->entry));
        if (handler->filter_entry)
            add_all(liveness, liveness->guarded, set_of(liveness, liveness->live_in, handler->filter_entry));
        number = handler->outer;
    }
    memcpy(liveness->live, liveness->guarded, liveness->words * sizeof(Word));
    VECTOR_EACH(successor, &block->successors)
        add_all(liveness, liveness->live, set_of(liveness, liveness->live_in, *successor));
}

static void step_back(Liveness *liveness, const IrInst *inst)
{
    if (inst->op == IR_LOAD_LOCAL)
        put(liveness->live, inst->local->id, true);
    else if (inst->op == IR_STORE_LOCAL && ir_type_size(inst->access) == inst->local->shape->size)
        put(liveness->live, inst->local->id, has(liveness->guarded, inst->local->id));
}

/* Returns whether anything changed. */
static bool propagate(Liveness *liveness)
{
    bool has_changed = false;
    for (uint32_t index = liveness->function->blocks.count; index-- > 0;) {
        IrBlock *block = liveness->function->blocks.items[index];
        start_at_end(liveness, block);
        VECTOR_EACH(successor, &block->successors)
            add_all(liveness, set_of(liveness, liveness->held, *successor), liveness->live);
        IR_EACH_INST_REVERSE(block, inst)
            step_back(liveness, inst);
        has_changed |= add_all(liveness, set_of(liveness, liveness->live_in, block), liveness->live);
    }
    return has_changed;
}

static IrInst *insert(IrFunction *function, IrInst *before, IrOp op, IrType type, uint32_t input_count)
{
    IrInst *inst = ir_new_inst(function, op, type, input_count);
    inst->il_offset = before->il_offset;
    ir_insert(before->block, before, inst);
    return inst;
}

static void clear_if_dead(const Liveness *liveness, IrLocal *local, IrInst *before)
{
    if (!has(liveness->tracked, local->id) || has(liveness->live, local->id))
        return;
    for (uint32_t i = 0; i < local->shape->pointer_count; i++) {
        FrameSlot slot = local->shape->pointers[i];
        IrType type = frame_slot_kind(slot) == SLOT_REFERENCE ? TY_REF : TY_BYREF;
        IrInst *null = insert(liveness->function, before, IR_CONST, type == TY_REF ? TY_REF : TY_I64, 0);
        IrInst *store = insert(liveness->function, before, IR_STORE_LOCAL, TY_VOID, 1);
        store->inputs[0] = null;
        store->access = type;
        store->local = local;
        store->offset = frame_slot_offset(slot);
    }
}

static void clear_dead_locals(Liveness *liveness, IrBlock *block)
{
    start_at_end(liveness, block);
    IR_EACH_INST_REVERSE(block, inst) {
        if (inst->op == IR_LOAD_LOCAL || inst->op == IR_STORE_LOCAL)
            clear_if_dead(liveness, inst->local, inst->next);
        step_back(liveness, inst);
    }
    IrInst *first = block->first;
    while (ir_effects(first) & FX_FIXED)
        first = first->next;
    /* An exception can come from anywhere. */
    const Word *held = block->flags & BLOCK_HANDLER_ENTRY ? liveness->tracked : set_of(liveness, liveness->held, block);
    VECTOR_EACH(local, &liveness->function->locals) {
        if (has(held, (*local)->id))
            clear_if_dead(liveness, *local, first);
    }
}

void shorten_lifetimes(IrFunction *function)
{
    size_t words = function->locals.count / WORD_BITS + 1;
    Liveness liveness = {
        .function = function,
        .words = words,
        .tracked = ARENA_ARRAY(function->arena, Word, words),
        .live_in = ARENA_ARRAY(function->arena, Word, words * function->block_count),
        .held = ARENA_ARRAY(function->arena, Word, words * function->block_count),
        .live = ARENA_ARRAY(function->arena, Word, words),
        .guarded = ARENA_ARRAY(function->arena, Word, words),
    };
    find_tracked(&liveness);
    bool has_changed = true;
    while (has_changed)
        has_changed = propagate(&liveness);
    /* A filter runs before the finally blocks of the code that threw, which its own liveness does not show. */
    IR_EACH_BLOCK(function, block) {
        if (!(block->flags & BLOCK_IN_FILTER))
            clear_dead_locals(&liveness, block);
    }
}
