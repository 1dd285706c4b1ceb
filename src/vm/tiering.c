#include "vm/tiering.h"

#include "abi/runtime_events.h"
#include "base/options.h"
#include "base/vector.h"
#include "jit/stress.h"
#include "os/cpu.h"
#include "types/names.h"
#include "vm/cells.h"
#include "vm/class_init.h"
#include "vm/code_heap.h"
#include "vm/exceptions.h"
#include "vm/saved_code.h"
#include "vm/stats.h"
#include "vm/unloading.h"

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

/* Guards the publishing of code, and the queue. */
static Mutex lock;

static struct {
    Arena arena;
    VECTOR(MethodState *) methods;
    Condition has_work;
    bool has_thread;
    bool pins_loader; /* the method that is being optimized is collectible */
    uint32_t pauses;  /* while there are any, the optimizer takes no collectible method */
    Condition has_unpinned;
} queue;

static _Thread_local bool is_background_thread;

SavedCodeCallbacks saved_code;

bool tiering_is_background_thread(void)
{
    return is_background_thread;
}

/* Compiling */

static bool is_final(const Code *code)
{
    return code->tier == TIER_OPTIMIZED && !code->is_provisional;
}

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

/* `result` keeps only its flags, since the scratch memory is gone. */
static const Code *compile(const JitRequest *request, JitResult *result, Error *err)
{
    Arena scratch = arena_open();
    const Code *code = compile_in(&scratch, *request, result, err);
    arena_close(&scratch);
    return code;
}

static LinkedCode link_saved(Method *method, GradeSet grades)
{
    if (!saved_code.link)
        return (LinkedCode){0};
    Mutator *self = &thread_self()->mutator;
    Activity outer = self->activity;
    self->activity = ACTIVITY_COMPILING;
    LinkedCode linked = saved_code.link(method, grades);
    self->activity = outer;
    if (linked.code)
        stats_count_link(is_final(linked.code));
    return linked;
}

static _Noreturn void fail_internally(Method *method, const Error *err)
{
    Arena arena = arena_open();
    fatal("internal error while compiling %s: %s", names_method(&arena, method), err->message);
}

/* For code that the program can do without. */
static const Code *try_compile(const JitRequest *request)
{
    Error err;
    error_clear(&err);
    JitResult result = {0};
    const Code *code = compile(request, &result, &err);
    if (code)
        return code;
    if (err.kind == ERR_INTERNAL && options.verify_jit)
        fail_internally(request->method, &err);
    exception_forget(&err);
    return NULL;
}

static const Code *try_optimize(Method *method)
{
    return try_compile(&(JitRequest){.method = method, .tier = TIER_OPTIMIZED});
}

Linkage tiering_compile_ahead(Arena *scratch, Method *method)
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
    if (options.tiers != TIERS_TIERED)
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
    if (code && !is_final(state->code))
        redirect(state, code);
    mutex_unlock(&lock);
}

static const Code *compile_by_policy(Method *method, JitResult *result, Error *err)
{
    JitRequest request = {.method = method, .tier = TIER_BASELINE};
    if (options.tiers == TIERS_BASELINE_ONLY || !jit_may_optimize(method))
        return compile(&request, result, err);
    if (options.tiers == TIERS_OPTIMIZED_ONLY) {
        request.tier = TIER_OPTIMIZED;
        return compile(&request, result, err);
    }
    const Code *optimized = method->impl_attributes & IMPL_ATTR_AGGRESSIVE_OPTIMIZATION ? try_optimize(method) : NULL;
    if (optimized)
        return optimized;
    request.counters = &method_state(method)->counters;
    const Code *baseline = compile(&request, result, err);
    optimized = baseline && result->has_stuck_loop ? try_optimize(method) : NULL;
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
    LinkedCode linked = link_saved(method, first_grades(method));
    JitResult result = {.wants_profile = linked.wants_profile};
    const Code *code = linked.code ? linked.code : compile_by_policy(method, &result, err);
    if (!code && err->kind == ERR_INTERNAL)
        fail_internally(method, err);
    if (code)
        publish_first(method_state(method), code, result.wants_profile);
    return code;
}

/* The background optimizer */

static Loader *loader_of(const MethodState *state)
{
    return state->counters.method->loader;
}

