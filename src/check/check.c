#include "check/check.h"

#include "base/text.h"
#include "check/hooks.h"
#include "gc/gc.h"
#include "jit/checks.h"
#include "types/assembly.h"
#include "vm/faults.h"

static const char *frameworks_folder; /* null if the application is self-contained */

static bool is_framework(const Module *module)
{
    const Assembly *assembly = module->assembly;
    if (assembly->is_corelib || !assembly->path)
        return assembly->is_corelib;
    if (frameworks_folder)
        return text_starts_with(assembly->path, frameworks_folder);
    return module->image.is_ready_to_run &&
           (text_starts_with(assembly->name.name, "System.") || text_starts_with(assembly->name.name, "Microsoft."));
}

bool check_is_users(const Method *method)
{
    return method->kind == METHOD_KIND_DEFINED && method_has_body(method) && !is_framework(method->module);
}

/* The framework's safe handles are included, to see what they release. */
static bool is_checked(const Method *method)
{
    return check_is_users(method) || (strcmp(method->name, "ReleaseHandle") == 0 && method_has_body(method));
}

static MAY_GC void before_native_call(void)
{
    handles_begin_native_call();
    schedule_collection();
}

static MAY_GC void after_native_call(void)
{
    handles_end_native_call();
    schedule_after_call();
}

static void pass_to_native(uintptr_t value)
{
    pointers_pass_to_native((const uint8_t *)value);
    handles_pass_to_native(value);
}

/* The callee may only print the number. If it goes there, it faults. */
static MAY_GC void pass_to_framework(uintptr_t value)
{
    if (gc_contains((const void *)value))
        schedule_after_hazard();
    handles_hand_over(value);
}

static void receive_from_framework(uintptr_t value)
{
    pointers_make((const uint8_t *)value);
    handles_renew(value);
}

static const JitChecks checks = {
    .is_checked = is_checked,
    .after_call = schedule_after_call,
    .before_pin = schedule_collection, /* parts the object from earlier pins, so that its block can be sealed */
    .after_unpin = schedule_after_hazard,
    .before_native_call = before_native_call,
    .make_pointer = pointers_make,
    .lend_object = pointers_lend_object,
    .load_word = pointers_load_word,
    .store_reference = pointers_store_reference,
    .use_pointer = pointers_use,
    .use_reference = pointers_use_reference,
    .move_byref = accesses_move_byref,
    .store_integer = accesses_store_integer,
    .copy_bytes = accesses_copy_bytes,
    .load_handle = handles_load,
    .pass_to_framework = pass_to_framework,
    .receive_from_framework = receive_from_framework,
    .pass_to_native = pass_to_native,
    .passed_to_native = handles_check_argument,
    .after_native_call = after_native_call,
};

void check_start(const char *install)
{
    static Arena storage;
    frameworks_folder = install ? arena_format(&storage, "%s/shared/", install) : NULL;
    jit_checks = &checks;
    faults_observer = pointers_explain_fault;
    thunks_start();
}
