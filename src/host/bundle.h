/* host/bundle.h: the native executables that the SDK makes: an application's launcher, and a single-file bundle, which
 * is a launcher with the application's files after it. They are only read; none of their code is run. */
#pragma once

#include "host/application.h"

/* For a bundle, makes its files packed files in its folder, or extracts them into the user's cache if it asks for
 * that. `path` is absolute. Returns the path of the assembly to run, or null. Call it before the runtime starts. */
const char *bundle_mount(Arena *arena, const char *path, Error *err);

/* `path` is absolute. */
MUST_USE bool bundle_resolve(Arena *arena, const char *path, Application *application, Error *err);
