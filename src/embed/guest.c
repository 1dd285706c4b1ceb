#include "embed/guest.h"

#include "base/options.h"
#include "corelib/process.h"
#include "embed/last_error.h"
#include "host/run.h"

typedef enum Stage { STAGE_NEW, STAGE_STARTING, STAGE_RUNNING, STAGE_STOPPING, STAGE_OVER } Stage;

static const char *const stage_complaints[] = {
    [STAGE_NEW] = "the runtime has not been started",
    [STAGE_STARTING] = "the runtime is still starting",
    [STAGE_RUNNING] = "the runtime has been started already",
    [STAGE_STOPPING] = "the runtime is stopping",
    [STAGE_OVER] = "the runtime has stopped or failed to start, and a process can start it only once",
};

static _Atomic Stage stage;
static Application application;

static bool complain(Stage found)
{
    last_error_set_text(ERR_INVALID_OPERATION, stage_complaints[found]);
    return false;
}

static bool fail_to_start(const Error *err, Stage next)
{
    last_error_set(err);
    stage = next;
    return false;
}

bool guest_start(GuestSetup setup, const void *request)
{
    static Arena storage;
    Stage found = STAGE_NEW;
    if (!atomic_compare_exchange_strong(&stage, &found, STAGE_STARTING))
        return complain(found);
    Error err;
    error_clear(&err);
    Options untouched = options;
    if (!setup(&storage, request, &application, &err) || !options_read_environment(&options, &err)) {
        options = untouched;
        return fail_to_start(&err, STAGE_NEW);
    }
    Thread *self = host_start(&application, &err);
    if (!self)
        return fail_to_start(&err, STAGE_OVER);
    thread_set_background(self, true); /* it is the host's, and nobody is to wait for it */
    thread_enter_native(self);
    last_error_clear();
    stage = STAGE_RUNNING;
    return true;
}

Application *guest_application(void)
{
    return &application;
}

void guest_stop(void)
{
    Stage found = STAGE_RUNNING;
    if (!atomic_compare_exchange_strong(&stage, &found, STAGE_STOPPING))
        return;
    Thread *self = thread_attach();
    thread_switch_mode(self, MODE_MANAGED);
    process_shut_down(self);
    stage = STAGE_OVER;
}

bool visit_begin(Visit *visit)
{
    Stage found = stage;
    if (found != STAGE_RUNNING && found != STAGE_STOPPING) /* a handler of ProcessExit may call the host */
        return complain(found);
    visit->self = thread_attach();
    visit->former_mode = thread_switch_mode(visit->self, MODE_MANAGED);
    visit->scope = gc_scope_open(visit->self);
    visit->status = 0;
    error_clear(&visit->err);
    return true;
}

bool visit_end(Visit *visit)
{
    bool has_succeeded = visit->err.kind == ERR_NONE;
    if (has_succeeded)
        last_error_clear();
    else
        visit->status = last_error_set_exception(visit->self, &visit->err);
    gc_scope_close(visit->self, visit->scope);
    thread_switch_mode(visit->self, visit->former_mode);
    return has_succeeded;
}
