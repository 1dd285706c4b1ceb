/* Which values are in registers where a block starts.
 * A join copies its most frequent predecessor, so the rarer ones pay for any difference. A loop head holds what the
 * loop uses and sheds what it has no room for, so that loads and stores happen before the loop. */
#include "jit/regalloc/plan.h"

#include <stdlib.h>

enum { MAX_TEMPORARIES = 3 };

/* Two places count as about equally frequent within this ratio. */
static const float comparable = 0.3f;

typedef struct Candidate {
    Value *value;
    Step *phi; /* or null */
    int32_t distance;
    Location before; /* where the model predecessor has it, or the phi's input */
    bool is_wanted;
} Candidate;

typedef struct Entry {
    Plan *plan;
    BlockPlan *block;
    RegisterState *state;
    const BlockPlan *model; /* null if no predecessor has been scanned */
    VECTOR(Candidate) candidates;
    RegisterSet unwanted; /* what the loop destroys */
    RegisterSet usable;   /* by some candidate */
} Entry;

typedef struct Loop {
    uint32_t pressure[CLASS_COUNT];
    bool calls_often;
} Loop;

static const BlockPlan *find_model(const Plan *plan, const IrBlock *block)
{
    const BlockPlan *best = NULL;
    float best_merit = -1;
    VECTOR_EACH(at, &block->predecessors) {
        const BlockPlan *predecessor = block_plan(plan, *at);
        /* Between near equals, one that has just lost its registers to a call is the worse model. */
        float merit = (*at)->frequency * (predecessor->exit.occupied & (predecessor->exit.occupied - 1) ? 2.0f : 1.0f);
        if (predecessor->is_scanned && merit > best_merit) {
            best = predecessor;
            best_merit = merit;
        }
    }
    return best;
}

/* The order of the last block that often jumps back here, or 0. */
static uint32_t find_loop_end(const Plan *plan, const BlockPlan *head)
{
    uint32_t end = 0;
    float frequency = 0;
    VECTOR_EACH(at, &head->block->predecessors) {
        const BlockPlan *predecessor = block_plan(plan, *at);
        if (!predecessor->is_scanned && !((*at)->flags & BLOCK_COLD)) {
            end = MAX(end, predecessor->order);
            frequency += (*at)->frequency;
        }
    }
    return head->block->loop_depth && frequency >= comparable * head->block->frequency ? end : 0;
}

static Loop survey_loop(Entry *entry, uint32_t end)
{
    const IrBlock *head = entry->block->block;
    Loop loop = {0};
    float calls = 0;
    for (uint32_t order = entry->block->order; order <= end; order++) {
        const BlockPlan *member = block_plan(entry->plan, entry->plan->gen->function->blocks.items[order]);
        if (member->block->loop_depth < head->loop_depth)
            continue;
        calls += member->call_count ? member->block->frequency : 0;
        entry->unwanted |= member->destroyed;
        for (unsigned class = 0; class < CLASS_COUNT; class ++)
            loop.pressure[class] = MAX(loop.pressure[class], member->pressure[class]);
    }
    loop.calls_often = calls > comparable * head->frequency;
    return loop;
}

static Location location_in_model(const Entry *entry, const Value *value)
{
    return entry->model ? snapshot_find(&entry->model->exit, value) : IN_SLOT;
}

/* Leaves out the values that are in no register and are not needed soon: there may be thousands of them. */
static void list_candidates(Entry *entry, bool is_loop)
{
    BlockPlan *block = entry->block;
    VECTOR_EACH(live, &block->live_in) {
        Candidate candidate = {live->value, NULL, live->distance, location_in_model(entry, live->value), false};
        if (candidate.before != IN_SLOT || (is_loop && live->distance < CALL_DISTANCE))
            VECTOR_PUSH(entry->plan->arena, &entry->candidates, candidate);
    }
    for (Step *phi = block->steps; phi != block->steps + block->phi_count; phi++) {
        phi->result = phi->first_use == NEVER ? LOCATION_FOLDED : IN_SLOT;
        if (phi->first_use == NEVER)
            continue;
        Location before = entry->model ? location_in_model(entry, phi_input(entry->plan, phi, entry->model)) : IN_SLOT;
        Candidate candidate = {phi->value, phi, phi->first_use - block->start_time, before, false};
        VECTOR_PUSH(entry->plan->arena, &entry->candidates, candidate);
    }
}

/* A phi changes, so leaving it in memory costs a store as well as a load. */
static int64_t urgency(const Candidate *candidate)
{
    return candidate->phi && candidate->distance < CALL_DISTANCE ? candidate->distance - CALL_DISTANCE
                                                                 : candidate->distance;
}

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *left = first;
    const Candidate *right = second;
    if (urgency(left) != urgency(right))
        return urgency(left) < urgency(right) ? -1 : 1;
    return left->value < right->value ? -1 : left->value > right->value;
}

static int register_count(const Entry *entry, unsigned class)
{
    RegisterSet further = class == CLASS_VECTOR ? entry->usable & target_registers.further : 0;
    return __builtin_popcountll((target_registers.classes[class] | further) & ~entry->plan->gen->withheld);
}

