/* Exception clauses. A finally handler is ordinary code that ends by switching on a local, which says who entered
 * it: some `leave`, or the unwinder. A handler gets IR only once code that it covers does. */
#include "jit/import/importer.h"

enum { UNWINDING = UINT32_MAX };

/* Where a finally handler goes afterwards. */
typedef struct Continuation {
    uint32_t target; /* of the `leave`, or UNWINDING */
    IrBlock *block;
} Continuation;

typedef struct ClauseState {
    bool is_active;
    uint16_t handler;   /* in IrFunction.handlers */
    IrLocal *exception; /* for `rethrow` */
    IrLocal *selector;
    VECTOR(Continuation) continuations;
    IrBlockList ends; /* the blocks that reached `endfinally`, still open */
} ClauseState;

static bool try_covers(const IlClause *clause, uint32_t offset)
{
    return offset - clause->try_offset < clause->try_length;
}

static bool handler_covers(const IlClause *clause, uint32_t offset)
{
    return offset - clause->handler_offset < clause->handler_length;
}

static const ClausePlace *place_of_clause(const Unit *unit, const IlClause *clause)
{
    return &unit->scan.clause_places[clause - unit->il.clauses];
}

bool regions_in_handler(const Unit *unit, uint32_t offset)
{
    Surroundings around = scan_surroundings(&unit->scan, offset);
    return around.handler || around.is_in_filter;
}

/* The copy of the body in which the code at `offset` is, seen from the current one. */
static BodyCopy *copy_holding(const Unit *unit, uint32_t offset)
{
    BodyCopy *copy = unit->copy;
    while (copy->clause && !handler_covers(copy->clause, offset))
        copy = copy->parent;
    return copy;
}

static ClauseState *clause_state(Importer *im, BodyCopy *copy, const IlClause *clause)
{
    uint64_t key = (uint64_t)(clause - im->unit->il.clauses) + 1;
    ClauseState *state = map_get(&copy->clauses, key);
    if (!state) {
        state = ARENA_NEW(im->arena, ClauseState);
        map_put(im->arena, &copy->clauses, key, state);
    }
    return state;
}

static IrLocal *new_scalar_local(Importer *im, IrType type)
{
    return ir_new_local(im->function, ir_scalar_shape(type), 0);
}

static uint16_t activate(Importer *im, const IlClause *clause);

/* A block on the way into or out of the clause's handler. It lies outside any try that the handler begins with. */
static IrBlock *new_block_beside(Importer *im, const IlClause *clause, uint16_t flags)
{
    IrBlock *block = ir_new_block(im->function);
    block->flags = flags;
    if (flags & BLOCK_FILTER_ENTRY)
        block->flags |= BLOCK_IN_FILTER;
    else
        block->handler = activate(im, place_of_clause(im->unit, clause)->around.guard);
    return block;
}

static IrInst *build_caught(Importer *im, IrType type)
{
    IrInst *caught = build_leaf(im, IR_CAUGHT, type);
    caught->integer = type != TY_REF;
    return caught;
}

/* Ends the current block by entering the finally handler. Returns the block that the handler goes on to if the
 * caller has to fill it, and null if an earlier visit with this target did. */
static IrBlock *enter_finally(Importer *im, const IlClause *clause, uint32_t target)
{
    ClauseState *state = clause_state(im, im->unit->copy, clause);
    uint32_t index = 0;
    while (index < state->continuations.count && state->continuations.items[index].target != target)
        index++;
    IrBlock *fresh = index == state->continuations.count ? new_block_beside(im, clause, 0) : NULL;
    if (fresh)
        VECTOR_PUSH(im->arena, &state->continuations, (Continuation){target, fresh});
    if (!state->selector)
        state->selector = new_scalar_local(im, TY_I32);
    build_store(im, place_of_local(state->selector), TY_I32, build_integer(im, TY_I32, index));
    block_jump(im, flow_edge(im, clause->handler_offset));
    return fresh;
}

static void end_with_helper(Importer *im, Helper helper, IrInst *first, IrInst *second)
{
    lower_helper_call(im, helper, TY_VOID, first, second);
    block_end(im, build_new(im, IR_UNREACHABLE, TY_VOID, 0), NULL, 0);
}

