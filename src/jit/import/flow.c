/* Walks the reachable IL blocks, and carries the evaluation stack along their edges. */
#include "jit/import/importer.h"
#include "jit/ir/fold.h"
#include "jit/switches.h"

/* A profile with fewer runs than this says too little. */
enum { TRUSTED_RUNS = 8, GUESSED_LOOP_TRIPS = 8 };

static const float NEVER = 0.002f;

static uint32_t block_number_at(const Unit *unit, uint32_t offset)
{
    return unit->scan.block_numbers[offset] - 1;
}

BodyCopy *flow_new_copy(Importer *im, const IlClause *clause)
{
    Unit *unit = im->unit;
    BodyCopy *copy = ARENA_NEW(im->arena, BodyCopy);
    copy->parent = unit->copy;
    copy->clause = clause;
    uint32_t end = clause ? clause->handler_offset + clause->handler_length : UINT32_MAX;
    uint32_t end_block = end < unit->il.code.size ? block_number_at(unit, end) : unit->scan.block_count;
    copy->first_block = clause ? block_number_at(unit, clause->handler_offset) : 0;
    copy->states = ARENA_ARRAY(im->arena, BlockState, end_block - copy->first_block);
    VECTOR_PUSH(im->arena, &unit->copies, copy);
    return copy;
}

static Place carrier_place(Importer *im, uint32_t depth, Type *type)
{
    Unit *unit = im->unit;
    const IrShape *shape = require_shape(im, type);
    while (unit->carriers.count <= depth)
        VECTOR_PUSH(im->arena, &unit->carriers, NULL);
    Carrier *carrier = unit->carriers.items[depth];
    while (carrier && carrier->shape != shape)
        carrier = carrier->next;
    if (!carrier) {
        carrier = ARENA_NEW(im->arena, Carrier);
        *carrier = (Carrier){unit->carriers.items[depth], shape, ir_new_local(im->function, shape, 0)};
        unit->carriers.items[depth] = carrier;
    }
    return place_of_local(carrier->local);
}

/* A type that stands for one of the stack's kinds of scalar. */
static Type *stack_type(Importer *im, IrType type)
{
    static const uint8_t elements[] = {[TY_I32] = ELEMENT_I4,
                                       [TY_I64] = ELEMENT_I8,
                                       [TY_F32] = ELEMENT_R4,
                                       [TY_F64] = ELEMENT_R8,
                                       [TY_REF] = ELEMENT_OBJECT};
    return type == TY_BYREF ? type_byref_to(type_primitive(ELEMENT_U1), im->err) : type_primitive(elements[type]);
}

static Type *carried_type(Importer *im, Value value, uint32_t target, uint32_t depth)
{
    if (value.kind != VALUE_SCALAR)
        return value.type;
    IrType type = value.inst->op == IR_LOCAL_ADDRESS ? TY_BYREF : value.inst->type;
    VECTOR_EACH(widening, im->widenings) {
        if (widening->body == im->unit->body && widening->offset == target && widening->depth == depth)
            type = widening->type;
    }
    return stack_type(im, type);
}

/* The block may already have been imported with the narrow type, so the whole import starts again. */
static void widen_if_needed(Importer *im, Value value, Type *carried, uint32_t target, uint32_t depth)
{
    if (value.kind != VALUE_SCALAR)
        return;
    IrType have = value.inst->type;
    IrType slot = shape_scalar(carried);
    bool is_wider = (slot == TY_F32 && have == TY_F64) || (slot == TY_I32 && have == TY_I64) ||
                    ((slot == TY_I32 || slot == TY_I64) && have == TY_BYREF);
    if (!is_wider || im->failed)
        return;
    VECTOR_PUSH(im->arena, im->widenings, (Widening){im->unit->body, target, depth, have});
    im->must_restart = true;
    im->failed = true;
}

