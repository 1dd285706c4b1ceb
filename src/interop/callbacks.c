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
} Callback;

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

static Cell *delegate_stub(Method *invoke, Error *err)
{
    Cell *stub = method_stub(invoke, METHOD_STUB_NATIVE_ENTRY);
    if (stub)
        return stub;
    CallDirectives directives = directives_of_delegate(invoke);
    stub = make_stub(&directives, err);
    return stub ? method_publish_stub(invoke, METHOD_STUB_NATIVE_ENTRY, stub) : NULL;
}

static void forget_delegate(void *data)
{
    Callback *callback = data;
    loader_lock(loader_global());
    map_remove(&by_thunk, (uintptr_t)callback->thunk, callback);
    loader_unlock(loader_global());
    gc_handle_free(callback->entry.target);
}

static const Callback *add_delegate(Handle delegate, uint64_t hash, Error *err)
{
    Method *invoke = delegate_invoke_method(type_of(*delegate), err);
    Cell *stub = invoke ? delegate_stub(invoke, err) : NULL;
    Callback *callback = stub ? new_callback(invoke, stub, err) : NULL;
    if (!callback)
        return NULL;
    callback->entry.target = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, *delegate);
    if (callback_observer)
        callback_observer->made(callback->thunk, *delegate);
    Loader *global = loader_global();
    loader_lock(global);
    map_put(&global->tables, &by_thunk, (uintptr_t)callback->thunk, callback);
    loader_unlock(global);
    const Callback *winner =
        loader_intern(invoke->loader, LOADER_CALLBACKS, hash, is_for_delegate, *delegate, callback);
    if (winner == callback)
        loader_on_free(invoke->loader, forget_delegate, callback);
    else
        forget_delegate(callback);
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
    const Map *by_delegate = &type_of(delegate)->loader->maps[LOADER_CALLBACKS];
    const Callback *callback = map_find(by_delegate, hash, is_for_delegate, delegate);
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
