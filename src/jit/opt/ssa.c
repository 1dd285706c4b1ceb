/* Pruned SSA for the pieces of locals: phis go on the iterated dominance frontier, where the piece is live.
 * A piece that is live into a handler or filter keeps its stores and is loaded again there; everywhere else its loads
 * become values like any other's. */
#include "jit/opt/locals.h"

typedef struct BlockLink {
    struct BlockLink *next;
    IrBlock *block;
} BlockLink;

typedef struct Variable {
    IrLocal *local;
    IrPiece piece;
    BlockLink *writers;
    BlockLink *readers; /* blocks that read it before they write it */
    IrInst *value;      /* while renaming */
    bool keeps_stores;
} Variable;

/* A value that a variable has at the start of a block: a phi, or its first value in a root. */
typedef struct Start {
    struct Start *next;
    Variable *variable;
    IrInst *value;
} Start;

/* An edge to a block that has phis, and its position among that block's predecessors. */
typedef struct Exit {
    struct Exit *next;
    const Start *phis;
    uint32_t position;
} Exit;

/* The three marks name the variable for which they were last set. */
typedef struct Site {
    BlockLink *frontier;
    Start *starts;
    Exit *exits;
    const Variable *writes;
    const Variable *is_live;
    const Variable *has_phi;
} Site;

typedef struct Undo {
    Variable *variable;
    IrInst *value;
    const IrBlock *block;
} Undo;

typedef struct Builder {
    Optimizer *opt;
    Variable **variables; /* by local id: its pieces, or NULL */
    uint32_t local_count;
    Site *sites; /* by block id */
    IrBlockList work;
    VECTOR(Undo) undo;
    bool has_progress;
} Builder;

static void add_block(Builder *builder, BlockLink **list, IrBlock *block)
{
    if (*list && (*list)->block == block)
        return;
    BlockLink *link = ARENA_NEW(&builder->opt->scratch, BlockLink);
    *link = (BlockLink){*list, block};
    *list = link;
}

static Variable *variable_of(const Builder *builder, const IrInst *inst)
{
    if ((inst->op != IR_LOAD_LOCAL && inst->op != IR_STORE_LOCAL) || inst->local->id >= builder->local_count)
        return NULL;
    Variable *pieces = builder->variables[inst->local->id];
    const IrShape *shape = inst->local->shape;
    if (!pieces || shape->piece_count == 1)
        return pieces;
    return &pieces[opt_find_piece(shape, inst->offset, inst->access)];
}

static bool is_partial(const Variable *variable, const IrInst *access)
{
    return ir_type_size(access->access) < ir_type_size(variable->piece.type);
}

static void survey_block(Builder *builder, IrBlock *block)
{
    IR_EACH_INST(block, inst) {
        Variable *variable = variable_of(builder, inst);
        if (!variable)
            continue;
        bool is_written = variable->writers && variable->writers->block == block;
        if (!is_written && (inst->op == IR_LOAD_LOCAL || is_partial(variable, inst)))
            add_block(builder, &variable->readers, block);
        if (inst->op == IR_STORE_LOCAL)
            add_block(builder, &variable->writers, block);
    }
    VECTOR_EACH(predecessor, &block->predecessors) {
        for (IrBlock *runner = *predecessor; runner != block->dominator; runner = runner->dominator) {
            BlockLink **frontier = &builder->sites[runner->id].frontier;
            if (*frontier && (*frontier)->block == block)
                break;
            add_block(builder, frontier, block);
        }
    }
}

static void add_start(Builder *builder, IrBlock *block, Variable *variable, IrInst *value)
{
    Start *start = ARENA_NEW(&builder->opt->scratch, Start);
    *start = (Start){builder->sites[block->id].starts, variable, value};
    builder->sites[block->id].starts = start;
}

static void start_in_root(Builder *builder, IrBlock *root, Variable *variable)
{
    IrFunction *function = builder->opt->function;
    bool is_handler = root != function->blocks.items[0];
    IrType type = ir_value_type(variable->piece.type);
    IrInst *value = ir_emit_integer(function, opt_skip_fixed(root->first), type, 0);
    if (is_handler || variable->local->flags & LOCAL_INCOMING) {
        value->op = IR_LOAD_LOCAL;
        value->access = (uint8_t)variable->piece.type;
        value->offset = (int32_t)variable->piece.offset;
        value->local = variable->local;
    }
    variable->keeps_stores |= is_handler;
    add_start(builder, root, variable, value);
    add_block(builder, &variable->writers, root);
}

