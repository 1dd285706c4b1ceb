/* The proof runs backwards. Each read, and each entry of a stack map, is a claim that some place holds something.
 * A claim is carried back through moves, safepoints and phis until a step makes it true, or shows it to be false. */
#include "jit/verify/allocation.h"

#include <stdlib.h>

#include "jit/verify/frame.h"

enum { UNREPORTED = -1, FIRST_TABLE_SIZE = 256 };

typedef struct Claim {
    Location location;
    IrType type;
    const IrInst *value;  /* null if any pointer of that type will do, as for a stack map */
    const IrInst *origin; /* the instruction that relies on it */
    const IrInst *gap; /* a safepoint that has left out a supposed byref, which can then only be an integer; or null */
} Claim;

/* A claim that has to hold at the end of a block. */
typedef struct Obligation {
    const IrBlock *block;
    Claim claim;
} Obligation;

typedef enum Verdict { VERDICT_OPEN, VERDICT_PROVED, VERDICT_REFUTED } Verdict;

typedef struct Prover {
    const IrFunction *function;
    const Journal *journal;
    const Code *code;
    Arena arena;
    Error *err;
    const Safepoint **maps; /* by value id; null unless the instruction is a safepoint */
    bool *becomes_byref;    /* by value id: an integer that a phi turns into a byref */
    uint64_t *listings;     /* a `listing` for each of the code's slots, sorted, so that a large map is not scanned */
    VECTOR(Obligation) work;
    Obligation *seen; /* a hash set, at most half full */
    uint32_t seen_count;
    uint32_t seen_size;
} Prover;

/* Messages */

static const char LEFT_OUT[] = "leaves that place out of its stack map";

static const char *describe(Prover *prover, const IrInst *inst)
{
    return arena_format(&prover->arena, "v%u (%s, IL offset 0x%x)", inst->id, ir_op_info[inst->op].text,
                        inst->il_offset);
}

static const char *describe_type(IrType type)
{
    if (type == TY_REF)
        return "reference";
    return type == TY_BYREF ? "byref" : "value";
}

static const char *describe_place(Prover *prover, Location location)
{
    if (location_is_register(location))
        return arena_format(&prover->arena, "register %d", location);
    return arena_format(&prover->arena, "the slot at %d", location);
}

/* `culprit` is the step where the claim fails, and `fault` is what that step does. */
static Verdict refute(Prover *prover, const Claim *claim, const IrInst *culprit, const char *fault)
{
    if (claim->gap) {
        culprit = claim->gap;
        fault = LEFT_OUT;
    }
    const char *origin = describe(prover, claim->origin);
    const char *place = describe_place(prover, claim->location);
    const char *type = describe_type(claim->type);
    if (claim->value)
        error_set(prover->err, ERR_INTERNAL, "bad allocation: %s needs the %s v%u, which has to be in %s, but %s %s",
                  origin, type, claim->value->id, place, describe(prover, culprit), fault);
    else
        error_set(prover->err, ERR_INTERNAL,
                  "bad stack map: %s reports a %s in %s that may be stale or false, since %s %s", origin,
                  claim->type == TY_REF ? "reference" : "byref", place, describe(prover, culprit), fault);
    return VERDICT_REFUTED;
}

/* Looking a place up in a map */

static uint64_t listing(Location location, uint32_t index)
{
    return (uint64_t)(uint32_t)location << 32 | index;
}

