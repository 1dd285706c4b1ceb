/* The scan of one block. When registers run out, the value whose next use is farthest off gives up its own. */
#include "jit/regalloc/plan.h"
#include "jit/switches.h"

enum { FREE_EVICTION_WEIGHT = 4 };

typedef struct Scan {
    Plan *plan;
    const IrBlock *block;
    RegisterState *state;
    int32_t time;
    uint32_t position;
    uint32_t end_position;
} Scan;

static RegisterSet free_registers(const Scan *scan, const Value *value)
{
    return value_class(scan->plan, value) & ~scan->state->occupied;
}

static void occupy(Scan *scan, Value *value, Location reg, bool is_saved)
{
    state_occupy(scan->state, reg, value, is_saved);
    value->reg = reg;
}

static void vacate(Scan *scan, Value *value)
{
    if (value->reg != IN_SLOT)
        scan->state->occupied &= ~register_bit(value->reg);
    value->reg = IN_SLOT;
}

static void begin_life(Scan *scan, Value *value, int32_t next_use)
{
    Plan *plan = scan->plan;
    Lifetime *lifetime = &value->lifetime;
    value->next_use = next_use;
    if (lifetime->count && lifetime->items[lifetime->count - 1].end == scan->position)
        lifetime->items[lifetime->count - 1].end = scan->end_position;
    else
        VECTOR_PUSH(plan->arena, lifetime, (Range){scan->position, scan->end_position});
    if (ir_is_traced(value->inst->type)) {
        value->pointer_index = plan->live_pointers.count;
        VECTOR_PUSH(plan->arena, &plan->live_pointers, value);
    }
}

static void end_life(Scan *scan, Value *value)
{
    vacate(scan, value);
    value->lifetime.items[value->lifetime.count - 1].end = scan->position;
    if (ir_is_traced(value->inst->type)) {
        Value *last = VECTOR_POP(&scan->plan->live_pointers);
        last->pointer_index = value->pointer_index;
        scan->plan->live_pointers.items[value->pointer_index] = last;
    }
}

static void transfer(Scan *scan, Value *value, Location to)
{
    bool is_saved = is_saved_among(value->reg, scan->state->saved);
    VECTOR_PUSH(scan->plan->arena, &scan->plan->transfers,
                (Transfer){value, value, (int8_t)value->reg, (int8_t)to, false});
    vacate(scan, value);
    occupy(scan, value, to, is_saved);
}

static void evict(Scan *scan, Value *value)
{
    if (!is_saved_among(value->reg, scan->state->saved))
        slots_save(scan->plan, value, value->reg, scan->block);
    vacate(scan, value);
}

/* A value that is saved already, or that can be saved where the code runs less often, costs no store here. */
static int64_t eviction_merit(const Scan *scan, const Value *value)
{
    bool is_free =
        is_saved_among(value->reg, scan->state->saved) || value->inst->block->frequency * 2 < scan->block->frequency;
    return ((int64_t)value->next_use - scan->time) * (is_free ? FREE_EVICTION_WEIGHT : 1);
}

static Value *best_victim(const Scan *scan, RegisterSet candidates)
{
    Value *best = scan->state->occupants[first_register(candidates)];
    for (RegisterSet rest = candidates; rest; rest &= rest - 1) {
        Value *value = scan->state->occupants[first_register(rest)];
        if (eviction_merit(scan, value) > eviction_merit(scan, best))
            best = value;
    }
    return best;
}

static Location first_avoiding(RegisterSet available, RegisterSet unwanted)
{
    return first_register(available & ~unwanted ? available & ~unwanted : available);
}

static Location choose_among(const Scan *scan, const Value *value, RegisterSet available)
{
    Location hinted = hints_find(value, available);
    return hinted != LOCATION_FOLDED ? hinted : first_avoiding(available, scan->plan->destroyed);
}

static bool is_soon(const Scan *scan, int32_t use)
{
    return (int64_t)use - scan->time < CALL_DISTANCE;
}

/* The emitter can read a slot directly, so a reload pays only if the value is soon used again. */
static void consider_reload(Scan *scan, const Operand *operand, RegisterSet destroyed)
{
    Value *value = operand->value;
    RegisterSet usable = value_class(scan->plan, value) & ~destroyed;
    if (value->reg != IN_SLOT || !usable || !is_soon(scan, operand->next_use))
        return;
    if (!(usable & ~scan->state->occupied)) {
        Value *victim = best_victim(scan, usable);
        if (is_soon(scan, victim->next_use))
            return;
        evict(scan, victim);
    }
    transfer(scan, value, choose_among(scan, value, usable & ~scan->state->occupied));
}

/* Returns the registers of the operands that die. */
static RegisterSet read_operands(Scan *scan, const Step *step, RegisterSet destroyed)
{
    Plan *plan = scan->plan;
    SPAN_EACH(operand, &plan->operands, step->operands)
        consider_reload(scan, operand, destroyed);
    SPAN_EACH(operand, &plan->operands, step->operands)
        operand->location = operand->value->reg;
    RegisterSet before = scan->state->occupied;
    SPAN_EACH(operand, &plan->operands, step->operands) {
        if (operand->next_use == NEVER && operand->value->next_use != NEVER)
            end_life(scan, operand->value);
        operand->value->next_use = operand->next_use;
    }
    return before & ~scan->state->occupied;
}

/* To another register if one is free, and else to its slot. */
static void displace(Scan *scan, Value *value, RegisterSet unusable)
{
    RegisterSet refuges = free_registers(scan, value) & ~unusable;
    if (refuges)
        transfer(scan, value, choose_among(scan, value, refuges));
    else
        evict(scan, value);
}

