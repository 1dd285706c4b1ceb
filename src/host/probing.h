/* host/probing.h: where an application's dependencies may come from, besides its own folder and deps.json.
 * Only what exists is returned, as absolute paths. */
#pragma once

#include "host/frameworks.h"

/* Those of the command line, then those of the configuration. */
Strings probing_folders(Arena *arena, const RuntimeConfig *config);

/* The runtime package stores: those in DOTNET_SHARED_STORE, then the install's. */
Strings probing_stores(Arena *arena, const RuntimeConfig *config, const char *install);

/* What --additional-deps or DOTNET_ADDITIONAL_DEPS names. */
Strings probing_additional_manifests(Arena *arena, const Frameworks *frameworks);
