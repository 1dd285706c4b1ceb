#include "host/instruments.h"

#include "base/options.h"
#include "check/check.h"
#include "trace/profile.h"
#include "trace/sampler.h"

#include <errno.h>
#include <inttypes.h>

static Arena storage;

/* The compiler, MSBuild and the test runner are not the user's code, and checking them would take long. */
static bool belongs_to_sdk(const Application *application)
{
    if (!application->install || !application->path)
        return false;
    const char *sdk = path_resolve(&storage, path_join(&storage, application->install, "sdk"));
    return sdk && text_starts_with(application->path, path_join(&storage, sdk, ""));
}

static bool start_profile(const Application *application, Error *err)
{
    if (options.profile_rate > SAMPLER_HIGHEST_RATE)
        return error_set(err, ERR_ARGUMENT, "--profile-rate takes a number from 1 to %d, not %" PRIu64,
                         SAMPLER_HIGHEST_RATE, options.profile_rate);
    ProfileRequest request = {
        .application = application->path ? path_without_extension(&storage, path_file_name(application->path))
                                         : program_invocation_short_name,
        .path = options.profile,
        .rate = options.profile_rate ? (uint32_t)options.profile_rate : SAMPLER_DEFAULT_RATE,
        .counts_allocations = options.profile_allocations,
        .includes_waiting = options.profile_waiting,
        .is_one_of_many = true,
    };
    options.is_profiling = true;
    return profile_start(&request, err);
}

bool instruments_start(const Application *application, Error *err)
{
    if (options.check && !belongs_to_sdk(application))
        check_start(application->install);
    /* `claret profile` has started its own. */
    return !options.profile || options.is_profiling || start_profile(application, err);
}