static bool is_in_register_everywhere(const Entry *entry, const Value *value)
{
    VECTOR_EACH(at, &entry->block->block->predecessors) {
        const BlockPlan *predecessor = block_plan(entry->plan, *at);
        bool counts = predecessor->is_scanned && (*at)->frequency >= comparable * entry->model->block->frequency;
        if (counts && snapshot_find(&predecessor->exit, value) == IN_SLOT)
            return false;
    }
    return true;
}

/* A load on a frequent edge is made only for a use in this very block; later uses can load for themselves. */
static bool is_worthwhile_at_join(const Entry *entry, const Candidate *candidate)
{
    if (candidate->phi)
        return candidate->distance < CALL_DISTANCE ||
               (candidate->distance >= EXIT_DISTANCE && candidate->before != IN_SLOT);
    return candidate->distance < MIN(CALL_DISTANCE, -entry->block->start_time) ||
           is_in_register_everywhere(entry, candidate->value);
}

static void want_for_join(Entry *entry)
{
    int room[CLASS_COUNT];
    for (unsigned class = 0; class < CLASS_COUNT; class ++)
        room[class] = register_count(entry, class);
    VECTOR_EACH(candidate, &entry->candidates) {
        candidate->is_wanted =
            is_worthwhile_at_join(entry, candidate) && room[register_class(candidate->value->inst->type)]-- > 0;
    }
}

/* How many registers the head can fill without forcing evictions inside the loop. */
static int room_in_loop(const Entry *entry, const Loop *loop, unsigned class)
{
    const BlockPlan *head = entry->block;
    int temporaries = (int)loop->pressure[class];
    VECTOR_EACH(live, &head->live_in)
        temporaries -= register_class(live->value->inst->type) == class;
    for (uint32_t i = 0; i < head->phi_count; i++)
        temporaries -= register_class(head->steps[i].value->inst->type) == class;
    return register_count(entry, class) - MAX(temporaries, 0);
}

static void want_for_loop(Entry *entry, const Loop *loop)
{
    int room[CLASS_COUNT];
    for (unsigned class = 0; class < CLASS_COUNT; class ++)
        room[class] = room_in_loop(entry, loop, class);
    int taken[CLASS_COUNT] = {0};
    VECTOR_EACH(candidate, &entry->candidates) {
        unsigned class = register_class(candidate->value->inst->type);
        bool is_soon = candidate->distance < CALL_DISTANCE;
        /* A value that the loop uses is worth more than room for its least used temporaries. */
        int limit = is_soon ? MAX(room[class], register_count(entry, class) - MAX_TEMPORARIES) : room[class];
        bool is_worthwhile = !loop->calls_often || (is_soon && candidate->phi);
        candidate->is_wanted = is_worthwhile && taken[class] < limit;
        taken[class] += candidate->is_wanted;
    }
}

static void place(Entry *entry, Candidate *candidate, Location reg)
{
    bool is_saved = !candidate->phi && (!entry->model || is_saved_among(candidate->before, entry->model->exit.saved));
    state_occupy(entry->state, reg, candidate->value, is_saved);
    candidate->is_wanted = false;
    if (candidate->phi) {
        candidate->phi->result = reg;
        hints_record(candidate->value, reg);
    }
}

static RegisterSet available_for(const Entry *entry, const Candidate *candidate)
{
    return value_class(entry->plan, candidate->value) & ~entry->state->occupied;
}

static void keep_in_place(Entry *entry, bool phis)
{
    VECTOR_EACH(candidate, &entry->candidates) {
        if (!candidate->is_wanted || (candidate->phi != NULL) != phis || candidate->before == IN_SLOT)
            continue;
        if (available_for(entry, candidate) & ~entry->unwanted & register_bit(candidate->before))
            place(entry, candidate, candidate->before);
    }
}

static void place_the_rest(Entry *entry)
{
    VECTOR_EACH(candidate, &entry->candidates) {
        if (!candidate->is_wanted)
            continue;
        RegisterSet available = available_for(entry, candidate);
        /* The room was counted with registers that only some vectors can have. */
        if (!available)
            continue;
        if (available & target_registers.further)
            available &= target_registers.further;
        if (available & ~entry->unwanted)
            available &= ~entry->unwanted;
        Location hinted = hints_find(candidate->value, available);
        place(entry, candidate, hinted != LOCATION_FOLDED ? hinted : first_register(available));
    }
}

void entry_choose(Plan *plan, BlockPlan *block, RegisterState *state)
{
    Entry entry = {.plan = plan, .block = block, .state = state, .model = find_model(plan, block->block)};
    uint32_t loop_end = find_loop_end(plan, block);
    block->is_loop_head = loop_end != 0;
    list_candidates(&entry, block->is_loop_head);
    if (!entry.candidates.count)
        return;
    VECTOR_EACH(candidate, &entry.candidates)
        entry.usable |= value_class(plan, candidate->value);
    if (block->is_loop_head || block->phi_count)
        qsort(entry.candidates.items, entry.candidates.count, sizeof(Candidate), compare_candidates);
    if (block->is_loop_head) {
        Loop loop = survey_loop(&entry, loop_end);
        want_for_loop(&entry, &loop);
    } else {
        want_for_join(&entry);
    }
    keep_in_place(&entry, false);
    keep_in_place(&entry, true);
    place_the_rest(&entry);
}