static void find_liveness(Builder *builder, Variable *variable)
{
    Arena *scratch = &builder->opt->scratch;
    for (const BlockLink *link = variable->writers; link; link = link->next)
        builder->sites[link->block->id].writes = variable;
    for (const BlockLink *link = variable->readers; link; link = link->next) {
        builder->sites[link->block->id].is_live = variable;
        VECTOR_PUSH(scratch, &builder->work, link->block);
    }
    while (builder->work.count > 0) {
        IrBlock *block = VECTOR_POP(&builder->work);
        if (block->predecessors.count == 0)
            start_in_root(builder, block, variable);
        VECTOR_EACH(predecessor, &block->predecessors) {
            Site *site = &builder->sites[(*predecessor)->id];
            if (site->is_live != variable && site->writes != variable) {
                site->is_live = variable;
                VECTOR_PUSH(scratch, &builder->work, *predecessor);
            }
        }
    }
}

static void place_phis(Builder *builder, Variable *variable)
{
    Arena *scratch = &builder->opt->scratch;
    for (const BlockLink *link = variable->writers; link; link = link->next)
        VECTOR_PUSH(scratch, &builder->work, link->block);
    while (builder->work.count > 0) {
        const IrBlock *writer = VECTOR_POP(&builder->work);
        for (const BlockLink *link = builder->sites[writer->id].frontier; link; link = link->next) {
            IrBlock *join = link->block;
            Site *site = &builder->sites[join->id];
            if (site->has_phi == variable || site->is_live != variable)
                continue;
            site->has_phi = variable;
            IrType type = ir_value_type(variable->piece.type);
            IrInst *phi = ir_new_inst(builder->opt->function, IR_PHI, type, join->predecessors.count);
            ir_insert(join, join->first, phi);
            add_start(builder, join, variable, phi);
            VECTOR_PUSH(scratch, &builder->work, join);
        }
    }
}

static IrType bits_type(IrType access)
{
    return ir_type_size(access) == 8 ? TY_I64 : TY_I32;
}

/* A value for a variable or a load of type `access`, from the same number of bits or from an I32 that holds them. */
static IrInst *convert(IrFunction *function, IrInst *before, IrInst *value, IrType access)
{
    value = opt_reinterpret(function, before, value, ir_value_type(access));
    return access == ir_value_type(access) ? value : ir_emit_extend(function, before, TY_I32, access, value);
}

static int64_t bit_position(const Variable *variable, const IrInst *access)
{
    return 8 * (access->offset - (int64_t)variable->piece.offset);
}

/* Whether the access can be served without leaving the vector registers. */
static bool is_lane(const Variable *variable, const IrInst *access)
{
    return ir_is_vector(variable->piece.type) ||
           (variable->piece.type == TY_F64 && access->access == TY_F32 && bit_position(variable, access) % 32 == 0);
}

/* `part` is null for a read. */
static IrInst *access_lane(IrFunction *function, const Variable *variable, IrInst *access, IrInst *part)
{
    IrType type = part ? variable->piece.type : access->type;
    IrInst *lane = ir_emit(function, access, part ? IR_WITH_PART : IR_PART, type, variable->value, part);
    lane->access = access->access;
    lane->offset = access->offset - (int32_t)variable->piece.offset;
    return lane;
}

static IrInst *read_variable(IrFunction *function, const Variable *variable, IrInst *load)
{
    IrInst *value = variable->value;
    if (load->access == variable->piece.type)
        return value;
    if (is_lane(variable, load))
        return access_lane(function, variable, load, NULL);
    if (is_partial(variable, load)) {
        value = opt_reinterpret(function, load, value, bits_type(variable->piece.type));
        value = ir_emit_with_integer(function, load, IR_SHR_UN, value, bit_position(variable, load));
        if (value->type == TY_I64)
            value = ir_emit(function, load, IR_TRUNCATE, TY_I32, value, NULL);
    }
    return convert(function, load, value, load->access);
}

