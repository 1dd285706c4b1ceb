/* cli/profile_command.c: `claret profile`. */
#include "base/options.h"
#include "cli/exec_command.h"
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

static int profile_each_process(const Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Error err;
    if (!profile_check_request(&request, &err))
        return command_misuse("%s", err.message);
    /* The processes may change their working folders. */
    const char *folder = path_resolve(arena, path_folder(arena, request.path));
    if (!folder)
        return command_misuse("cannot write %s: there is no such folder", request.path);
    const char *path = path_join(arena, folder, path_file_name(request.path));
    Strings inherited = {0};
    VECTOR_PUSH(arena, &inherited, arena_format(arena, "--profile=%s", path));
    VECTOR_PUSH(arena, &inherited, arena_format(arena, "--profile-rate=%u", request.rate));
    if (request.includes_waiting)
        VECTOR_PUSH(arena, &inherited, "--profile-waiting");
    if (request.counts_allocations)
        VECTOR_PUSH(arena, &inherited, "--profile-alloc");
    return exec_under(invocation, &inherited, prepare);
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
    return exec_follows(invocation) ? profile_each_process(invocation) : command_run_application(invocation, prepare);
}

const Command profile_command = {
    .name = "profile",
    .usage = "app.dll [arguments]",
    .summary = "run it, and write a profile",
    .form = OPERANDS_RUN,
    .options = own_options,
    .run = run,
};
