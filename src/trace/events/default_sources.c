#include "trace/events/default_sources.h"

#include "types/known.h"
#include "vm/call.h"
#include "vm/exceptions.h"

#include "trace/events/default_sources_known.def"

enum { IS_ALLOWED = 1, IS_REQUESTED = 2, IS_BEGUN = 4 };

static _Atomic unsigned progress;

void default_sources_make(Error *err)
{
    if (!(atomic_fetch_or(&progress, IS_BEGUN) & IS_BEGUN)) {
        MAYBE_UNUSED bool succeeded = vm_call(known_method(&METHOD_CREATE_EVENT_SOURCES), NULL, NULL, err);
    }
}

static void make_or_fail(Thread *self, MAYBE_UNUSED void *unused)
{
    Error err;
    error_clear(&err);
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    default_sources_make(&err);
    if (err.kind != ERR_NONE)
        exception_fail_unhandled(self, &err);
    thread_switch_mode(self, former);
}

void default_sources_allow(void)
{
    if (atomic_fetch_or(&progress, IS_ALLOWED) & IS_REQUESTED)
        make_or_fail(thread_self(), NULL);
}

bool default_sources_request(Error *err)
{
    return atomic_fetch_or(&progress, IS_REQUESTED) != IS_ALLOWED ||
           thread_spawn("claret events", make_or_fail, NULL, err);
}
