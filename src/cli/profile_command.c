/* cli/profile_command.c: `claret profile`. */
#include "base/options.h"
#include "cli/command.h"
#include "trace/profile.h"
#include "trace/sampler.h"

#include <stdlib.h>

static Strings outputs;
static Strings rates;
static Strings waiting;
static Strings allocations;

static const CommandOption own_options[] = {
    {"-o", "FILE", "profile.html, or .collapsed, .speedscope.json, .nettrace", &outputs},
    {"--rate", "HZ", "samples a second (1000)", &rates},
    {"--waiting", NULL, "sample waiting threads too", &waiting},
    {"--alloc", NULL, "profile allocations instead of time", &allocations},
    {0},
};

static ProfileRequest request = {.path = "profile.html", .rate = SAMPLER_DEFAULT_RATE};

static bool prepare(const Application *application, Error *err)
{
    options.is_profiling = true;
    request.application = path_file_name(application->path);
    return profile_start(&request, err);
}

static int run(const Invocation *invocation)
{
    VECTOR_EACH(text, &rates) {
        char *end = NULL;
        long rate = strtol(*text, &end, 10);
        if (*end || rate < 1 || rate > SAMPLER_HIGHEST_RATE)
            return command_misuse("--rate takes a number from 1 to %d, not '%s'", SAMPLER_HIGHEST_RATE, *text);
        request.rate = (uint32_t)rate;
    }
    if (outputs.count > 0)
        request.path = command_value(&outputs);
    request.includes_waiting = waiting.count > 0;
    request.counts_allocations = allocations.count > 0;
    return command_run_application(invocation, prepare);
}

const Command profile_command = {
    .name = "profile",
    .usage = "app.dll [arguments]",
    .summary = "run it, and write a profile",
    .form = OPERANDS_RUN,
    .options = own_options,
    .run = run,
};
