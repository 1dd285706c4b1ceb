#include "jit/opt/locals.h"

enum { MAX_PROMOTION_ROUNDS = 6 };

int opt_find_piece(const IrShape *shape, int64_t offset, IrType access)
{
    uint32_t size = ir_type_size(access);
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrPiece piece = shape->pieces[i];
        uint32_t piece_size = ir_type_size(piece.type);
        if (offset < piece.offset || offset + size > piece.offset + piece_size)
            continue;
        if (ir_is_vector(piece.type))
            return (offset - piece.offset) % size == 0 && !ir_is_traced(access) ? (int)i : -1;
        return size == piece_size || !ir_is_traced(piece.type) ? (int)i : -1;
    }
    return -1;
}

static bool can_split_copy(const IrShape *local, int64_t offset, const IrShape *copied)
{
    for (uint32_t i = 0; i < copied->piece_count; i++)
        if (opt_find_piece(local, offset + copied->pieces[i].offset, copied->pieces[i].type) < 0)
            return false;
    return copied->piece_count > 0 && copied->size <= NULL_GUARD_SIZE;
}

static bool can_split_zero(const IrShape *local, int64_t start, int64_t end)
{
    for (uint32_t i = 0; i < local->piece_count; i++) {
        int64_t low = local->pieces[i].offset;
        int64_t high = low + ir_type_size(local->pieces[i].type);
        if ((low < start && start < high) || (low < end && end < high))
            return false;
    }
    return true;
}

static void note_access(LocalUse *use, const IrInst *inst, bool writes)
{
    bool in_filter = inst->block->flags & BLOCK_IN_FILTER;
    use->is_written_in_filter |= in_filter && writes;
    use->is_used_outside_filter |= !in_filter;
    use->is_exposed |= (inst->flags & IR_VOLATILE) != 0;
    use->read_count += !writes;
}

/* The struct that `inst` moves through its input at `position`, if it does no more with that address. */
static const IrShape *moved_shape(const IrInst *inst, unsigned position)
{
    if (inst->op == IR_COPY || inst->op == IR_ZERO)
        return inst->shape;
    bool is_argument = (inst->op == IR_CALL || inst->op == IR_TAIL_CALL) && position < inst->call->argument_count;
    return is_argument ? inst->call->arguments[position].shape : NULL;
}

static void note_address(LocalUse *uses, const IrInst *inst, unsigned position)
{
    const IrInst *address = inst->inputs[position];
    const IrShape *local = address->local->shape;
    const IrShape *moved = moved_shape(inst, position);
    LocalUse *use = &uses[address->local->id];
    int64_t start = address->offset;
    if (!moved || start < 0 || start + moved->size > local->size) {
        use->is_exposed = true;
        return;
    }
    bool writes = inst->op == IR_ZERO || (inst->op == IR_COPY && position == 0);
    note_access(use, inst, writes);
    use->is_moved = true;
    use->is_copied |= inst->op == IR_COPY && !writes;
    use->is_irregular |=
        inst->op == IR_ZERO ? !can_split_zero(local, start, start + moved->size) : !can_split_copy(local, start, moved);
}

static void note_load(LocalUse *use, const IrBlock *block)
{
    use->is_loaded = true;
    use->has_inner_load |= !(block->flags & (BLOCK_HANDLER_ENTRY | BLOCK_FILTER_ENTRY)) || use->last_storer == block;
}

static void survey_inst(LocalUse *uses, const IrInst *inst)
{
    for (unsigned i = 0; i < inst->input_count; i++)
        if (inst->inputs[i]->op == IR_LOCAL_ADDRESS)
            note_address(uses, inst, i);
    if (inst->op != IR_LOAD_LOCAL && inst->op != IR_STORE_LOCAL)
        return;
    LocalUse *use = &uses[inst->local->id];
    note_access(use, inst, inst->op == IR_STORE_LOCAL);
    if (inst->op == IR_LOAD_LOCAL)
        note_load(use, inst->block);
    else
        use->last_storer = inst->block;
    use->is_irregular |= opt_find_piece(inst->local->shape, inst->offset, inst->access) < 0;
}

LocalUse *opt_survey_locals(Optimizer *opt)
{
    const IrFunction *function = opt->function;
    LocalUse *uses = OPT_ARRAY(opt, LocalUse, function->locals.count);
    if (function->locals.count == 0)
        return uses;
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            survey_inst(uses, inst);
    /* A filter runs in the middle of a call, which may yet return. */
    VECTOR_EACH(local, &function->locals) {
        LocalUse *use = &uses[(*local)->id];
        use->is_exposed |=
            (*local)->flags & (LOCAL_PINNED | LOCAL_KEPT) || (use->is_written_in_filter && use->is_used_outside_filter);
    }
    return uses;
}

/* A large struct that is only moved about is moved faster whole. */
static bool is_worth_splitting(const IrLocal *local, const LocalUse *use)
{
    if (use->is_exposed || use->is_irregular)
        return false;
    /* Promotion leaves a scalar that a handler needs just so: stored as before, and loaded where the handler starts. */
    if (local->shape->piece_count == 1 && !use->is_moved && !use->has_inner_load)
        return false;
    return use->is_loaded ||
           (use->is_copied && (use->last_storer || local->shape->piece_count <= IR_MAX_REGISTER_PIECES));
}

static bool promote_once(Optimizer *opt)
{
    opt_order_blocks(opt);
    const LocalUse *uses = opt_survey_locals(opt);
    uint32_t count = opt->function->locals.count;
    bool *is_chosen = OPT_ARRAY(opt, bool, count);
    bool has_any = false;
    bool has_moves = false;
    VECTOR_EACH(local, &opt->function->locals) {
        is_chosen[(*local)->id] = is_worth_splitting(*local, &uses[(*local)->id]);
        has_any |= is_chosen[(*local)->id];
        has_moves |= is_chosen[(*local)->id] && uses[(*local)->id].is_moved;
    }
    IR_EACH_BLOCK(opt->function, block)
        has_any &= block->predecessors.count < IR_MANY;
    if (!has_any)
        return false;
    if (has_moves)
        opt_split_blocks(opt, is_chosen, count);
    bool has_progress = opt_build_ssa(opt, is_chosen, count);
    opt_fold(opt);
    opt_remove_dead_code(opt);
    return has_progress;
}

/* The address of one local often sits in another, and is only seen not to escape once that one is gone. */
bool opt_promote(Optimizer *opt)
{
    unsigned rounds = 0;
    while (rounds < MAX_PROMOTION_ROUNDS && promote_once(opt))
        rounds++;
    return rounds > 0;
}
