#include "vm/compile.h"

#include "abi/runtime_events.h"
#include "base/options.h"
#include "os/cpu.h"
#include "types/assembly.h"
#include "types/names.h"
#include "vm/cells.h"
#include "vm/code_heap.h"
#include "vm/exceptions.h"
#include "vm/stats.h"

SavedCodeCallbacks saved_code;

static Grade grade_of(const JitRequest *request)
{
    if (request->tier == TIER_BASELINE)
        return request->record_profile ? GRADE_PROFILING : GRADE_BASELINE;
    return request->counters ? GRADE_PROVISIONAL : GRADE_OPTIMIZED;
}

static bool may_be_saved(const JitRequest *request)
{
    const Method *method = request->method;
    return saved_code.keep && !request->loop && method->kind != METHOD_KIND_SYNTHETIC && !method->module->dynamic &&
           !loader_is_collectible(method->loader);
}

static const Code *compile_in(Arena *scratch, JitRequest request, JitResult *result, Error *err)
{
    StatsTimer timer;
    stats_timer_start(&timer);
    request.is_saved = may_be_saved(&request);
    uint32_t rare_questions = cpu_rare_questions;
    Mutator *self = &thread_self()->mutator;
    Activity outer = self->activity;
    self->activity = ACTIVITY_COMPILING;
    const Code *code = NULL;
    RUNTIME_EVENT(compilation_started, request.method);
    if (jit_compile(scratch, &request, result, err))
        code = code_heap_install(request.method->loader, &result->code, err);
    if (code && result->has_linkage && !result->has_stuck_loop && cpu_rare_questions == rare_questions)
        saved_code.keep(code, grade_of(&request), result);
    self->activity = outer;
    int64_t elapsed = stats_timer_stop(&timer);
    if (code)
        stats_count_compilation(request.tier, result->il_size, code->size, elapsed);
    return code;
}

const Code *compile_and_install(const JitRequest *request, JitResult *result, Error *err)
{
    Arena scratch = arena_open();
    const Code *code = compile_in(&scratch, *request, result, err);
    arena_close(&scratch);
    return code;
}

LinkedCode compile_from_image(Method *method, GradeSet grades)
{
    if (!saved_code.link)
        return (LinkedCode){0};
    Mutator *self = &thread_self()->mutator;
    Activity outer = self->activity;
    self->activity = ACTIVITY_COMPILING;
    LinkedCode linked = saved_code.link(method, grades);
    self->activity = outer;
    if (linked.code)
        stats_count_link(code_is_final(linked.code));
    return linked;
}

_Noreturn void compile_fail_internally(Method *method, const Error *err)
{
    Arena arena = arena_open();
    fatal("internal error while compiling %s: %s", names_method(&arena, method), err->message);
}

const Code *compile_if_possible(const JitRequest *request)
{
    Error err;
    error_clear(&err);
    JitResult result = {0};
    const Code *code = compile_and_install(request, &result, &err);
    if (code)
        return code;
    if (err.kind == ERR_INTERNAL && options.verify_jit)
        compile_fail_internally(request->method, &err);
    exception_forget(&err);
    return NULL;
}

const Code *compile_optimized_if_possible(Method *method)
{
    return compile_if_possible(&(JitRequest){.method = method, .tier = TIER_OPTIMIZED});
}

Linkage compile_ahead(Arena *scratch, Method *method)
{
    JitRequest request = {.method = method, .tier = TIER_BASELINE};
    if (jit_may_optimize(method))
        request = (JitRequest){.method = method, .tier = TIER_OPTIMIZED, .counters = &method_state(method)->counters};
    Error err;
    error_clear(&err);
    JitResult result = {0};
    bool compiled = compile_in(scratch, request, &result, &err);
    exception_forget(&err);
    return compiled && result.has_linkage ? result.linkage : (Linkage){0};
}
