/* Where spilled values are saved, and in which slots.
 * A value is saved once, after its definition, unless the places that need it saved run less often than that. A phi
 * shares a slot with the inputs that it does not overlap, which saves a copy, and any other values share one in turn.
 */
#include "jit/regalloc/plan.h"

#include <stdlib.h>

enum { MAX_SHARED_RANGES = 512 };

/* Saving once also makes less code, so it wins a near tie. */
static const float tie = 1.1f;

void slots_require(Plan *plan, Value *value)
{
    if (!value->needs_slot)
        VECTOR_PUSH(plan->arena, &plan->spilled, value);
    value->needs_slot = true;
}

void slots_save(Plan *plan, Value *value, Location reg, const IrBlock *block)
{
    slots_require(plan, value);
    value->save_cost += block->frequency;
    VECTOR_PUSH(plan->arena, &plan->transfers, (Transfer){value, value, (int8_t)reg, IN_SLOT, false});
}

static Value *slot_owner(Value *value)
{
    while (value->slot_owner)
        value = value->slot_owner;
    return value;
}

static bool overlap(const Lifetime *first, const Lifetime *second)
{
    for (uint32_t i = 0, j = 0; i < first->count && j < second->count;) {
        if (first->items[i].end <= second->items[j].start)
            i++;
        else if (second->items[j].end <= first->items[i].start)
            j++;
        else
            return true;
    }
    return false;
}

static Lifetime merge(Arena *arena, const Lifetime *first, const Lifetime *second)
{
    uint32_t capacity = first->count + second->count;
    Lifetime merged = {ARENA_ARRAY(arena, Range, capacity), 0, capacity};
    for (uint32_t i = 0, j = 0; i < first->count || j < second->count;) {
        bool from_first = j == second->count || (i < first->count && first->items[i].start < second->items[j].start);
        Range range = from_first ? first->items[i++] : second->items[j++];
        if (merged.count && merged.items[merged.count - 1].end == range.start)
            merged.items[merged.count - 1].end = range.end;
        else
            merged.items[merged.count++] = range;
    }
    return merged;
}

static void share_with_inputs(Plan *plan, Value *phi)
{
    for (uint32_t i = 0; i < phi->inst->input_count; i++) {
        Value *ours = slot_owner(phi);
        Value *theirs = slot_owner(&plan->values[phi->inst->inputs[i]->id]);
        if (!theirs->needs_slot || ours->lifetime.count + theirs->lifetime.count > MAX_SHARED_RANGES ||
            overlap(&ours->lifetime, &theirs->lifetime))
            continue;
        theirs->lifetime = merge(plan->arena, &ours->lifetime, &theirs->lifetime);
        ours->slot_owner = theirs;
    }
}

static uint32_t start_of(const Value *value)
{
    return value->lifetime.items[0].start;
}

static uint32_t end_of(const Value *value)
{
    return value->lifetime.items[value->lifetime.count - 1].end;
}

static int compare_positions(uint32_t left, uint32_t right)
{
    return left < right ? -1 : left > right;
}

static int compare_starts(const void *left, const void *right)
{
    return compare_positions(start_of(*(Value *const *)left), start_of(*(Value *const *)right));
}

static int compare_ends(const void *left, const void *right)
{
    return compare_positions(end_of(*(Value *const *)left), end_of(*(Value *const *)right));
}

/* A filter runs while its method is stopped with live slots, so the two have separate ones. */
static void deal_slots(Plan *plan, unsigned size_index, bool in_filter)
{
    VECTOR(Value *) starting = {0};
    VECTOR_EACH(value, &plan->spilled) {
        const IrInst *inst = (*value)->inst;
        if (!(*value)->slot_owner && slot_size_index(inst->type) == size_index &&
            ((inst->block->flags & BLOCK_IN_FILTER) != 0) == in_filter)
            VECTOR_PUSH(plan->arena, &starting, *value);
    }
    if (!starting.count)
        return;
    Value **ending = arena_copy(plan->arena, starting.items, starting.count * sizeof(Value *));
    qsort(starting.items, starting.count, sizeof(Value *), compare_starts);
    qsort(ending, starting.count, sizeof(Value *), compare_ends);
    VECTOR_EACH(at, &starting) {
        Value *value = *at;
        value->slot =
            end_of(*ending) <= start_of(value) ? (*ending++)->slot : codegen_new_slot(plan->gen, value->inst->type);
    }
}

void slots_assign(Plan *plan)
{
    VECTOR_EACH(at, &plan->spilled) {
        Value *value = *at;
        value->is_saved_at_definition |= value->inst->block->frequency <= value->save_cost * tie;
        if (value->inst->op == IR_PHI)
            share_with_inputs(plan, value);
    }
    for (unsigned size_index = 0; size_index < SLOT_SIZE_COUNT; size_index++) {
        deal_slots(plan, size_index, false);
        deal_slots(plan, size_index, true);
    }
    VECTOR_EACH(value, &plan->spilled)
        (*value)->slot = slot_owner(*value)->slot;
}
