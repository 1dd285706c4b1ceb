/* host/run.h: starting the runtime, running an application's Main, and shutting down. Once in a process. */
#pragma once

#include "host/application.h"
#include "vm/thread.h"

/* The way in for every host: the command line, claret.h and CoreCLR's interface. Afterwards managed code can run.
 * Returns the calling thread, in MODE_MANAGED. The application must stay valid for good. The hosts in src/embed give
 * only its properties, folders and install, and its path if there is to be a Main. */
MAY_GC Thread *host_start(const Application *application, Error *err);

/* Runs Main, then waits for the foreground threads. False if the application could not be loaded. In MODE_MANAGED. */
MAY_GC MUST_USE bool host_execute(Thread *self, const Application *application, int argument_count, char **arguments,
                                  Error *err);

/* What host_execute does before any of the application's code runs. */
MAY_GC MUST_USE bool host_rehearse(const Application *application, Error *err);

/* Starts and executes, and then ends the process with the application's exit code. Returns only if the application
 * could not be started. `arguments` are Main's. */
void host_run(const Application *application, int argument_count, char **arguments, Error *err);
