#include "embed/coreclr.h"

#include "corelib/process.h"
#include "embed/contract.h"
#include "embed/guest.h"
#include "embed/last_error.h"
#include "embed/lookup.h"
#include "host/run.h"
#include "interop/callbacks.h"

#include <stdio.h>

#define STATUS_FAILED ((int)0x80004005)
#define STATUS_BAD_ARGUMENT ((int)0x80070057)
#define STATUS_NOT_RUNNING ((int)0x80131022)

enum { THE_DOMAIN = 1 };

static void (*error_writer)(const char *message);

int coreclr_set_error_writer(void (*writer)(const char *message))
{
    error_writer = writer;
    return 0;
}

/* A host would show only the number. */
static int report(int status, const char *action)
{
    Arena scratch = arena_open();
    const char *message = arena_format(&scratch, "claret: cannot %s: %s", action, last_error_get()->message);
    if (error_writer)
        error_writer(message);
    else
        fprintf(stderr, "%s\n", message);
    arena_close(&scratch);
    return status;
}

static bool set_up(Arena *arena, const void *request, Application *application, Error *err)
{
    return contract_accept(arena, request, application, err);
}

int coreclr_initialize(const char *program, MAYBE_UNUSED const char *domain_name, int property_count,
                       const char **names, const char **values, void **handle, unsigned *domain)
{
    if (!handle || !domain || (property_count > 0 && (!names || !values)))
        return STATUS_BAD_ARGUMENT;
    if (!guest_start(set_up, &(HostOffer){program, property_count, names, values}))
        return report(STATUS_FAILED, "start the runtime");
    *handle = guest_application();
    *domain = THE_DOMAIN;
    return 0;
}

int coreclr_execute_assembly(MAYBE_UNUSED void *handle, MAYBE_UNUSED unsigned domain, int argument_count,
                             const char **arguments, const char *path, unsigned *exit_code)
{
    if (!path || !exit_code || argument_count < 0 || (argument_count > 0 && !arguments))
        return STATUS_BAD_ARGUMENT;
    *exit_code = (unsigned)-1;
    Visit visit;
    if (!visit_begin(&visit))
        return STATUS_NOT_RUNNING;
    Arena scratch = arena_open();
    Application application = *guest_application();
    const char *resolved = path_resolve(&scratch, path);
    application.path = resolved ? resolved : path;
    thread_set_background(visit.self, false);
    if (host_execute(visit.self, &application, argument_count, (char **)arguments, &visit.err))
        *exit_code = (unsigned)process_exit_code();
    thread_set_background(visit.self, true);
    arena_close(&scratch);
    return visit_end(&visit) ? 0 : report(visit.status, "run the application");
}

static MAY_GC const void *find_function(const char *assembly_name, const char *type, const char *name, Error *err)
{
    Assembly *assembly = lookup_assembly(binder_default_context(), assembly_name, err);
    Method *method = assembly ? lookup_method(assembly, type, name, err) : NULL;
    if (method && !method_is_static(method)) {
        error_set(err, ERR_MISSING_METHOD, "'%s' is not static.", name);
        return NULL;
    }
    return method ? callback_for_method(method, err) : NULL;
}

int coreclr_create_delegate(MAYBE_UNUSED void *handle, MAYBE_UNUSED unsigned domain, const char *assembly,
                            const char *type, const char *method, void **function)
{
    if (!assembly || !type || !method || !function)
        return STATUS_BAD_ARGUMENT;
    Visit visit;
    if (!visit_begin(&visit))
        return STATUS_NOT_RUNNING;
    *function = (void *)find_function(assembly, type, method, &visit.err);
    visit_end(&visit);
    return visit.status;
}

int coreclr_shutdown(MAYBE_UNUSED void *handle, MAYBE_UNUSED unsigned domain)
{
    guest_stop();
    return 0;
}

int coreclr_shutdown_2(void *handle, unsigned domain, int *exit_code)
{
    int status = coreclr_shutdown(handle, domain);
    if (exit_code)
        *exit_code = process_exit_code();
    return status;
}
