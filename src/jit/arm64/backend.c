#include "jit/backend.h"

#include "jit/arm64/emitter.h"
#include "jit/regalloc/baseline.h"
#include "jit/regalloc/journal.h"
#include "jit/regalloc/optimized.h"

enum { EXPECTED_WORDS_PER_INSTRUCTION = 2, EXPECTED_FIXED_WORDS = 32 };

static void begin(Emitter *emitter, Journal *journal, bool is_far)
{
    IrFunction *function = emitter->gen.function;
    uint32_t expected_count = function->inst_count * EXPECTED_WORDS_PER_INSTRUCTION + EXPECTED_FIXED_WORDS;
    *emitter = (Emitter){
        .gen = emitter->gen,
        .code = arm64_open(function->arena, expected_count, function->block_count),
        .is_frame_final = function->tier == TIER_OPTIMIZED,
    };
    emitter->code.is_far = is_far;
    if (function->references) {
        emitter->code.wide_fields = &function->references->fields;
        emitter->code.wide_fields->count = 0;
    }
    codegen_rewind(&emitter->gen);
    if (journal)
        journal_open(&emitter->gen, journal);
}

/* `plan` is null in the baseline tier. Fails if a jump does not reach. */
static bool generate(Emitter *emitter, const Plan *plan, Journal *journal, bool is_far)
{
    begin(emitter, journal, is_far);
    const IrInst **last_users = plan ? NULL : baseline_prepare(&emitter->gen);
    emit_prolog(emitter);
    if (plan)
        optimized_emit(plan);
    else
        baseline_emit(&emitter->gen, last_users);
    emit_slow_paths(emitter);
    if (!plan)
        emit_final_frame_size(emitter);
    emit_vector_pool(emitter);
    return arm64_resolve(&emitter->code);
}

/* The baseline allocator works as it emits, so for a second attempt it starts afresh. */
static bool generate_far(Emitter *emitter, const Plan *plan, Journal *journal, Error *err)
{
    if (!plan && !codegen_open(&emitter->gen, emitter->gen.function, err))
        return false;
    return generate(emitter, plan, journal, true) ||
           error_set(err, ERR_INVALID_PROGRAM, "The method needs more than 128 MiB of code.");
}

bool backend_generate(IrFunction *function, Code *code, Journal *journal, Error *err)
{
    Emitter emitter;
    if (!codegen_open(&emitter.gen, function, err))
        return false;
    const Plan *plan =
        function->tier == TIER_OPTIMIZED ? optimized_allocate(&emitter.gen, select_instructions(&emitter.gen)) : NULL;
    if (!generate(&emitter, plan, journal, false) && !generate_far(&emitter, plan, journal, err))
        return false;
    codegen_describe(&emitter.gen, emitter.code.labels.items, code);
    code->start = (const uint8_t *)emitter.code.words.items;
    code->size = arm64_offset(&emitter.code);
    code->prolog_size = (uint16_t)emitter.prolog_size;
    return true;
}