static void open_state(Importer *im, BlockState *state, uint32_t number)
{
    Unit *unit = im->unit;
    const IlBlock *block = &unit->scan.blocks[number];
    state->block = ir_new_block(im->function);
    state->depth = stack_depth(im);
    state->has_own_stack = im->optimizing && !block->is_join;
    state->stack = ARENA_ARRAY(im->arena, Value, state->depth);
    for (uint32_t i = 0; i < state->depth; i++) {
        Value *value = &im->stack.items[unit->stack_base + i];
        if (state->has_own_stack) {
            state->stack[i] = *value;
            continue;
        }
        *value = value_force(im, *value);
        state->stack[i].type = carried_type(im, *value, block->offset, i);
    }
    if (block->throws)
        state->block->flags |= BLOCK_COLD;
    VECTOR_PUSH(im->arena, &unit->pending, (PendingBlock){unit->copy, number});
    regions_place_block(im, state->block, block->offset);
}

IrBlock *flow_edge(Importer *im, uint32_t target)
{
    Unit *unit = im->unit;
    if (target >= unit->il.code.size) {
        fail_invalid(im, "control runs off the end of the method");
        return im->block;
    }
    uint32_t number = block_number_at(unit, target);
    BlockState *state = &unit->copy->states[number - unit->copy->first_block];
    if (!state->block)
        open_state(im, state, number);
    if (state->depth != stack_depth(im))
        fail_invalid(im, "paths meet with stacks of different depths");
    for (uint32_t i = 0; i < state->depth && !state->has_own_stack && !im->failed; i++) {
        Value *value = &im->stack.items[unit->stack_base + i];
        Type *type = state->stack[i].type;
        *value = value_force(im, *value);
        widen_if_needed(im, *value, type, target, i);
        value_store(im, carrier_place(im, i, type), type, *value);
    }
    return state->block;
}

static void restore_stack(Importer *im, const BlockState *state)
{
    im->stack.count = im->unit->stack_base;
    for (uint32_t i = 0; i < state->depth; i++) {
        Value value = state->stack[i];
        if (!state->has_own_stack)
            value = value_own(im, value_load(im, carrier_place(im, i, value.type), value.type));
        push(im, value);
    }
}

static const MethodProfile *counted_profile(const Unit *unit)
{
    return unit->profile && !jit_is_off(SWITCH_PROFILE) ? unit->profile : NULL;
}

static float block_frequency(const Importer *im, uint32_t number)
{
    const Unit *unit = im->unit;
    const IlBlock *block = &unit->scan.blocks[number];
    const MethodProfile *profile = counted_profile(unit);
    if (block->throws)
        return 0;
    if (profile && profile->block_runs[number])
        return unit->frequency * (float)profile->block_runs[number] / (float)MAX(profile->entries, 1u);
    /* A method on its first few calls has not yet reached all that it will run. */
    if (profile && profile->entries >= TRUSTED_RUNS)
        return unit->frequency * NEVER;
    return unit->frequency * (block->is_in_loop ? GUESSED_LOOP_TRIPS : 1);
}

static void start_il_block(Importer *im, uint32_t number)
{
    Unit *unit = im->unit;
    const IlBlock *block = &unit->scan.blocks[number];
    unit->block_number = number;
    if (block->is_loop_header)
        build_leaf(im, IR_POLL, TY_VOID);
    if (im->optimizing)
        im->frequency = block_frequency(im, number);
    else
        counters_at_block(im, block);
}

/* Imports until control ends or reaches a join. A block with one way in just continues its predecessor. */
static void import_run(Importer *im, uint32_t offset)
{
    Unit *unit = im->unit;
    while (!im->failed) {
        unit->offset = offset;
        if (unit->scan.block_numbers[offset])
            start_il_block(im, block_number_at(unit, offset));
        IlInstruction instruction;
        il_decode(unit->il.code, offset, &instruction);
        unit->next = instruction.next;
        unit->bytes_left -= (int32_t)(instruction.next - offset);
        if (unit->bytes_left < 0)
            fail_invalid(im, "too large to inline");
        import_instruction(im, &instruction);
        if (!im->block)
            return;
        offset = unit->next;
        if (offset >= unit->il.code.size ||
            (unit->scan.block_numbers[offset] && unit->scan.blocks[block_number_at(unit, offset)].is_join)) {
            block_jump(im, flow_edge(im, offset));
            return;
        }
    }
}

