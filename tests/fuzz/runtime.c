/* runtime.c: a running claret, for the targets that need one. */
#include "fuzz.h"

#include "base/options.h"
#include "host/application.h"
#include "host/runtime.h"
#include "jit/jit.h"
#include "types/binder.h"
#include "types/cast.h"
#include "types/resolve.h"
#include "vm/cells.h"
#include "vm/class_init.h"
#include "vm/exceptions.h"
#include "vm/linker.h"
#include "vm/unloading.h"

#include <stdlib.h>

void fuzz_start_runtime(bool starts_corelib)
{
    static Arena arena;
    static Application application;
    const char *driver = getenv("CLARET_FUZZ_DRIVER");
    if (!driver)
        fatal("CLARET_FUZZ_DRIVER is not set: start this program through tests/tools/fuzz.py");
    arena = arena_open();
    options.no_image = true;
    Error err;
    if (!application_resolve(&arena, driver, &application, &err) || !runtime_start(&application, &err))
        fatal("%s", err.message);
    if (starts_corelib)
        runtime_start_corelib(&application.properties);
}

bool fuzz_succeeded(bool succeeded, Error *err)
{
    if (succeeded)
        return true;
    if (err->kind == ERR_NONE)
        fatal("a failure that set no error");
    if (err->kind == ERR_INTERNAL)
        fatal("internal error: %s", err->message);
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    exception_discard(self, err);
    thread_switch_mode(self, former);
    return false;
}

void fuzz_with_module(Bytes file, void (*use)(Module *module, uint32_t choice))
{
    Thread *self = thread_self();
    Error err;
    error_clear(&err);
    Loader *loader = unloading_new_loader(self, &err);
    ASSERT(loader);
    thread_enter_native(self);
    Assembly *assembly = binder_load_bytes(binder_new_context(loader, 0), file, &err);
    if (fuzz_succeeded(assembly, &err)) {
        /* Its initializer is damaged code too, and must not run. */
        atomic_store(&assembly->module->initialization, MODULE_INITIALIZED);
        use(assembly->module, fuzz_choice(file));
    }
    thread_enter_managed(self);
    loader_unpin(loader);
}

static Type **pick_arguments(Arena *arena, uint32_t count, uint32_t choice)
{
    static const char *const names[] = {"System.Int32", "System.String", "System.Double", "System.Guid"};
    Type **arguments = ARENA_ARRAY(arena, Type *, count);
    for (uint32_t index = 0; index < count; index++)
        arguments[index] = resolve_core_type(names[((choice >> 24) + index) % COUNT_OF(names)]);
    return arguments;
}

Type *fuzz_close_type(Type *type, uint32_t choice)
{
    Arena arena = arena_open();
    Error err;
    error_clear(&err);
    type = type_instantiate(type, pick_arguments(&arena, type->argument_count, choice), type->argument_count, &err);
    arena_close(&arena);
    return fuzz_succeeded(type && cast_check_constraints(type, &err), &err) ? type : NULL;
}

Method *fuzz_close_method(Method *method, uint32_t choice)
{
    Type *owner = fuzz_close_type(method->owner, choice);
    if (!owner)
        return NULL;
    method = method_on(owner, method);
    if (!method->argument_count)
        return method;
    Arena arena = arena_open();
    Error err;
    error_clear(&err);
    uint32_t count = method->argument_count;
    method = method_instantiate(method, pick_arguments(&arena, count, choice), count, &err);
    arena_close(&arena);
    return fuzz_succeeded(method && cast_check_method_constraints(method, &err), &err) ? method : NULL;
}

static bool compile(const JitRequest *request)
{
    Arena scratch = arena_open();
    JitResult result;
    Error err;
    error_clear(&err);
    bool compiled = jit_compile(&scratch, request, &result, &err);
    arena_close(&scratch);
    return fuzz_succeeded(compiled, &err);
}

void fuzz_compile(Module *module, uint32_t choice, bool optimizes)
{
    uint32_t count = md_row_count(&module->md, MD_METHOD_DEF);
    if (count == 0 || !class_init_module_is_done(module)) /* compiling would run the module's initializer */
        return;
    Error err;
    error_clear(&err);
    Method *method = resolve_method_in(module, token_make(MD_METHOD_DEF, 1 + choice % count), NULL, &err);
    method = fuzz_succeeded(method, &err) ? fuzz_close_method(method, choice) : NULL;
    MethodSource source;
    if (!method || !fuzz_succeeded(type_load(method->owner, LOAD_FULL, &err), &err) ||
        !fuzz_succeeded(linker_method_source(method, &source, &err), &err))
        return;
    JitRequest request = {
        .method = method, .counters = &method_state(method)->counters, .record_profile = choice >> 31};
    if (compile(&request) && optimizes)
        compile(&(JitRequest){.method = method, .tier = TIER_OPTIMIZED});
}