static int compare_listings(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

static void index_slots(Prover *prover)
{
    const Code *code = prover->code;
    prover->listings = ARENA_ARRAY(&prover->arena, uint64_t, code->slot_count + 1);
    for (uint32_t i = 0; i < code->slot_count; i++)
        prover->listings[i] = listing(frame_slot_offset(code->slots[i]), i);
    qsort(prover->listings, code->slot_count, sizeof *prover->listings, compare_listings);
    prover->listings[code->slot_count] = UINT64_MAX; /* ends every search */
}

static uint64_t first_listing_from(const Prover *prover, uint64_t wanted)
{
    const uint64_t *first = prover->listings;
    for (uint32_t count = prover->code->slot_count + 1; count > 1; count -= count / 2)
        first += first[count / 2 - 1] < wanted ? count / 2 : 0;
    return *first;
}

/* The type that the map gives a place, or UNREPORTED. */
static int reported_type(const Prover *prover, const Safepoint *map, Location location)
{
    if (location_is_register(location)) {
        if (map->reference_registers & register_bit(location))
            return TY_REF;
        return map->byref_registers & register_bit(location) ? TY_BYREF : UNREPORTED;
    }
    uint64_t found = first_listing_from(prover, listing(location, map->first_slot));
    if (found >= listing(location, map->first_slot + map->slot_count))
        return UNREPORTED;
    return frame_slot_kind(prover->code->slots[(uint32_t)found]) == SLOT_REFERENCE ? TY_REF : TY_BYREF;
}

/* One step back */

static Verdict cross_safepoint(Prover *prover, Claim *claim, const IrInst *safepoint)
{
    int reported = reported_type(prover, prover->maps[safepoint->id], claim->location);
    if (reported == (int)claim->type)
        return claim->value ? VERDICT_OPEN : VERDICT_PROVED; /* that map makes the same claim */
    if (reported != UNREPORTED)
        return refute(prover, claim, safepoint,
                      reported == TY_REF ? "reports it as a reference" : "reports it as a byref");
    if (!claim->value && claim->type == TY_BYREF) {
        claim->type = TY_I64;
        claim->gap = safepoint;
    }
    if (ir_is_traced(claim->type))
        return refute(prover, claim, safepoint, LEFT_OUT);
    return VERDICT_OPEN;
}

static Verdict meet_definition(Prover *prover, const Claim *claim, const IrInst *defined)
{
    const IrInst *value = claim->value;
    /* A block with one predecessor computes its phis' constant inputs itself. */
    bool is_right =
        defined == value || (value && value->op == IR_PHI && value->input_count == 1 && value->inputs[0] == defined);
    if (!claim->value && defined->type == TY_I64)
        is_right = claim->type != TY_REF && prover->becomes_byref[defined->id];
    else if (!claim->value)
        is_right = defined->type == claim->type;
    return is_right ? VERDICT_PROVED : refute(prover, claim, defined, "is what lies there");
}

static Verdict cross_move(Prover *prover, Claim *claim, const Event *move)
{
    int32_t moved_size = (int32_t)ir_type_size(move->inst->type);
    int32_t claimed_size = (int32_t)ir_type_size(claim->type);
    if (move->to != claim->location) {
        bool are_slots = move->to < 0 && claim->location < 0;
        if (are_slots && move->to < claim->location + claimed_size && claim->location < move->to + moved_size)
            return refute(prover, claim, move->inst, "is saved over part of it");
        return VERDICT_OPEN;
    }
    if (move->from == LOCATION_FOLDED)
        return meet_definition(prover, claim, move->inst);
    if (moved_size < claimed_size)
        return refute(prover, claim, move->inst, "is moved there, and is narrower");
    claim->location = move->from;
    return VERDICT_OPEN;
}

static Verdict cross_definition(Prover *prover, Claim *claim, const Event *event)
{
    const IrInst *inst = event->inst;
    if (event->to == claim->location)
        return meet_definition(prover, claim, inst);
    if (inst == claim->value)
        return refute(prover, claim, inst, "leaves it elsewhere");
    bool destroys_all = inst->op == IR_CALL && inst->call->kind != CALL_LEAF;
    if (location_is_register(claim->location) && (destroys_all || event->destroyed & register_bit(claim->location)))
        return refute(prover, claim, inst, "destroys that register");
    return prover->maps[inst->id] ? cross_safepoint(prover, claim, inst) : VERDICT_OPEN;
}

static Verdict cross_event(Prover *prover, Claim *claim, const Event *event)
{
    if (event->kind == EVENT_READ) /* an earlier read makes the same claim */
        return event->from == claim->location && event->inst == claim->value ? VERDICT_PROVED : VERDICT_OPEN;
    return event->kind == EVENT_MOVE ? cross_move(prover, claim, event) : cross_definition(prover, claim, event);
}

/* From block to block */

static Obligation *find_seen(const Prover *prover, const Obligation *wanted)
{
    const Claim *claim = &wanted->claim;
    uint64_t hash = ((uint64_t)wanted->block->id << 40) + ((uint64_t)(claim->value ? claim->value->id : 0) << 16) +
                    (uint32_t)claim->location;
    for (uint64_t index = hash * 0x9E3779B97F4A7C15u >> 32;; index++) {
        Obligation *entry = &prover->seen[index & (prover->seen_size - 1)];
        if (!entry->block || (entry->block == wanted->block && entry->claim.location == claim->location &&
                              entry->claim.value == claim->value && entry->claim.type == claim->type))
            return entry;
    }
}

static void grow_seen(Prover *prover)
{
    const Obligation *old = prover->seen;
    uint32_t old_size = prover->seen_size;
    prover->seen_size = MAX(2 * old_size, (uint32_t)FIRST_TABLE_SIZE);
    prover->seen = ARENA_ARRAY(&prover->arena, Obligation, prover->seen_size);
    for (uint32_t i = 0; i < old_size; i++) {
        if (old[i].block)
            *find_seen(prover, &old[i]) = old[i];
    }
}

/* A claim that comes round a loop to itself holds by induction. */
static void oblige(Prover *prover, Obligation obligation)
{
    if (2 * prover->seen_count >= prover->seen_size)
        grow_seen(prover);
    Obligation *entry = find_seen(prover, &obligation);
    if (entry->block)
        return;
    *entry = obligation;
    prover->seen_count++;
    VECTOR_PUSH(&prover->arena, &prover->work, obligation);
}

static Verdict pass_to_predecessors(Prover *prover, const IrBlock *block, const Claim *claim)
{
    if (block->predecessors.count == 0)
        return refute(prover, claim, block->first, "starts a block with nothing put there");
    bool is_own_phi = claim->value && claim->value->op == IR_PHI && claim->value->block == block;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        Obligation obligation = {block->predecessors.items[i], *claim};
        if (is_own_phi) {
            obligation.claim.value = claim->value->inputs[i];
            obligation.claim.type = obligation.claim.value->type;
        }
        oblige(prover, obligation);
    }
    return VERDICT_PROVED;
}

