/* host/publish/published.h: starting the application that a published executable holds.
 * Its assemblies and native libraries become packed files in the executable's folder. No .NET install is looked for. */
#pragma once

#include "base/options.h"
#include "host/application.h"

#define OWN_EXECUTABLE "/proc/self/exe"

/* Whether the running program is a published executable. Asks nothing of the system. */
bool published_is_running(void);

/* The part of the running program that a published executable begins with: stripped, and marked as published. */
MUST_USE bool published_copy_runtime(Arena *arena, Bytes *runtime, Error *err);

/* `baked` receives the options that it was published with; if it is null, they are passed over. Once in a process. */
MUST_USE bool published_resolve(Arena *arena, const char *path, Application *application, Options *baked, Error *err);
