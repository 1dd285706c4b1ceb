/* host/runtime.h: bringing up the runtime's modules, in order. Once in a process. */
#pragma once

#include "host/application.h"
#include "vm/thread.h"

/* Starts everything that needs no managed code, and connects the modules' callbacks. Afterwards CoreLib's types can
 * be loaded. Returns the calling thread, which is now the main thread and in MODE_MANAGED. */
Thread *runtime_start(const Application *application, Error *err);

/* Hands CoreLib the properties, and lets it take part in binding assemblies. A managed exception is unhandled. */
MAY_GC void runtime_start_corelib(const Properties *properties);

/* Tells CoreLib the command line, and returns the string[] that Main takes. */
MAY_GC Object *runtime_set_command_line(const char *path, int argument_count, char **arguments);

MAY_GC void runtime_run_startup_hooks(const Properties *properties);
