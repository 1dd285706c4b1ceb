/* jit/regalloc/plan.h: what the phases of the optimized allocator tell one another. Private to this folder.
 * Until slots are assigned, a location is a register, LOCATION_FOLDED or IN_SLOT.
 * Time counts steps, is 0 at the end of the block in hand, and runs on into its successors. Calls and unlikely edges
 * take long, so that how far off a use is also says how little a register is worth to it. */
#pragma once

#include "jit/regalloc/optimized.h"
#include "jit/regalloc/target.h"

enum {
    IN_SLOT = -1,
    UNLIKELY_DISTANCE = 50,
    CALL_DISTANCE = 2000,
    EXIT_DISTANCE = 1000000, /* out of a loop, or into a cold block */
    MAX_DISTANCE = 1 << 28,
    NEVER = INT32_MAX,
};

/* From `start` up to but not including `end`, in the positions that the scan gives to steps. */
typedef struct Range {
    uint32_t start;
    uint32_t end;
} Range;

typedef VECTOR(Range) Lifetime;

typedef struct Value {
    const IrInst *inst;
    /* At the point that a phase has reached. */
    int32_t next_use;
    Location reg;           /* or IN_SLOT */
    uint32_t pointer_index; /* in Plan.live_pointers */
    /* Hints */
    Location hint;         /* or LOCATION_FOLDED */
    struct Value *partner; /* a later value that would best have the same register */
    bool may_go_further;   /* see TargetRegisters */
    /* Spilling */
    bool needs_slot;
    bool is_saved_at_definition; /* so the slot is valid for all its life, and no other save is made */
    float save_cost;             /* the total frequency of the saves that the scan asked for */
    Lifetime lifetime;
    struct Value *slot_owner; /* leads to the value whose slot it shares; null for that one */
    Location slot;            /* 0 if it has none */
} Value;

typedef struct Operand {
    Value *value;
    int32_t next_use; /* after this one */
    Location location;
} Operand;

/* Source and target differ only for a phi. */
typedef struct Transfer {
    Value *source;
    Value *target;
    int8_t from;
    int8_t to;
    bool is_source_saved;
} Transfer;

/* A pointer that outlives a safepoint. */
typedef struct Holding {
    const Value *value;
    int8_t reg;
    bool is_saved;
} Holding;

/* Part of one of the plan's vectors. */
typedef struct Span {
    uint32_t first;
    uint32_t count;
} Span;

/* An instruction that is not folded. */
typedef struct Step {
    Value *value;
    int32_t time;
    int32_t first_use; /* of its result */
    Location result;
    Span operands;
    Span transfers; /* made before it, one after another */
    Span holdings;
} Step;

typedef struct LiveValue {
    Value *value;
    int32_t distance; /* to its next use */
} LiveValue;

/* A live value that has no register is in its slot. */
typedef struct RegisterState {
    RegisterSet occupied;
    RegisterSet saved; /* the occupant is in its slot as well */
    Value *occupants[ALL_REGISTER_COUNT];
} RegisterState;

/* The same at one end of a block. Two whole states would be nine tenths of a block's plan. */
typedef struct Snapshot {
    RegisterSet occupied;
    RegisterSet saved;
    Value **occupants; /* of the occupied registers, in order */
} Snapshot;

typedef struct BlockPlan {
    const IrBlock *block;
    uint32_t order;      /* in IrFunction.blocks */
    uint32_t edge_index; /* among the predecessors of its successor, if it has just one */
    Step *steps;         /* the phis come first */
    uint32_t step_count;
    uint32_t phi_count;
    VECTOR(LiveValue) live_in; /* without the phis */
    int32_t start_time;
    uint32_t pressure[CLASS_COUNT];
    uint32_t call_count;
    RegisterSet destroyed; /* by anything but calls */
    bool is_stale;         /* a successor has more live values than when liveness last passed this block */
    bool is_scanned;
    bool is_loop_head;
    Snapshot entry;
    Snapshot exit;
    Span entry_transfers; /* each of these two sets is made in parallel */
    Span exit_transfers;
} BlockPlan;

struct Plan {
    Codegen *gen;
    Arena *arena;
    const bool *folded;
    Value *values;     /* by id */
    BlockPlan *blocks; /* by id */
    RegisterSet destroyed;
    VECTOR(Operand) operands;
    VECTOR(Transfer) transfers;
    VECTOR(Holding) holdings;
    VECTOR(Value *) live_pointers;
    VECTOR(Value *) spilled;
};

#define SPAN_EACH(item, vector, span)                                                                              \
    for (__auto_type item = (vector)->items + (span).first; item != (vector)->items + (span).first + (span).count; \
         item++)

static inline BlockPlan *block_plan(const Plan *plan, const IrBlock *block)
{
    return &plan->blocks[block->id];
}

static inline RegisterSet value_class(const Plan *plan, const Value *value)
{
    return target_class(plan->gen, value->inst->type, value->may_go_further);
}

/* The input that a phi takes on the edge from `predecessor`. */
static inline Value *phi_input(const Plan *plan, const Step *phi, const BlockPlan *predecessor)
{
    return &plan->values[phi->value->inst->inputs[predecessor->edge_index]->id];
}

static inline void state_occupy(RegisterState *state, Location reg, Value *value, bool is_saved)
{
    state->occupants[reg] = value;
    state->occupied |= register_bit(reg);
    state->saved = (state->saved & ~register_bit(reg)) | (is_saved ? register_bit(reg) : 0);
}

/* The value's register, or IN_SLOT. */
static inline Location snapshot_find(const Snapshot *snapshot, const Value *value)
{
    Value *const *occupant = snapshot->occupants;
    for (RegisterSet rest = snapshot->occupied; rest; rest &= rest - 1) {
        if (*occupant++ == value)
            return first_register(rest);
    }
    return IN_SLOT;
}

/* Whether the value at `location` is in its slot, given the registers whose occupants are. */
static inline bool is_saved_among(Location location, RegisterSet saved)
{
    return location == IN_SLOT || (location_is_register(location) && saved & register_bit(location));
}

/* The phases, in order. */
void liveness_compute(Plan *plan);
void further_admit(Plan *plan);
void hints_compute(Plan *plan);
void scan_block(Plan *plan, BlockPlan *block, uint32_t *position);
void edges_resolve(Plan *plan);
void slots_assign(Plan *plan);

/* Fills an empty `state` for the block's entry, and decides the phis' results, from the predecessors that have been
 * scanned. */
void entry_choose(Plan *plan, BlockPlan *block, RegisterState *state);

/* A register of `available` that the value or its partners want, or LOCATION_FOLDED. */
Location hints_find(const Value *value, RegisterSet available);
/* Tells the partners where the value went. */
void hints_record(Value *value, Location reg);

/* Asks for a store of the value to its slot, at a place that runs with the block's frequency. */
void slots_save(Plan *plan, Value *value, Location reg, const IrBlock *block);
void slots_require(Plan *plan, Value *value);