static IrBlock *build_unwinding_entry(Importer *im, const IlClause *clause)
{
    Unit *unit = im->unit;
    Place exception = place_of_local(new_scalar_local(im, TY_REF));
    Place token = place_of_local(new_scalar_local(im, TY_I64));
    IrBlock *entry = new_block_beside(im, clause, BLOCK_HANDLER_ENTRY | BLOCK_COLD);
    block_begin(im, entry);
    IrInst *caught = build_caught(im, TY_REF);
    build_store(im, token, TY_I64, build_caught(im, TY_I64));
    build_store(im, exception, TY_REF, caught);
    /* Copies do not nest, which keeps the code linear in size. */
    if (im->optimizing && clause->kind == IL_CLAUSE_FINALLY && !unit->copy->parent)
        unit->copy = flow_new_copy(im, clause);
    block_begin(im, enter_finally(im, clause, UNWINDING));
    im->block->flags |= BLOCK_COLD;
    caught = build_load(im, exception, TY_REF);
    end_with_helper(im, HELPER_RESUME_UNWIND, caught, build_load(im, token, TY_I64));
    return entry;
}

static IrBlock *build_catching_entry(Importer *im, const IlClause *clause, uint16_t flags, IrLocal *saved)
{
    IrBlock *entry = new_block_beside(im, clause, flags | BLOCK_COLD);
    block_begin(im, entry);
    IrInst *caught = build_caught(im, TY_REF);
    if (saved)
        build_store(im, place_of_local(saved), TY_REF, caught);
    push_scalar(im, caught);
    block_jump(im, flow_edge(im, flags & BLOCK_FILTER_ENTRY ? clause->filter_offset : clause->handler_offset));
    im->stack.count--;
    return entry;
}

static void build_entries(Importer *im, const IlClause *clause, ClauseState *state, IrHandler *handler)
{
    if (clause->kind == IL_CLAUSE_FINALLY || clause->kind == IL_CLAUSE_FAULT) {
        handler->kind = HANDLER_FINALLY;
        handler->entry = build_unwinding_entry(im, clause);
        return;
    }
    if (im->unit->scan.has_rethrow)
        state->exception = new_scalar_local(im, TY_REF);
    handler->entry = build_catching_entry(im, clause, BLOCK_HANDLER_ENTRY, state->exception);
    if (clause->kind == IL_CLAUSE_FILTER) {
        handler->kind = HANDLER_FILTER;
        handler->filter_entry = build_catching_entry(im, clause, BLOCK_FILTER_ENTRY, NULL);
        return;
    }
    handler->kind = HANDLER_CATCH;
    handler->catch_type = resolve_type(im->unit->body, clause->class_token, im->err);
    if (!handler->catch_type || !type_load(handler->catch_type, LOAD_FULL, im->err))
        fail(im);
}

static uint16_t activate(Importer *im, const IlClause *clause)
{
    Unit *unit = im->unit;
    if (!clause || im->failed)
        return NO_HANDLER;
    BodyCopy *copy = copy_holding(unit, clause->try_offset);
    ClauseState *state = clause_state(im, copy, clause);
    if (state->is_active)
        return state->handler;
    if (im->function->handlers.count == NO_HANDLER)
        fail_invalid(im, "there are too many exception clauses");
    state->is_active = true;
    state->handler = (uint16_t)im->function->handlers.count;
    VECTOR_PUSH(im->arena, &im->function->handlers, (IrHandler){0});

    /* The entries are built aside from the block, the copy and the stack that are being imported. */
    IrBlock *block = im->block;
    BodyCopy *current = unit->copy;
    uint32_t stack_base = unit->stack_base;
    unit->copy = copy;
    unit->stack_base = im->stack.count;
    IrHandler handler = {.outer = activate(im, place_of_clause(unit, clause)->next_guard)};
    build_entries(im, clause, state, &handler);
    im->function->handlers.items[state->handler] = handler;
    unit->stack_base = stack_base;
    unit->copy = current;
    im->block = block;
    return state->handler;
}

