/* cli/check_command.c: `claret check`. */
#include "check/check.h"
#include "cli/exec_command.h"

static bool prepare(const Application *application, Error *err)
{
    (void)err;
    check_start(application->install);
    return true;
}

static int run(const Invocation *invocation)
{
    if (!exec_follows(invocation))
        return command_run_application(invocation, prepare);
    Strings inherited = {0};
    VECTOR_PUSH(invocation->arena, &inherited, "--check");
    return exec_under(invocation, &inherited, prepare);
}

const Command check_command = {
    .name = "check",
    .usage = "app.dll [arguments]",
    .summary = "run it, looking for GC holes in unsafe and interop code",
    .form = OPERANDS_RUN,
    .run = run,
};
