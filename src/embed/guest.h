/* embed/guest.h: the runtime as a guest in a host's process, and the host's visits to it. Both hosting
 * interfaces share it, so whichever starts the runtime, there is one. Threads: any. */
#pragma once

#include "host/application.h"
#include "vm/roots.h"

/* Fills in the application, from an arena that lasts. It may set options, which the environment then overrides. */
typedef bool (*GuestSetup)(Arena *arena, const void *request, Application *application, Error *err);

/* A failure is the thread's last error. After a failure of `setup` alone, another start may be tried. */
MUST_USE bool guest_start(GuestSetup setup, const void *request);
Application *guest_application(void);
/* Does nothing unless the runtime is running. */
void guest_stop(void);

/* A stay in MODE_MANAGED, with a scope of roots. */
typedef struct Visit {
    Thread *self;
    ThreadMode former_mode;
    GcScope scope;
    int32_t status; /* once it has ended: 0, or the HRESULT of its failure */
    Error err;
} Visit;

/* False, with the last error set, unless the runtime is running. */
MUST_USE bool visit_begin(Visit *visit);
/* Makes `visit->err` the thread's last error, or clears that. Returns whether the visit succeeded. */
bool visit_end(Visit *visit);