/* The claim is made after the first `position` events of the block. */
static bool prove(Prover *prover, const IrBlock *block, uint32_t position, Claim claim)
{
    const Event *events = prover->journal->blocks[block->id].items;
    Verdict verdict = VERDICT_OPEN;
    while (verdict == VERDICT_OPEN && position > 0)
        verdict = cross_event(prover, &claim, &events[--position]);
    if (verdict == VERDICT_OPEN)
        verdict = pass_to_predecessors(prover, block, &claim);
    return verdict == VERDICT_PROVED;
}

/* The claims */

static bool prove_registers(Prover *prover, const IrInst *safepoint, uint32_t position, RegisterSet set, IrType type)
{
    for (; set; set &= set - 1) {
        Claim claim = {first_register(set), type, NULL, safepoint, NULL};
        if (safepoint->op == IR_CALL)
            return refute(prover, &claim, safepoint, "destroys that register") == VERDICT_PROVED;
        if (!prove(prover, safepoint->block, position, claim))
            return false;
    }
    return true;
}

static bool prove_map(Prover *prover, const IrInst *safepoint, uint32_t position)
{
    const Safepoint *map = prover->maps[safepoint->id];
    for (uint32_t i = 0; i < map->slot_count; i++) {
        FrameSlot slot = prover->code->slots[map->first_slot + i];
        Claim claim = {frame_slot_offset(slot), frame_slot_kind(slot) == SLOT_REFERENCE ? TY_REF : TY_BYREF, NULL,
                       safepoint, NULL};
        if (!prove(prover, safepoint->block, position, claim))
            return false;
    }
    return prove_registers(prover, safepoint, position, map->reference_registers, TY_REF) &&
           prove_registers(prover, safepoint, position, map->byref_registers, TY_BYREF);
}

