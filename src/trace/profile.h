/* trace/profile.h: `claret profile`: records this process until it ends, then writes a file and a summary.
 * The profile is also written after an unhandled exception, and on SIGINT, SIGTERM or SIGHUP. */
#pragma once

#include "base/error.h"

typedef struct ProfileRequest {
    const char *application;
    const char *path; /* its ending picks the format */
    uint32_t rate;
    bool counts_allocations; /* instead of time */
    bool includes_waiting;
} ProfileRequest;

/* Call once, before the runtime starts. Fails at once if the file could not be written later. */
MUST_USE bool profile_start(const ProfileRequest *request, Error *err);
