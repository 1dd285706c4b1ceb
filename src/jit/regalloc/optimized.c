/* Runs the phases of jit/regalloc/plan.h, and plays the finished plan to the emitter. */
#include "jit/regalloc/optimized.h"

#include "jit/regalloc/moves.h"
#include "jit/regalloc/plan.h"

enum { HOT_LOOP_FREQUENCY = 4 };

typedef struct Player {
    const Plan *plan;
    Codegen *gen;
    VECTOR(Move) moves;
    VECTOR(FrameSlot) pointers; /* the slots of the last safepoint */
} Player;

static Location locate(const Value *value, Location location)
{
    return location == IN_SLOT ? value->slot : location;
}

static Move move_for(const Transfer *transfer)
{
    const Value *source = transfer->source;
    return (Move){locate(transfer->target, transfer->to), locate(source, transfer->from), source->inst};
}

static bool is_needed(const Transfer *transfer)
{
    const Value *source = transfer->source;
    Move move = move_for(transfer);
    bool is_there = move.to == source->slot && transfer->to == IN_SLOT &&
                    (transfer->is_source_saved || source->is_saved_at_definition);
    return move.to != move.from && !is_there;
}

static bool any_is_needed(const Plan *plan, Span transfers)
{
    SPAN_EACH(transfer, &plan->transfers, transfers) {
        if (is_needed(transfer))
            return true;
    }
    return false;
}

static bool only_jumps(const Plan *plan, const BlockPlan *block)
{
    return block->step_count == 1 && block->block->last->op == IR_JUMP &&
           !any_is_needed(plan, block->entry_transfers) && !any_is_needed(plan, block->exit_transfers);
}

Plan *optimized_allocate(Codegen *gen, const bool *folded)
{
    const IrFunction *function = gen->function;
    Plan *plan = ARENA_NEW(gen->arena, Plan);
    *plan = (Plan){
        .gen = gen,
        .arena = gen->arena,
        .folded = folded,
        .values = ARENA_ARRAY(gen->arena, Value, function->inst_count),
        .blocks = ARENA_ARRAY(gen->arena, BlockPlan, function->block_count),
    };
    liveness_compute(plan);
    further_admit(plan);
    hints_compute(plan);
    uint32_t position = 0;
    IR_EACH_BLOCK(function, block)
        scan_block(plan, block_plan(plan, block), &position);
    edges_resolve(plan);
    slots_assign(plan);
    IR_EACH_BLOCK(function, block) {
        if (only_jumps(plan, block_plan(plan, block)))
            codegen_skip_block(gen, block);
    }
    codegen_order_blocks(gen);
    for (uint32_t id = 0; id < function->inst_count; id++)
        gen->locations[id] = LOCATION_FOLDED;
    return plan;
}

static void play_in_parallel(Player *player, Span transfers)
{
    player->moves.count = 0;
    SPAN_EACH(transfer, &player->plan->transfers, transfers) {
        if (is_needed(transfer))
            VECTOR_PUSH(player->gen->arena, &player->moves, move_for(transfer));
    }
    moves_emit(player->gen, player->moves.items, player->moves.count);
}

static void play_in_order(const Player *player, Span transfers)
{
    SPAN_EACH(transfer, &player->plan->transfers, transfers) {
        Move move = move_for(transfer);
        if (is_needed(transfer))
            target_move(player->gen, move.to, move.from, move.value);
    }
}

/* A pointer that is in a register and in its slot is reported in both, since either may be read later. */
static void report_holdings(Player *player, Span holdings)
{
    Codegen *gen = player->gen;
    uint32_t previous_count = player->pointers.count;
    uint32_t unchanged = 0;
    gen->live.reference_registers = 0;
    gen->live.byref_registers = 0;
    player->pointers.count = 0;
    SPAN_EACH(holding, &player->plan->holdings, holdings) {
        const Value *value = holding->value;
        if (holding->reg != IN_SLOT)
            codegen_report_register(gen, holding->reg, value->inst->type);
        if (!holding->is_saved && !value->is_saved_at_definition)
            continue;
        FrameSlot slot = traced_slot(value->slot, value->inst->type);
        if (unchanged == player->pointers.count && unchanged < previous_count &&
            player->pointers.items[unchanged] == slot)
            unchanged++;
        VECTOR_PUSH(gen->arena, &player->pointers, slot);
    }
    codegen_report_slots(gen, player->pointers.items, player->pointers.count, unchanged);
}

static void play_step(Player *player, const Step *step)
{
    const Value *value = step->value;
    if (value->inst->op != IR_PHI && !is_arrival(value->inst)) {
        play_in_order(player, step->transfers);
        SPAN_EACH(operand, &player->plan->operands, step->operands)
            player->gen->locations[operand->value->inst->id] = locate(operand->value, operand->location);
        if (is_safepoint(value->inst))
            report_holdings(player, step->holdings);
        target_emit(player->gen, value->inst, step->result);
    }
    if (value->is_saved_at_definition && step->result != IN_SLOT)
        target_move(player->gen, value->slot, step->result, value->inst);
}

void optimized_emit(const Plan *plan)
{
    Player player = {.plan = plan, .gen = plan->gen};
    for (uint32_t i = 0; i < plan->gen->layout.count; i++) {
        const BlockPlan *block = block_plan(plan, plan->gen->layout.items[i]);
        target_begin_block(plan->gen, i, block->is_loop_head && block->block->frequency >= HOT_LOOP_FREQUENCY);
        play_in_parallel(&player, block->entry_transfers);
        for (uint32_t step = 0; step + 1 < block->step_count; step++)
            play_step(&player, &block->steps[step]);
        play_in_parallel(&player, block->exit_transfers);
        play_step(&player, &block->steps[block->step_count - 1]);
    }
}