void regions_place_block(Importer *im, IrBlock *block, uint32_t offset)
{
    Unit *unit = im->unit;
    if (unit->caller) {
        /* An inlined method has no clauses, and lies wholly in its caller's region. */
        block->handler = im->block->handler;
        block->flags |= im->block->flags & BLOCK_IN_FILTER;
        return;
    }
    Surroundings around = scan_surroundings(&unit->scan, offset);
    if (around.is_in_filter) {
        block->flags |= BLOCK_IN_FILTER;
        return;
    }
    const IlClause *clause = around.guard;
    if (clause && clause->try_offset == offset && stack_depth(im) != 0 && !around.handler)
        fail_invalid(im, "a try block is entered with values on the stack");
    block->handler = activate(im, clause);
}

void import_leave(Importer *im, uint32_t target)
{
    Unit *unit = im->unit;
    im->stack.count = unit->stack_base;
    const IlClause *clause = scan_surroundings(&unit->scan, unit->offset).guard;
    for (; clause && !try_covers(clause, target); clause = place_of_clause(unit, clause)->next_guard) {
        if (clause->kind != IL_CLAUSE_FINALLY)
            continue;
        IrBlock *continuation = enter_finally(im, clause, target);
        if (!continuation)
            return;
        block_begin(im, continuation);
    }
    block_jump(im, flow_edge(im, target));
}

void import_end_finally(Importer *im)
{
    Unit *unit = im->unit;
    const IlClause *clause = scan_surroundings(&unit->scan, unit->offset).handler;
    ClauseState *state = clause ? clause_state(im, unit->copy, clause) : NULL;
    if (!state || !state->selector) {
        fail_invalid(im, "endfinally is outside a finally or fault handler");
        return;
    }
    VECTOR_PUSH(im->arena, &state->ends, im->block);
    im->block = NULL;
}

static void close_finally(Importer *im, const ClauseState *state)
{
    uint32_t count = state->continuations.count;
    IrBlock **successors = ARENA_ARRAY(im->arena, IrBlock *, count);
    for (uint32_t i = 0; i < count; i++)
        successors[i] = state->continuations.items[i].block;
    VECTOR_EACH(end, &state->ends) {
        im->block = *end;
        if (count == 1) {
            block_jump(im, successors[0]);
            continue;
        }
        IrInst *branch = build_new(im, IR_SWITCH, TY_VOID, 1);
        branch->inputs[0] = build_load(im, place_of_local(state->selector), TY_I32);
        block_end(im, branch, successors, count);
    }
}

void regions_finish(Importer *im)
{
    Unit *unit = im->unit;
    VECTOR_EACH(copy, &unit->copies) {
        uint32_t cursor = 0;
        for (const ClauseState *state; (state = map_next(&(*copy)->clauses, &cursor));)
            close_finally(im, state);
    }
}

void import_end_filter(Importer *im)
{
    if (!(im->block->flags & BLOCK_IN_FILTER) || im->unit->caller)
        fail_invalid(im, "endfilter is outside a filter");
    IrInst *answer = pop_as(im, TY_I32);
    IrInst *end = build_new(im, IR_END_FILTER, TY_VOID, 1);
    end->inputs[0] = build_compare(im, IR_EQ, answer, build_integer(im, TY_I32, 1));
    block_end(im, end, NULL, 0);
}

void import_throw(Importer *im)
{
    end_with_helper(im, HELPER_THROW, pop_as(im, TY_REF), NULL);
}

void import_rethrow(Importer *im)
{
    Unit *unit = im->unit;
    const IlClause *clause = scan_surroundings(&unit->scan, unit->offset).handler;
    while (clause && clause->kind > IL_CLAUSE_FILTER)
        clause = place_of_clause(unit, clause)->around.handler;
    IrLocal *exception = clause ? clause_state(im, copy_holding(unit, clause->try_offset), clause)->exception : NULL;
    if (!exception) {
        fail_invalid(im, "rethrow is outside a catch handler");
        return;
    }
    end_with_helper(im, HELPER_RETHROW, build_load(im, place_of_local(exception), TY_REF), NULL);
}

void lower_throw_message(Importer *im, ErrorKind kind, const char *message)
{
    IrInst *code = build_integer(im, TY_I32, kind);
    lower_helper_call(im, HELPER_THROW_MESSAGE, TY_VOID, code, build_pointer(im, message));
}
