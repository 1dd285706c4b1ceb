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
    bool is_one_of_many; /* the name of the file gets the application's and the process's id, and nothing is printed */
} ProfileRequest;

/* Fails unless the name has the ending of a format that suits the request. */
MUST_USE bool profile_check_request(const ProfileRequest *request, Error *err);

/* Call once, before the runtime starts. Fails at once if the file could not be written later. */
MUST_USE bool profile_start(const ProfileRequest *request, Error *err);
