#include "host/run.h"

#include "corelib/process.h"
#include "host/components.h"
#include "host/instruments.h"
#include "host/runtime.h"
#include "metadata/blob.h"
#include "trace/diagnostics.h"
#include "types/binder.h"
#include "types/resolve.h"
#include "vm/call.h"
#include "vm/class_init.h"
#include "vm/exceptions.h"

#include <stdalign.h>

enum { WIDEST_VECTOR = 64 };

static Module *load_application(const char *path, Error *err)
{
    Assembly *assembly = binder_load_file(binder_default_context(), path, err);
    if (!assembly)
        return NULL;
    Module *module = assembly->module;
    Token entry_point = module->image.entry_point;
    if (token_table(entry_point) != MD_METHOD_DEF || !md_has_token(&module->md, entry_point)) {
        error_set(err, ERR_MISSING_METHOD, "it has no entry point: it is a library, not an application");
        return NULL;
    }
    binder_set_entry_assembly(assembly);
    return module;
}

/* ECMA-335 II.15.4.1.2. */
static bool check_main(Method *method, Error *err)
{
    const Signature *signature = method_signature(method, err);
    if (!signature)
        return false;
    if (!method_is_static(method) || method->is_open)
        return error_set(err, ERR_METHOD_ACCESS, "The entry point must be static and not generic.");
    unsigned result = signature->return_type->element;
    if (result != ELEMENT_VOID && result != ELEMENT_I4 && result != ELEMENT_U4)
        return error_set(err, ERR_METHOD_ACCESS, "The entry point must return void, int or uint.");
    if (signature->parameter_count == 0)
        return true;
    const Type *first = signature->parameters[0];
    if (signature->parameter_count > 1 || !type_is_vector(first) || first->target != core_types.string)
        return error_set(err, ERR_METHOD_ACCESS, "The entry point must take a string array or nothing.");
    return true;
}

static Method *prepare_main(Module *module, Error *err)
{
    if (!class_init_module(module, err))
        return NULL;
    Method *method = resolve_method_in(module, module->image.entry_point, NULL, err);
    return method && check_main(method, err) && vm_call_prepare(method, err) ? method : NULL;
}

static void run_main(Thread *self, Module *module, Handle arguments, Error *err)
{
    Method *method = prepare_main(module, err);
    if (!method)
        exception_fail_unhandled(self, err);
    bool returns_code = method_signature(method, err)->return_type->element != ELEMENT_VOID;
    uintptr_t argument = (uintptr_t)handle_get(arguments);
    uintptr_t result;
    vm_call_top(method, &argument, &result);
    if (returns_code)
        process_set_exit_code((int32_t)result);
}

Thread *host_start(const Application *application, Error *err)
{
    const Properties *properties = &application->properties;
    Thread *self = instruments_start(application, err) ? runtime_start(application, err) : NULL;
    if (!self || !diagnostics_start(self, err))
        return NULL;
    components_start(application);
    runtime_start_corelib(properties);
    return self;
}

bool host_execute(Thread *self, const Application *application, int argument_count, char **arguments, Error *err)
{
    Module *module = load_application(application->path, err);
    if (!module)
        return false;
    GcScope scope = gc_scope_open(self);
    const char *command = application->executable ? application->executable : application->path;
    Handle main_arguments = gc_root(self, runtime_set_command_line(command, argument_count, arguments));
    runtime_run_startup_hooks(&application->properties);
    run_main(self, module, main_arguments, err);
    gc_scope_close(self, scope);
    thread_wait_for_foreground(self);
    return true;
}

bool host_rehearse(const Application *application, Error *err)
{
    runtime_set_command_line(application->path, 0, NULL);
    return load_application(application->path, err);
}

void host_run(const Application *application, int argument_count, char **arguments, Error *err)
{
    /* CoreLib's vector loops take other paths for other alignments, and a run under stress has to repeat. */
    alignas(WIDEST_VECTOR) volatile char aligns_the_stack = 0;
    (void)aligns_the_stack;
    Thread *self = host_start(application, err);
    if (self && host_execute(self, application, argument_count, arguments, err))
        process_exit(self);
}
