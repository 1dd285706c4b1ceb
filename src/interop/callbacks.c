#include "interop/callbacks.h"

#include "base/map.h"
#include "gc/handles.h"
#include "interop/callback_frame.h"
#include "interop/marshal_callback.h"
#include "types/names.h"
#include "vm/cells.h"
#include "vm/delegates.h"
#include "vm/monitor.h"

typedef struct Callback {
    NativeEntry entry; /* its target is a weak handle to the delegate, if it has one */
    const void *thunk;
    uint64_t hash;         /* of the delegate */
    struct Callback *next; /* in its pool */
} Callback;

/* The callbacks of one delegate type, under its loader's lock. */
typedef struct CallbackPool {
    Cell *stub;
    Callback *oldest;
    Callback *newest;
    uint32_t count;
} CallbackPool;

/* The delay, in callbacks, is what lets a call through a stale pointer be reported. */
enum { REUSE_DELAY = 256, REUSE_TRIES = 8 };

/* The callbacks of delegates, under the global loader's lock. Each is also in a map of its own loader, by delegate. */
static Map by_thunk;

const CallbackObserver *callback_observer;

/* The stub */

static bool check_native_only(const MarshalPlan *plan, Error *err)
{
    if (plan ? marshal_plan_is_trivial(plan) : err->kind != ERR_MARSHAL_DIRECTIVE)
        return plan;
    return error_set(err, ERR_INVALID_PROGRAM,
                     "Non-blittable parameter types are invalid for UnmanagedCallersOnly methods.");
}

/* A host may ask for any static method, which then gets a delegate's marshalling. */
static bool is_for_native_callers_only(const Method *method)
{
    return method_is_static(method) &&
           method_has_attribute(method, "System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
}

/* As in .NET, a delegate that cannot be marshalled fails only if native code calls it. */
static bool emit_stub(IlBuilder *il, CallDirectives directives, Error *err)
{
    directives.is_callback = true;
    MarshalPlan *plan = marshal_plan(il, &directives, err);
    if (is_for_native_callers_only(directives.method) && !check_native_only(plan, err))
        return false;
    if (!plan)
        return marshal_emit_failure(il, err);
    marshal_emit_callback(plan);
    return true;
}

static Cell *make_stub(const CallDirectives *directives, Error *err)
{
    IlBuilder il = il_open();
    if (!emit_stub(&il, *directives, err)) {
        il_abandon(&il);
        return NULL;
    }
    Type *delegate = method_is_static(directives->method) ? core_types.object : directives->method->owner;
    Signature *signature = il_signature(&il, type_primitive(ELEMENT_VOID), 2, type_primitive(ELEMENT_I), delegate);
    return method_cell(il_finish(&il, "EnterManaged", signature, NULL));
}

/* Entering */

static void fail_collected(const NativeEntry *entry)
{
    if (callback_observer)
        callback_observer->found_collected(((const Callback *)entry)->thunk);
    Arena arena = arena_open();
    fatal("A callback was made on a garbage collected delegate of type '%s'.", names_method(&arena, entry->callee));
}

static Callback *new_callback(Method *callee, Cell *stub, Error *err)
{
    Callback *callback = loader_allocate_process(callee->loader, sizeof *callback);
    callback->entry =
        (NativeEntry){{native_entry_receive}, .stub = stub, .callee = callee, .lost_target = fail_collected};
    callback->thunk = callback_frame_thunk(&callback->entry, err);
    return callback->thunk ? callback : NULL;
}

const void *callback_for_method(Method *method, Error *err)
{
    void *thunk = method_stub(method, METHOD_STUB_NATIVE_ENTRY);
    if (thunk)
        return thunk;
    if (!method_is_static(method)) {
        error_set(err, ERR_INVALID_PROGRAM, "Non-static methods with UnmanagedCallersOnlyAttribute are invalid.");
        return NULL;
    }
    if (method->argument_count || method->owner->argument_count) {
        error_set(err, ERR_INVALID_PROGRAM, "Generic methods with UnmanagedCallersOnlyAttribute are invalid.");
        return NULL;
    }
    if (!method_prepare_call(method, err))
        return NULL;
    CallDirectives directives = directives_of_method(method);
    Cell *stub = make_stub(&directives, err);
    Callback *callback = stub ? new_callback(method, stub, err) : NULL;
    return callback ? method_publish_stub(method, METHOD_STUB_NATIVE_ENTRY, (void *)callback->thunk) : NULL;
}

/* Delegates */

static bool is_for_delegate(const void *callback, const void *delegate)
{
    return gc_handle_get(((const Callback *)callback)->entry.target) == delegate;
}

static CallbackPool *pool_for(Method *invoke, Error *err)
{
    CallbackPool *pool = method_stub(invoke, METHOD_STUB_NATIVE_ENTRY);
    if (pool)
        return pool;
    CallDirectives directives = directives_of_delegate(invoke);
    Cell *stub = make_stub(&directives, err);
    if (!stub)
        return NULL;
    pool = loader_allocate_process(invoke->loader, sizeof *pool);
    pool->stub = stub;
    return method_publish_stub(invoke, METHOD_STUB_NATIVE_ENTRY, pool);
}

static void enqueue(CallbackPool *pool, Callback *callback)
{
    callback->next = NULL;
    *(pool->count++ ? &pool->newest->next : &pool->oldest) = callback;
    pool->newest = callback;
}

/* Null unless one of the oldest has lost its delegate. The living ones that it looks at go to the back. */
static Callback *take_unused(CallbackPool *pool, Loader *loader)
{
    Callback *unused = NULL;
    loader_lock(loader);
    for (int tries = 0; !unused && tries < REUSE_TRIES && pool->count > REUSE_DELAY; tries++) {
        Callback *oldest = pool->oldest;
        pool->oldest = oldest->next;
        pool->count--;
        if (gc_handle_get(oldest->entry.target))
            enqueue(pool, oldest);
        else
            unused = oldest;
    }
    if (unused)
        map_remove(&loader->maps[LOADER_CALLBACKS], unused->hash, unused);
    loader_unlock(loader);
    return unused;
}

static void forget_delegate(void *data)
{
    Callback *callback = data;
    loader_lock(loader_global());
    map_remove(&by_thunk, (uintptr_t)callback->thunk, callback);
    loader_unlock(loader_global());
    gc_handle_free(callback->entry.target);
}

static Callback *new_delegate_callback(Method *invoke, const CallbackPool *pool, Error *err)
{
    Callback *callback = new_callback(invoke, pool->stub, err);
    if (!callback)
        return NULL;
    callback->entry.target = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, NULL);
    Loader *global = loader_global();
    loader_lock(global);
    map_put(&global->tables, &by_thunk, (uintptr_t)callback->thunk, callback);
    loader_unlock(global);
    loader_on_free(invoke->loader, forget_delegate, callback);
    return callback;
}