/* Queued methods go on counting down from NEVER, so the lowest count belongs to the hottest. */
static MethodState **find_hottest(void)
{
    MethodState **hottest = NULL;
    int32_t lowest = NEVER;
    VECTOR_EACH(candidate, &queue.methods) {
        int32_t calls_left = __atomic_load_n(&(*candidate)->counters.calls_left, __ATOMIC_RELAXED);
        if ((!hottest || calls_left < lowest) && !(queue.pauses && lifetime_at(*candidate))) {
            lowest = calls_left;
            hottest = candidate;
        }
    }
    return hottest;
}

/* The queue keeps no loader alive, but the method that this returns has its loader pinned. */
static MethodState *take_hottest(void)
{
    MethodState *state = NULL;
    mutex_lock(&lock);
    queue.pins_loader = false;
    condition_broadcast(&queue.has_unpinned);
    while (!state) {
        MethodState **hottest = find_hottest();
        if (!hottest) {
            condition_wait(&queue.has_work, &lock);
            continue;
        }
        state = loader_pin(loader_of(*hottest)) ? *hottest : NULL;
        *hottest = VECTOR_POP(&queue.methods);
    }
    queue.pins_loader = loader_is_collectible(loader_of(state));
    mutex_unlock(&lock);
    return state;
}

static void optimize_queued_methods(MAYBE_UNUSED Thread *self, MAYBE_UNUSED void *argument)
{
    is_background_thread = true;
    for (;;) {
        MethodState *state = take_hottest();
        publish_better(state, try_optimize(state->counters.method));
        loader_unpin(loader_of(state));
    }
}

/* The compilation may need something that the caller holds, so the wait has a limit. */
void tiering_release_loaders(Thread *self)
{
    enum { PATIENCE_MILLISECONDS = 200 };
    Deadline deadline = deadline_after(PATIENCE_MILLISECONDS);
    thread_enter_native(self);
    mutex_lock(&lock);
    queue.pauses++;
    while (queue.pins_loader && condition_wait_until(&queue.has_unpinned, &lock, deadline))
        continue;
    mutex_unlock(&lock);
    thread_enter_managed(self);
}

void tiering_resume(void)
{
    mutex_lock(&lock);
    queue.pauses--;
    mutex_unlock(&lock);
    condition_signal(&queue.has_work);
}

static void forget_ended_methods(void)
{
    mutex_lock(&lock);
    uint32_t kept = 0;
    VECTOR_EACH(state, &queue.methods) {
        if (!loader_has_ended(loader_of(*state)))
            queue.methods.items[kept++] = *state;
    }
    queue.methods.count = kept;
    mutex_unlock(&lock);
}

static void enqueue(MethodState *state)
{
    if (atomic_exchange(&state->stage, STAGE_SETTLED) == STAGE_SETTLED)
        return;
    count_calls(state, NEVER);
    if (options.gc_stress || options.jit_stress) { /* a background thread would keep the run from repeating */
        publish_better(state, try_optimize(state->counters.method));
        return;
    }
    static WeakTable table = {.forget_ended = forget_ended_methods};
    unloading_add_table(&table);
    mutex_lock(&lock);
    if (!queue.methods.capacity)
        queue.arena = arena_open();
    VECTOR_PUSH(&queue.arena, &queue.methods, state);
    bool needs_thread = !queue.has_thread;
    queue.has_thread = true;
    mutex_unlock(&lock);
    condition_signal(&queue.has_work);

    Error err;
    error_clear(&err);
    if (needs_thread && !thread_spawn("claret optimizer", optimize_queued_methods, NULL, &err)) {
        mutex_lock(&lock);
        queue.has_thread = false; /* the next hot method tries again */
        mutex_unlock(&lock);
    }
}

/* Moving up */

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
    const Code *saved = link_saved(request.method, 1u << GRADE_PROFILING).code;
    publish_better(state, saved ? saved : try_compile(&request));
    count_calls(state, calls_until(state, calls));
}

static void move_up(MethodState *state)
{
    /* What an image's optimized code assumes may have come true since the first call. */
    const Code *saved =
        state->stage == STAGE_SETTLED ? NULL : link_saved(state->counters.method, 1u << GRADE_OPTIMIZED).code;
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
    const Code *code = try_compile(&request);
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
