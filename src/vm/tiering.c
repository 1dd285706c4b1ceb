#include "vm/tiering.h"

#include "base/options.h"
#include "jit/stress.h"
#include "vm/class_init.h"
#include "vm/compile.h"
#include "vm/optimizer_queue.h"

#include <errno.h>

enum {
    CALLS_UNTIL_PROFILE = 30,
    CALLS_UNTIL_OPTIMIZED = 300,
    /* Provisional code is fast enough to keep for longer. What it had inlined starts counting only once it is left. */
    PROVISIONAL_CALLS_UNTIL_PROFILE = 200,
    PROVISIONAL_CALLS_UNTIL_OPTIMIZED = 1000,
    TRIPS_UNTIL_REENTRY = 200, /* once a replacement exists: a shorter loop is not worth the search for it */
    NEVER = INT32_MAX,
};

/* What happens when a method's count of calls runs out. */
typedef enum Stage { STAGE_AWAITS_OPTIMIZER, STAGE_AWAITS_PROFILE, STAGE_SETTLED } Stage;

/* The optimized continuation of one loop, for the frames that share these locals. */
typedef struct Replacement {
    Cell cell; /* without code if the compilation failed */
    struct Replacement *next;
    Bytes shared_locals;
} Replacement;

/* Guards the publishing of code. */
static Mutex lock;

/* The caller holds the lock. The cell comes first, so that whoever sees `code` can call through it. */
static void redirect(MethodState *state, const Code *code)
{
    atomic_store_explicit(&state->cell.code, code->start, memory_order_release);
    atomic_store_explicit(&state->code, code, memory_order_release);
}

static void count_calls(MethodState *state, int32_t calls)
{
    __atomic_store_n(&state->counters.calls_left, calls, __ATOMIC_RELAXED);
}

/* Under --jit-stress a method moves up within its first few calls. */
static int32_t calls_until(const MethodState *state, int32_t usual)
{
    uint64_t stress = jit_stress_seed(state->counters.method);
    return stress ? (int32_t)jit_stress_draw(&stress, (uint32_t)usual) % 8 : usual;
}

static int32_t first_calls(const MethodState *state, const Code *code, bool wants_profile)
{
    if (!code->is_provisional)
        return calls_until(state, wants_profile ? CALLS_UNTIL_PROFILE : CALLS_UNTIL_OPTIMIZED);
    /* A stress run is to try the saved code, not what would soon replace it. */
    if (options.tiers != TIERS_TIERED || options.gc_stress)
        return NEVER;
    return wants_profile ? PROVISIONAL_CALLS_UNTIL_PROFILE : PROVISIONAL_CALLS_UNTIL_OPTIMIZED;
}

static void publish_first(MethodState *state, const Code *code, bool wants_profile)
{
    int32_t calls = first_calls(state, code, wants_profile);
    mutex_lock(&lock);
    if (!state->code) {
        state->stage = wants_profile ? STAGE_AWAITS_PROFILE : STAGE_AWAITS_OPTIMIZER;
        if (options.tiers != TIERS_TIERED)
            state->stage = STAGE_SETTLED;
        count_calls(state, calls);
        redirect(state, code);
    }
    mutex_unlock(&lock);
}

static void publish_better(MethodState *state, const Code *code)
{
    mutex_lock(&lock);
    if (code && !code_is_final(state->code))
        redirect(state, code);
    mutex_unlock(&lock);
}

static const Code *compile_by_policy(Method *method, JitResult *result, Error *err)
{
    JitRequest request = {.method = method, .tier = TIER_BASELINE};
    if (options.tiers == TIERS_BASELINE_ONLY || !jit_may_optimize(method))
        return compile_and_install(&request, result, err);
    if (options.tiers == TIERS_OPTIMIZED_ONLY) {
        request.tier = TIER_OPTIMIZED;
        return compile_and_install(&request, result, err);
    }
    const Code *optimized =
        method->impl_attributes & IMPL_ATTR_AGGRESSIVE_OPTIMIZATION ? compile_optimized_if_possible(method) : NULL;
    if (optimized)
        return optimized;
    request.counters = &method_state(method)->counters;
    const Code *baseline = compile_and_install(&request, result, err);
    optimized = baseline && result->has_stuck_loop ? compile_optimized_if_possible(method) : NULL;
    return optimized ? optimized : baseline;
}

static GradeSet first_grades(Method *method)
{
    bool must_optimize =
        options.tiers == TIERS_OPTIMIZED_ONLY || method->impl_attributes & IMPL_ATTR_AGGRESSIVE_OPTIMIZATION;
    return must_optimize && jit_may_optimize(method) ? 1u << GRADE_OPTIMIZED | 1u << GRADE_PROVISIONAL : ~0u;
}

bool tiering_compile_first(Method *method, Error *err)
{
    if (method->is_open)
        return error_set(err, ERR_INVALID_OPERATION, OPEN_METHOD_MESSAGE);
    if (method->kind == METHOD_KIND_DEFINED && !class_init_module(method->module, err))
        return false;
    LinkedCode linked = compile_from_image(method, first_grades(method));
    JitResult result = {.wants_profile = linked.wants_profile};
    const Code *code = linked.code ? linked.code : compile_by_policy(method, &result, err);
    if (!code && err->kind == ERR_INTERNAL)
        compile_fail_internally(method, err);
    if (code)
        publish_first(method_state(method), code, result.wants_profile);
    return code;
}

