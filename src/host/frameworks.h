/* host/frameworks.h: choosing an installed version of each framework that an application needs, directly or through
 * another framework. Versions that claret cannot run are passed over as if they were not installed. */
#pragma once

#include "host/runtime_config.h"

typedef struct Framework {
    FrameworkRequest request; /* what satisfies everyone who asks for it */
    FrameworkVersion version;
    const char *folder;
} Framework;

typedef VECTOR(Framework) Frameworks;

/* On success the base framework is the last. Adds the frameworks' own properties to those of `config`. */
MUST_USE bool frameworks_resolve(Arena *arena, const char *install, RuntimeConfig *config, Frameworks *frameworks,
                                 Error *err);
