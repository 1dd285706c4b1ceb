/* host/program.h: from whatever file a user names to an application. The messages of errors say what to run instead. */
#pragma once

#include "host/application.h"

/* `path` is an assembly, a launcher, a single-file bundle, a published executable or a C# file, which this compiles. */
MUST_USE bool program_resolve(Arena *arena, const char *path, Application *application, Error *err);
