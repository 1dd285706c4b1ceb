#include "jit/backend.h"

#include "jit/regalloc/baseline.h"
#include "jit/regalloc/journal.h"
#include "jit/regalloc/optimized.h"
#include "jit/x64/emitter.h"
#include "jit/x64/guards.h"

enum { EXPECTED_BYTES_PER_INSTRUCTION = 6, EXPECTED_FIXED_BYTES = 96 };

static void emit_jump_table(Emitter *emitter, const JumpTable *table)
{
    const IrBlockList *successors = &table->block->successors;
    uint32_t origin = x64_offset(&emitter->code);
    x64_bind(&emitter->code, table->label);
    for (uint32_t i = 0; i + 1 < successors->count; i++)
        x64_distance(&emitter->code, origin, emitter->gen.aliases[successors->items[i]->id]);
}

static void emit_data(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    if (!emitter->constants.count && !emitter->vectors.count && !emitter->jump_tables.count)
        return;
    x64_bare(code, X64_UD2);
    VECTOR_EACH(vector, &emitter->vectors) {
        uint32_t size = size_of(vector->constant);
        x64_nops(code, -x64_offset(code) % MIN(size, (uint32_t)CODE_ALIGNMENT));
        x64_bind(code, vector->label);
        x64_data(code, vector->constant->bytes, size);
    }
    x64_nops(code, -x64_offset(code) % sizeof(uint64_t));
    VECTOR_EACH(constant, &emitter->constants) {
        x64_bind(code, constant->label);
        x64_word(code, constant->bits);
    }
    VECTOR_EACH(table, &emitter->jump_tables)
        emit_jump_table(emitter, table);
}

static void generate_baseline(Emitter *emitter, Journal *journal)
{
    if (journal)
        journal_open(&emitter->gen, journal);
    const IrInst **last_users = baseline_prepare(&emitter->gen);
    emit_prolog(emitter);
    baseline_emit(&emitter->gen, last_users);
    emit_slow_paths(emitter);
    emit_final_frame_size(emitter);
    emit_data(emitter);
}

static void emit_plan(Emitter *emitter, const Plan *plan)
{
    emit_prolog(emitter);
    optimized_emit(plan);
    emit_slow_paths(emitter);
    emit_data(emitter);
}

/* The code is emitted twice: the first time only shows which forward jumps can be short. */
static void generate_optimized(Emitter *emitter, Journal *journal)
{
    const Plan *plan = optimized_allocate(&emitter->gen, select_instructions(&emitter->gen));
    emitter->is_frame_final = true;
    emit_plan(emitter, plan);
    x64_rewind(&emitter->code, emitter->gen.function->block_count);
    codegen_rewind(&emitter->gen);
    *emitter = (Emitter){.gen = emitter->gen, .code = emitter->code, .is_frame_final = true};
    if (journal)
        journal_open(&emitter->gen, journal);
    emit_plan(emitter, plan);
}

bool backend_generate(IrFunction *function, Code *code, Journal *journal, Error *err)
{
    size_t expected_size = (size_t)function->inst_count * EXPECTED_BYTES_PER_INSTRUCTION + EXPECTED_FIXED_BYTES;
    Emitter emitter = {.code = x64_open(function->arena, expected_size, function->block_count)};
    emitter.code.wide_fields = function->references ? &function->references->fields : NULL;
    if (!codegen_open(&emitter.gen, function, err))
        return false;
    if (function->tier == TIER_BASELINE)
        generate_baseline(&emitter, journal);
    else
        generate_optimized(&emitter, journal);
    x64_resolve(&emitter.code);
    codegen_describe(&emitter.gen, emitter.code.labels.items, code);
    code->start = emitter.code.start;
    code->size = x64_offset(&emitter.code);
    code->prolog_size = PROLOG_LINK_SIZE + (options.guard_calls ? BRANCH_TARGET_SIZE : 0);
    return true;
}