/* What it displaces must also keep out of `dying`, which the instruction has yet to read. */
static void clear_destroyed(Scan *scan, RegisterSet destroyed, RegisterSet dying)
{
    for (RegisterSet rest = scan->state->occupied & destroyed; rest; rest &= rest - 1)
        displace(scan, scan->state->occupants[first_register(rest)], destroyed | dying);
}

static bool is_among(Location location, RegisterSet set)
{
    return location_is_register(location) && set & register_bit(location);
}

/* The register of an input that the result can overwrite in place, or LOCATION_FOLDED. */
static Location overwritable_input(const Scan *scan, const Step *step, RegisterSet available)
{
    const IrInst *inst = step->value->inst;
    bool commutes = ir_op_info[inst->op].effects & FX_COMMUTES;
    SPAN_EACH(operand, &scan->plan->operands, step->operands) {
        const IrInst *input = operand->value->inst;
        bool qualifies = inst->op == IR_SELECT ? input == inst->inputs[2] || input == inst->inputs[3]
                                               : input == inst->inputs[target_overwritten_input(inst)] ||
                                                     (commutes && input == inst->inputs[1]);
        if (qualifies && is_among(operand->location, available))
            return operand->location;
    }
    return LOCATION_FOLDED;
}

/* An occupant that is not used before this block's next call may as well leave now as then. */
static void free_hinted_register(Scan *scan, const Value *value)
{
    bool precedes_call = scan->time <= -CALL_DISTANCE;
    if (!precedes_call || !is_among(value->hint, scan->state->occupied))
        return;
    Value *occupant = scan->state->occupants[value->hint];
    if (!is_soon(scan, occupant->next_use))
        evict(scan, occupant);
}

static Location choose_result(Scan *scan, const Step *step, RegisterSet destroyed, RegisterSet dying)
{
    const Value *value = step->value;
    free_hinted_register(scan, value);
    if (!free_registers(scan, value))
        displace(scan, best_victim(scan, value_class(scan->plan, value)), destroyed | dying);
    RegisterSet available = free_registers(scan, value);
    Location reg = hints_find(value, available);
    if (!is_among(reg, available))
        reg = target_preferred_result(value->inst);
    if (!is_among(reg, available) && !jit_is_off(SWITCH_COALESCE))
        reg = overwritable_input(scan, step, available);
    return is_among(reg, available) ? reg : first_avoiding(available, scan->plan->destroyed | dying);
}

static void list_holdings(const Scan *scan, Step *step)
{
    Plan *plan = scan->plan;
    step->holdings = (Span){plan->holdings.count, plan->live_pointers.count};
    VECTOR_EACH(at, &plan->live_pointers) {
        const Value *value = *at;
        VECTOR_PUSH(plan->arena, &plan->holdings,
                    (Holding){value, (int8_t)value->reg, is_saved_among(value->reg, scan->state->saved)});
    }
}

static void scan_instruction(Scan *scan, Step *step)
{
    const IrInst *inst = step->value->inst;
    RegisterSet destroyed = target_destroyed(inst);
    step->transfers.first = scan->plan->transfers.count;
    RegisterSet dying = read_operands(scan, step, destroyed);
    clear_destroyed(scan, destroyed, dying);
    step->result = inst->type == TY_VOID ? LOCATION_FOLDED : choose_result(scan, step, destroyed, dying);
    step->transfers.count = scan->plan->transfers.count - step->transfers.first;
    if (is_safepoint(inst))
        list_holdings(scan, step);
}

static void scan_step(Scan *scan, Step *step)
{
    Value *value = step->value;
    scan->time = step->time;
    if (is_arrival(value->inst)) {
        step->result = target_preferred_result(value->inst);
        ASSERT(!is_among(step->result, scan->state->occupied));
    } else {
        scan_instruction(scan, step);
    }
    if (step->first_use == NEVER)
        return;
    begin_life(scan, value, step->first_use);
    occupy(scan, value, step->result, false);
    hints_record(value, step->result);
}

static void set_occupants(const RegisterState *state, bool present)
{
    for (RegisterSet rest = state->occupied; rest; rest &= rest - 1)
        state->occupants[first_register(rest)]->reg = present ? first_register(rest) : IN_SLOT;
}

static Snapshot take_snapshot(const Plan *plan, const RegisterState *state)
{
    Value **occupants = ARENA_ARRAY(plan->arena, Value *, __builtin_popcountll(state->occupied));
    uint32_t count = 0;
    for (RegisterSet rest = state->occupied; rest; rest &= rest - 1)
        occupants[count++] = state->occupants[first_register(rest)];
    return (Snapshot){state->occupied, state->saved, occupants};
}

void scan_block(Plan *plan, BlockPlan *block, uint32_t *position)
{
    RegisterState state; /* the occupants of free registers are never read */
    state.occupied = 0;
    state.saved = 0;
    entry_choose(plan, block, &state);
    block->entry = take_snapshot(plan, &state);
    Scan scan = {plan, block->block, &state, block->start_time, *position, *position + block->step_count + 1};
    set_occupants(&state, true);
    plan->live_pointers.count = 0;
    VECTOR_EACH(live, &block->live_in)
        begin_life(&scan, live->value, block->start_time + live->distance);
    for (uint32_t i = 0; i < block->phi_count; i++) {
        if (block->steps[i].first_use != NEVER)
            begin_life(&scan, block->steps[i].value, block->steps[i].first_use);
    }
    for (uint32_t i = block->phi_count; i < block->step_count; i++) {
        scan.position++;
        scan_step(&scan, &block->steps[i]);
    }
    set_occupants(&state, false);
    block->exit = take_snapshot(plan, &state);
    block->is_scanned = true;
    *position = scan.end_position;
}
