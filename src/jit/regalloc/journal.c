#include "jit/regalloc/journal.h"

#include "jit/regalloc/target.h"

void journal_open(Codegen *gen, Journal *journal)
{
    const IrFunction *function = gen->function;
    gen->journal = journal;
    *journal = (Journal){
        .arena = gen->arena,
        .blocks = ARENA_ARRAY(gen->arena, EventList, function->block_count),
        .return_offsets = ARENA_ARRAY(gen->arena, uint32_t, function->inst_count),
        .has_code = ARENA_ARRAY(gen->arena, bool, function->inst_count),
    };
}

static void record(Journal *journal, Event event)
{
    VECTOR_PUSH(journal->arena, journal->current, event);
}

/* Arrivals get no code, so they are all in place before anything that follows them is emitted. */
static void record_arrivals(Journal *journal, const IrInst *inst)
{
    for (; is_arrival(inst) || is_rematerialized(inst); inst = inst->next) {
        if (is_arrival(inst))
            record(journal, (Event){.kind = EVENT_ARRIVAL, .to = target_preferred_result(inst), .inst = inst});
    }
}

void journal_begin_block(Journal *journal, const IrBlock *block)
{
    journal->current = &journal->blocks[block->id];
    record_arrivals(journal, block->first);
}

void journal_move(Journal *journal, Location to, Location from, const IrInst *value)
{
    if (journal->current)
        record(journal, (Event){.kind = EVENT_MOVE, .to = to, .from = from, .inst = value});
}

static void record_reads(Codegen *gen, const IrInst *inst)
{
    gen->journal->has_code[inst->id] = true;
    for (uint32_t i = 0; i < inst->input_count; i++) {
        const IrInst *input = inst->inputs[i];
        Location location = gen->locations[input->id];
        if (location == LOCATION_FOLDED)
            record_reads(gen, input);
        else
            record(gen->journal, (Event){.kind = EVENT_READ, .to = LOCATION_FOLDED, .from = location, .inst = input});
    }
}

void journal_begin_instruction(Codegen *gen, const IrInst *inst, Location result)
{
    RegisterSet destroyed = target_destroyed(inst) | ~target_allocatable();
    record_reads(gen, inst);
    record(gen->journal, (Event){.kind = EVENT_INSTRUCTION, .to = result, .destroyed = destroyed, .inst = inst});
    gen->journal->current = NULL;
}

void journal_end_instruction(Journal *journal, const IrInst *inst, uint32_t return_offset)
{
    if (!inst->next)
        return;
    journal->current = &journal->blocks[inst->block->id];
    if (inst->op == IR_CALL) {
        journal->return_offsets[inst->id] = return_offset;
        record_arrivals(journal, inst->next);
    }
}