void flow_import_from(Importer *im, uint32_t offset)
{
    Unit *unit = im->unit;
    IlBlock *first = &unit->scan.blocks[block_number_at(unit, offset)];
    first->is_join |= offset != 0;
    if (first->is_join)
        block_jump(im, flow_edge(im, offset));
    else
        import_run(im, offset);
    while (unit->pending.count && !im->failed) {
        PendingBlock pending = VECTOR_POP(&unit->pending);
        const BlockState *state = &pending.copy->states[pending.number - pending.copy->first_block];
        unit->copy = pending.copy;
        unit->offset = unit->scan.blocks[pending.number].offset;
        block_begin(im, state->block);
        restore_stack(im, state);
        import_run(im, unit->offset);
    }
    im->stack.count = unit->stack_base;
}

/* Block counts give an edge's count where one of the two successors has no other way in. */
static float taken_probability(const Importer *im, uint32_t target)
{
    const Unit *unit = im->unit;
    if (!counted_profile(unit) || im->failed || unit->profile->block_runs[unit->block_number] < TRUSTED_RUNS)
        return -1;
    const uint32_t *runs = unit->profile->block_runs;
    uint32_t taken = block_number_at(unit, target);
    uint32_t skipped = block_number_at(unit, unit->next);
    float total = (float)runs[unit->block_number];
    float probability = (float)runs[taken] / MAX((float)runs[taken] + (float)runs[skipped], 1.0f);
    if (!unit->scan.blocks[skipped].is_join)
        probability = 1 - (float)runs[skipped] / total;
    else if (!unit->scan.blocks[taken].is_join)
        probability = (float)runs[taken] / total;
    return MIN(MAX(probability, NEVER), 1 - NEVER);
}

/* Folds a branch that is not yet part of the block. Returns the index of its only successor, or -1. */
static int decide(Importer *im, IrInst *branch, uint32_t successor_count)
{
    build_append(im, branch);
    ir_remove(branch);
    return im->failed ? -1 : ir_known_successor(branch, successor_count);
}

void import_branch(Importer *im, IrCondition condition, IrInst *left, IrInst *right, uint32_t target)
{
    Unit *unit = im->unit;
    IrInst *branch = build_new(im, IR_BRANCH, TY_VOID, 2);
    branch->condition = condition;
    branch->inputs[0] = left;
    branch->inputs[1] = right;
    int known = decide(im, branch, 2);
    if (known == 0)
        unit->next = target;
    if (known >= 0)
        return;
    IrBlock *successors[2];
    successors[0] = flow_edge(im, target);
    successors[1] = flow_edge(im, unit->next);
    im->block->probability = taken_probability(im, target);
    block_end(im, branch, successors, 2);
}

void import_switch(Importer *im, const IlInstruction *instruction)
{
    Unit *unit = im->unit;
    uint32_t cases = instruction->case_count;
    IrInst *selector = pop_as(im, TY_I32);
    if (cases == 0)
        return;
    IrInst *branch = build_new(im, IR_SWITCH, TY_VOID, 1);
    branch->inputs[0] = selector;
    int known = decide(im, branch, cases + 1);
    if (known >= 0 && (uint32_t)known < cases)
        unit->next = il_switch_target(unit->il.code, instruction, (uint32_t)known);
    if (known >= 0)
        return;
    IrBlock **successors = ARENA_ARRAY(im->arena, IrBlock *, cases + 1);
    for (uint32_t i = 0; i < cases; i++)
        successors[i] = flow_edge(im, il_switch_target(unit->il.code, instruction, i));
    successors[cases] = flow_edge(im, unit->next);
    block_end(im, branch, successors, cases + 1);
}
