/* types/binder_paths.h: the files that the host has offered to the default load context.
 * Threads: written once at start-up, then read by any. */
#pragma once

#include "types/binder.h"

void binder_paths_start(const BinderPaths *paths);

/* The entry of the trusted list for a simple name, or null. */
const char *binder_paths_trusted(const char *name);

/* The file for `name`: its trusted entry, else one that exists in a probing folder, else null. */
const char *binder_paths_find(Arena *arena, const AssemblyName *name);
