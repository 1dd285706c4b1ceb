/* The entry points by which a program asks for what otherwise happens on first use. */
#include "corelib/entry_points.h"
#include "interop/callbacks.h"
#include "vm/cells.h"
#include "vm/class_init.h"
#include "vm/stats.h"

enum { NANOSECONDS_PER_TICK = 100 };

static bool run_class_constructor(QCallTypeHandle handle, Error *err)
{
    Type *type = qcall_type(handle);
    return type_is_descriptor(type) || class_init(type, err);
}

static bool run_module_constructor(QCallModule module, Error *err)
{
    return class_init_module(module.module, err);
}

/* `handles` has the arguments of the owner, then those of the method. */
static Method *instantiate(Method *method, const uintptr_t *handles, uint32_t count, Error *err)
{
    uint32_t owner_count = method->owner->argument_count;
    if (count != owner_count + method->argument_count) {
        error_set(err, ERR_ARGUMENT, "The given generic instantiation was invalid.");
        return NULL;
    }
    Arena arena = arena_open();
    Type **arguments = ARENA_ARRAY(&arena, Type *, count);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = type_from_handle(handles[i]);
    Type *owner =
        owner_count ? type_instantiate(method->owner->definition, arguments, owner_count, err) : method->owner;
    Method *exact = owner ? method_on(owner, method) : NULL;
    if (exact && count > owner_count)
        exact = method_instantiate(exact, arguments + owner_count, count - owner_count, err);
    arena_close(&arena);
    return exact;
}

static bool prepare_method(Method *method, const uintptr_t *handles, int32_t count, Error *err)
{
    if (method_is_abstract(method))
        return error_set(err, ERR_ARGUMENT, "Abstract methods cannot be prepared.");
    Method *exact = count ? instantiate(method, handles, (uint32_t)count, err) : method;
    if (exact && exact->is_open)
        return error_set(err, ERR_ARGUMENT, "The given generic instantiation was invalid.");
    return exact && method_compile(exact, err);
}

static const void *function_pointer(Method *method, Error *err)
{
    if (method->is_open) {
        error_set(err, ERR_INVALID_OPERATION, OPEN_METHOD_MESSAGE);
        return NULL;
    }
    if (method_has_attribute(method, "System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute"))
        return callback_for_method(method, err);
    return method_function_pointer(method, err);
}

static int64_t compiled_il_bytes(bool this_thread_only)
{
    return (int64_t)stats_compile_totals(this_thread_only).il_bytes;
}

static int64_t compiled_method_count(bool this_thread_only)
{
    return (int64_t)stats_compile_totals(this_thread_only).methods;
}

static int64_t compilation_ticks(bool this_thread_only)
{
    return (int64_t)stats_compile_totals(this_thread_only).nanoseconds / NANOSECONDS_PER_TICK;
}

#include "corelib/linking.def"
