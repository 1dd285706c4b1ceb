/* cli/check_command.c: `claret check`. */
#include "check/check.h"
#include "cli/command.h"

static bool prepare(const Application *application, Error *err)
{
    (void)err;
    check_start(application->install);
    return true;
}

static int run(const Invocation *invocation)
{
    return command_run_application(invocation, prepare);
}

const Command check_command = {
    .name = "check",
    .usage = "app.dll [arguments]",
    .summary = "run it, looking for GC holes in unsafe and interop code",
    .form = OPERANDS_RUN,
    .run = run,
};
