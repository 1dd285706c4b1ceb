#include "vm/class_init.h"

#include "types/method.h"
#include "vm/call.h"
#include "vm/exceptions.h"
#include "vm/objects.h"
#include "vm/stats.h"
#include "vm/unloading.h"

#include <errno.h>

#include "vm/linker_known.def"

/* A thread, as a node of the graph in which deadlocks are sought. */
typedef struct Runner {
    const struct Initialization *awaited;
} Runner;

/* TypeState.initialization. */
typedef struct Initialization {
    _Atomic(const Runner *) runner; /* null once the constructor has ended */
    Object **failure;
} Initialization;

/* Guards the records and the graph. It is only taken in MODE_NATIVE. */
static Mutex lock;
static Condition constructor_ended;
static _Thread_local Runner this_runner;

/* The graph has no cycle, since no thread waits when that would close one. */
static bool waiting_would_deadlock(const Initialization *record)
{
    const Runner *runner = record->runner;
    while (runner && runner != &this_runner)
        runner = runner->awaited ? runner->awaited->runner : NULL;
    return runner;
}

/* Returns true if this thread is to run the constructor. Otherwise it has waited for as long as it may. */
static bool claim(Thread *self, Type *type)
{
    TypeState *state = type->table.state;
    thread_enter_native(self);
    mutex_lock(&lock);
    Initialization *record = state->initialization;
    bool is_first = !record;
    if (is_first) {
        record = loader_allocate_process(type->loader, sizeof *record);
        record->runner = &this_runner;
        __atomic_store_n(&state->initialization, record, __ATOMIC_RELEASE);
    }
    while (record->runner && !waiting_would_deadlock(record)) {
        this_runner.awaited = record;
        condition_wait(&constructor_ended, &lock);
        this_runner.awaited = NULL;
    }
    mutex_unlock(&lock);
    thread_enter_managed(self);
    return is_first;
}

static void finish(Thread *self, TypeState *state, Object **failure)
{
    Initialization *record = state->initialization;
    thread_enter_native(self);
    mutex_lock(&lock);
    record->failure = failure;
    atomic_store(&state->initialized, !failure);
    record->runner = NULL;
    mutex_unlock(&lock);
    condition_broadcast(&constructor_ended);
    thread_enter_managed(self);
}

/* .NET names the type without its enclosing types or its arguments. */
static Object *failing_type_name(Thread *self, const Type *type, Error *err)
{
    Arena arena = arena_open();
    const char *text = arena_format(&arena, "%s%s%s", type->name_space, *type->name_space ? "." : "", type->name);
    String *name = string_from_utf8(self, text, err);
    arena_close(&arena);
    return (Object *)name;
}

/* Adds to the caller's scope. */
static Handle wrap_cause(Thread *self, const Type *type, Handle cause, Error *err)
{
    Method *constructor = known_method(&METHOD_INITIALIZATION_FAILURE_NEW);
    Handle name = gc_root(self, failing_type_name(self, type, err));
    if (!*name)
        return NULL;
    Handle wrapper = gc_root(self, object_new(self, constructor->owner, err));
    uintptr_t arguments[] = {(uintptr_t)*wrapper, (uintptr_t)*name, (uintptr_t)*cause};
    return *wrapper && vm_call(constructor, arguments, NULL, err) ? wrapper : NULL;
}

/* Consumes `err`. If the TypeInitializationException cannot be made, its cause stands in for it. */
static Object **record_failure(Thread *self, const Type *type, Error *err)
{
    GcScope scope = gc_scope_open(self);
    Handle cause = gc_root(self, exception_from_error(self, err));
    Handle wrapper = wrap_cause(self, type, cause, err);
    exception_discard(self, err);
    Object **failure = loader_hold(type->loader, wrapper ? *wrapper : *cause);
    gc_scope_close(self, scope);
    return failure;
}

static bool run_once(Thread *self, Type *type, Method *constructor, Error *err)
{
    TypeState *state = type->table.state;
    StatsTimer timer;
    stats_timer_start(&timer);
    if (claim(self, type))
        finish(self, state, vm_call(constructor, NULL, NULL, err) ? NULL : record_failure(self, type, err));
    stats_timer_stop(&timer);
    const Initialization *record = state->initialization;
    if (record->runner || !record->failure)
        return true;
    exception_clear_trace(*record->failure);
    return exception_set_pending(self, *record->failure, err);
}

/* The type is fully loaded. */
static bool run_class_constructor(Type *type, Error *err)
{
    TypeState *state = type->table.state;
    Method *constructor = type->is_open ? NULL : type_class_constructor(type);
    if (!constructor)
        atomic_store(&state->initialized, true);
    if (atomic_load(&state->initialized))
        return true;
    Thread *self = thread_self();
    int saved_errno = errno;
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    bool succeeded = run_once(self, type, constructor, err);
    thread_switch_mode(self, former);
    errno = saved_errno;
    return succeeded;
}

bool class_init_slow(Type *type, Error *err)
{
    if (!type_load(type, LOAD_FULL, err))
        return false;
    /* A constructor comes here for each use of its own statics. */
    const Initialization *record = __atomic_load_n(&type->table.state->initialization, __ATOMIC_ACQUIRE);
    if (record && record->runner == &this_runner)
        return true;
    return class_init_module(type->module, err) && run_class_constructor(type, err);
}

/* Reads the metadata alone, so that the usual module, which has none, loads no type for it. */
static bool has_initializer(const Module *module)
{
    MdRows methods = md_members(&module->md, MD_TYPE_DEF_METHODS, MODULE_TYPE_ROW);
    for (uint32_t i = 0; i < methods.count; i++) {
        if (strcmp(md_string(&module->md, MD_METHOD_DEF_NAME, md_rows_at(methods, i)), ".cctor") == 0)
            return true;
    }
    return false;
}

bool class_init_module_is_done(Module *module)
{
    uint32_t progress = atomic_load_explicit(&module->initialization, memory_order_acquire);
    if (UNLIKELY(progress == MODULE_UNEXAMINED)) {
        uint32_t found = has_initializer(module) ? MODULE_HAS_INITIALIZER : MODULE_INITIALIZED;
        if (atomic_compare_exchange_strong(&module->initialization, &progress, found))
            progress = found;
    }
    return progress == MODULE_INITIALIZED;
}

bool class_init_module(Module *module, Error *err)
{
    if (LIKELY(class_init_module_is_done(module)))
        return true;
    Type *type = type_from_definition(module, token_make(MD_TYPE_DEF, MODULE_TYPE_ROW), err);
    if (!type || !type_load(type, LOAD_FULL, err) || !run_class_constructor(type, err))
        return false;
    if (atomic_load(&type->table.state->initialized))
        atomic_store(&module->initialization, MODULE_INITIALIZED);
    return true;
}

uintptr_t helper_class_init(uintptr_t type, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    int saved_errno = errno;
    bool succeeded = class_init((Type *)type, err);
    errno = saved_errno;
    return succeeded;
}
