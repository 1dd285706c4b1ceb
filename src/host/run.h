/* host/run.h: starting the runtime, running an application's Main, and shutting down. Once in a process. */
#pragma once

#include "host/application.h"

/* Ends the process with the application's exit code. Returns only if the application could not be started.
 * `arguments` are Main's. The application must stay valid for good. */
void host_run(const Application *application, int argument_count, char **arguments, Error *err);