static IrInst *written_value(IrFunction *function, const Variable *variable, IrInst *store)
{
    IrInst *value = store->inputs[0];
    if (is_partial(variable, store) && is_lane(variable, store))
        return access_lane(function, variable, store, value);
    if (is_partial(variable, store)) {
        IrType whole = bits_type(variable->piece.type);
        int64_t position = bit_position(variable, store);
        uint64_t mask = ((UINT64_C(1) << ir_type_bits(store->access)) - 1) << position;
        value = ir_emit_extend(function, store, whole, TY_U32, opt_reinterpret(function, store, value, TY_I32));
        value = ir_emit_with_integer(function, store, IR_SHL, value, position);
        value = ir_emit_with_integer(function, store, IR_AND, value, (int64_t)mask);
        IrInst *rest = opt_reinterpret(function, store, variable->value, whole);
        rest = ir_emit_with_integer(function, store, IR_AND, rest, (int64_t)~mask);
        value = ir_emit(function, store, IR_OR, whole, rest, value);
    }
    return convert(function, store, value, variable->piece.type);
}

static void assign(Builder *builder, const IrBlock *block, Variable *variable, IrInst *value)
{
    if (variable->readers)
        VECTOR_PUSH(&builder->opt->scratch, &builder->undo, (Undo){variable, variable->value, block});
    variable->value = value;
}

static void rename_block(Builder *builder, IrBlock *block)
{
    Optimizer *opt = builder->opt;
    for (const Start *start = builder->sites[block->id].starts; start; start = start->next)
        assign(builder, block, start->variable, start->value);
    IR_EACH_INST(block, inst) {
        Variable *variable = variable_of(builder, inst);
        if (!variable || variable->value == inst)
            continue;
        if (inst->op == IR_LOAD_LOCAL) {
            opt_replace(opt, inst, read_variable(opt->function, variable, inst));
            continue;
        }
        opt_resolve_inputs(inst);
        assign(builder, block, variable, written_value(opt->function, variable, inst));
        if (!variable->keeps_stores) {
            builder->has_progress = true;
            ir_remove(inst);
        }
    }
}

/* Searching a join's predecessors from each of them would be quadratic after a large switch. */
static void link_phi_inputs(Builder *builder)
{
    IR_EACH_BLOCK(builder->opt->function, join) {
        const Start *starts = builder->sites[join->id].starts;
        for (uint32_t i = 0; starts && i < join->predecessors.count; i++) {
            Site *site = &builder->sites[join->predecessors.items[i]->id];
            Exit *exit = ARENA_NEW(&builder->opt->scratch, Exit);
            *exit = (Exit){site->exits, starts, i};
            site->exits = exit;
        }
    }
}

static void fill_phis(const Builder *builder, const IrBlock *block)
{
    for (const Exit *exit = builder->sites[block->id].exits; exit; exit = exit->next) {
        for (const Start *start = exit->phis; start; start = start->next)
            start->value->inputs[exit->position] = start->variable->value;
    }
}

static void rename_all(Builder *builder)
{
    const Optimizer *opt = builder->opt;
    for (uint32_t i = 0; i < opt->function->blocks.count; i++) {
        IrBlock *block = opt->tree_order[i];
        while (builder->undo.count > 0 &&
               !opt_dominates(opt, builder->undo.items[builder->undo.count - 1].block, block)) {
            Undo undo = VECTOR_POP(&builder->undo);
            undo.variable->value = undo.value;
        }
        rename_block(builder, block);
        fill_phis(builder, block);
    }
}

static Variable *new_variables(Optimizer *opt, IrLocal *local)
{
    Variable *pieces = OPT_ARRAY(opt, Variable, local->shape->piece_count);
    for (uint32_t i = 0; i < local->shape->piece_count; i++)
        pieces[i] = (Variable){.local = local, .piece = local->shape->pieces[i]};
    return pieces;
}

bool opt_build_ssa(Optimizer *opt, const bool *is_chosen, uint32_t count)
{
    IrFunction *function = opt->function;
    opt_analyze(opt);
    Builder builder = {
        .opt = opt,
        .variables = OPT_ARRAY(opt, Variable *, count),
        .local_count = count,
        .sites = OPT_ARRAY(opt, Site, function->block_count),
    };
    for (uint32_t i = 0; i < count; i++)
        builder.variables[i] = is_chosen[i] ? new_variables(opt, function->locals.items[i]) : NULL;
    IR_EACH_BLOCK(function, block)
        survey_block(&builder, block);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; is_chosen[i] && k < function->locals.items[i]->shape->piece_count; k++) {
            Variable *variable = &builder.variables[i][k];
            if (variable->readers) {
                find_liveness(&builder, variable);
                place_phis(&builder, variable);
            }
        }
    }
    link_phi_inputs(&builder);
    rename_all(&builder);
    return builder.has_progress;
}