static const Callback *add_delegate(Handle delegate, uint64_t hash, Error *err)
{
    Method *invoke = delegate_invoke_method(type_of(*delegate), err);
    CallbackPool *pool = invoke ? pool_for(invoke, err) : NULL;
    if (!pool)
        return NULL;
    Loader *loader = invoke->loader;
    Callback *callback = callback_observer ? NULL : take_unused(pool, loader);
    if (!callback)
        callback = new_delegate_callback(invoke, pool, err);
    if (!callback)
        return NULL;
    if (callback_observer)
        callback_observer->made(callback->thunk, *delegate);
    callback->hash = hash;
    gc_handle_set(callback->entry.target, *delegate);
    /* One that loses a race is reused like the winner, once the delegate is gone. */
    const Callback *winner = loader_intern(loader, LOADER_CALLBACKS, hash, is_for_delegate, *delegate, callback);
    loader_lock(loader);
    enqueue(pool, callback);
    loader_unlock(loader);
    return winner;
}

const void *callback_for_delegate(Object *delegate, Error *err)
{
    const void *function = delegate ? delegate_native_function(delegate) : NULL;
    if (function || !delegate)
        return function;
    if (type_of(delegate)->argument_count) {
        error_set(err, ERR_ARGUMENT, "The specified Type must not be a generic type.");
        error_set_subject(err, "delegate");
        return NULL;
    }
    uint64_t hash = hash_combine(0, (uint32_t)monitor_hash(delegate));
    Loader *loader = type_of(delegate)->loader;
    loader_lock(loader);
    const Callback *callback = map_find(&loader->maps[LOADER_CALLBACKS], hash, is_for_delegate, delegate);
    loader_unlock(loader);
    if (!callback) {
        Thread *self = thread_self();
        GcScope scope = gc_scope_open(self);
        callback = add_delegate(gc_root(self, delegate), hash, err);
        gc_scope_close(self, scope);
    }
    return callback ? callback->thunk : NULL;
}

Object *callback_find_delegate(const void *function)
{
    loader_lock(loader_global());
    const Callback *callback = map_get(&by_thunk, (uintptr_t)function);
    Object *delegate = callback ? gc_handle_get(callback->entry.target) : NULL;
    loader_unlock(loader_global());
    return delegate;
}