/* Moving up */

static void optimize(MethodState *state)
{
    publish_better(state, compile_optimized_if_possible(state->counters.method));
}

static void enqueue(MethodState *state)
{
    if (atomic_exchange(&state->stage, STAGE_SETTLED) == STAGE_SETTLED)
        return;
    count_calls(state, NEVER);
    if (options.gc_stress || options.jit_stress) /* a background thread would keep the run from repeating */
        optimize(state);
    else
        optimizer_queue_add(state, optimize);
}

/* Code can be running before the thread that publishes it has recorded it. */
static const Code *current_code(MethodState *state)
{
    mutex_lock(&lock);
    const Code *code = state->code;
    mutex_unlock(&lock);
    return code;
}

static void start_profiling(MethodState *state)
{
    JitRequest request = {.method = state->counters.method, .counters = &state->counters, .record_profile = true};
    const Code *former = current_code(state);
    int32_t calls = former->is_provisional ? PROVISIONAL_CALLS_UNTIL_OPTIMIZED : CALLS_UNTIL_OPTIMIZED;
    state->provisional_code = former->is_provisional ? low_pointer(former) : 0;
    const Code *saved = compile_from_image(request.method, 1u << GRADE_PROFILING).code;
    publish_better(state, saved ? saved : compile_if_possible(&request));
    count_calls(state, calls_until(state, calls));
}

static void move_up(MethodState *state)
{
    /* What an image's optimized code assumes may have come true since the first call. */
    const Code *saved =
        state->stage == STAGE_SETTLED ? NULL : compile_from_image(state->counters.method, 1u << GRADE_OPTIMIZED).code;
    uint32_t stage = STAGE_AWAITS_PROFILE;
    if (saved) {
        state->stage = STAGE_SETTLED;
        publish_better(state, saved);
    } else if (atomic_compare_exchange_strong(&state->stage, &stage, STAGE_AWAITS_OPTIMIZER)) {
        start_profiling(state);
    } else {
        /* The wait may be long, and baseline code would pile up the frames that provisional code reuses. */
        publish_better(state, low_pointer_target(atomic_exchange(&state->provisional_code, 0)));
        enqueue(state);
    }
}

uintptr_t helper_tier_up(uintptr_t counters, MAYBE_UNUSED uintptr_t unused, MAYBE_UNUSED Error *err)
{
    MethodState *state = method_state(((TierCounters *)counters)->method);
    count_calls(state, NEVER);
    int saved_errno = errno;
    Thread *self = thread_self();
    thread_enter_native(self);
    move_up(state);
    thread_enter_managed(self);
    errno = saved_errno;
    return 0;
}

static Replacement *find_replacement(LoopCounter *loop, Bytes shared_locals)
{
    Replacement *replacement = __atomic_load_n(&loop->replacements, __ATOMIC_ACQUIRE);
    while (replacement && !bytes_equal(replacement->shared_locals, shared_locals))
        replacement = replacement->next;
    return replacement;
}

static Replacement *compile_replacement(LoopCounter *loop, Bytes shared_locals)
{
    Method *method = loop->method;
    JitRequest request = {.method = method, .tier = TIER_OPTIMIZED, .loop = loop, .shared_locals = shared_locals.data};
    const Code *code = compile_if_possible(&request);
    Replacement *replacement = loader_allocate_process(method->loader, sizeof *replacement);
    atomic_init(&replacement->cell.code, code ? code->start : NULL);
    replacement->cell.data = method;
    if (shared_locals.size)
        replacement->shared_locals.data = loader_copy(method->loader, shared_locals.data, shared_locals.size);
    replacement->shared_locals.size = shared_locals.size;
    mutex_lock(&lock);
    replacement->next = loop->replacements;
    __atomic_store_n(&loop->replacements, replacement, __ATOMIC_RELEASE);
    mutex_unlock(&lock);
    enqueue(method_state(method));
    return replacement;
}

Cell *helper_replacement(LoopCounter *loop, uint8_t *frame_pointer)
{
    int saved_errno = errno;
    Arena arena = arena_open();
    Bytes shared_locals = jit_find_shared_locals(&arena, loop, frame_pointer);
    Replacement *replacement = find_replacement(loop, shared_locals);
    if (!replacement) {
        Thread *self = thread_self();
        __atomic_store_n(&loop->trips_left, NEVER, __ATOMIC_RELAXED); /* other threads carry on meanwhile */
        thread_enter_native(self);
        replacement = compile_replacement(loop, shared_locals);
        thread_enter_managed(self);
    }
    arena_close(&arena);
    errno = saved_errno;
    bool exists = replacement->cell.code;
    __atomic_store_n(&loop->trips_left, exists ? TRIPS_UNTIL_REENTRY : NEVER, __ATOMIC_RELAXED);
    return exists ? &replacement->cell : NULL;
}