static bool prove_block(Prover *prover, const IrBlock *block)
{
    const EventList *events = &prover->journal->blocks[block->id];
    const IrInst *user = NULL;
    for (uint32_t position = events->count; position-- > 0;) {
        const Event *event = &events->items[position];
        bool holds = true;
        if (event->kind == EVENT_INSTRUCTION) {
            user = event->inst;
            holds = !prover->maps[user->id] || prove_map(prover, user, position);
        } else if (event->kind == EVENT_READ) {
            holds = prove(prover, block, position, (Claim){event->from, event->inst->type, event->inst, user, NULL});
        }
        if (!holds)
            return false;
    }
    return true;
}

/* What the tables say */

static const Safepoint *find_map(const Code *code, uint32_t offset)
{
    static const Safepoint empty;
    uint32_t first = 0;
    for (uint32_t step = UINT32_C(1) << 31; step; step /= 2) {
        if (step < code->safepoint_count - first && code->safepoints[first + step].offset <= offset)
            first += step;
    }
    return code->safepoint_count && code->safepoints[first].offset == offset ? &code->safepoints[first] : &empty;
}

static void mark_inputs_as_byrefs(Prover *prover, const IrInst *phi)
{
    for (uint32_t i = 0; phi->op == IR_PHI && i < phi->input_count; i++) {
        const IrInst *input = phi->inputs[i];
        if (input->type == TY_I64 && !prover->becomes_byref[input->id]) {
            prover->becomes_byref[input->id] = true;
            mark_inputs_as_byrefs(prover, input);
        }
    }
}

static bool survey(Prover *prover, const IrInst *inst, uint32_t *map_count)
{
    if (!prover->journal->has_code[inst->id] && !ir_is_removable(inst) && inst->op != IR_JUMP)
        return error_set(prover->err, ERR_INTERNAL, "bad allocation: %s got no code", describe(prover, inst));
    if (inst->type == TY_BYREF)
        mark_inputs_as_byrefs(prover, inst);
    if (!(ir_effects(inst) & FX_SAFEPOINT) || (inst->op == IR_CALL && inst->call->kind == CALL_LEAF))
        return true;
    uint32_t offset = prover->journal->return_offsets[inst->id];
    if (!offset)
        return error_set(prover->err, ERR_INTERNAL, "bad stack map: %s has no return address", describe(prover, inst));
    prover->maps[inst->id] = find_map(prover->code, offset);
    *map_count += prover->maps[inst->id]->offset == offset;
    return true;
}

static bool prove_function(Prover *prover)
{
    uint32_t map_count = 0;
    IR_EACH_BLOCK(prover->function, block) {
        IR_EACH_INST(block, inst) {
            if (!survey(prover, inst, &map_count))
                return false;
        }
    }
    if (map_count != prover->code->safepoint_count)
        return error_set(prover->err, ERR_INTERNAL, "bad stack map: one is out of order or belongs to no safepoint");
    IR_EACH_BLOCK(prover->function, block) {
        if (!prove_block(prover, block))
            return false;
    }
    while (prover->work.count > 0) {
        Obligation next = VECTOR_POP(&prover->work);
        if (!prove(prover, next.block, prover->journal->blocks[next.block->id].count, next.claim))
            return false;
    }
    return true;
}

bool verify_allocation(const IrFunction *function, const Journal *journal, const Code *code, Error *err)
{
    Prover prover = {.function = function, .journal = journal, .code = code, .arena = arena_open(), .err = err};
    prover.maps = ARENA_ARRAY(&prover.arena, const Safepoint *, function->inst_count);
    prover.becomes_byref = ARENA_ARRAY(&prover.arena, bool, function->inst_count);
    index_slots(&prover);
    bool holds = verify_frame(&prover.arena, function, journal, code, err) && prove_function(&prover);
    arena_close(&prover.arena);
    return holds;
}
