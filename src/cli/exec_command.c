/* cli/exec_command.c: `claret exec`. */
#include "cli/command.h"

static int run(const Invocation *invocation)
{
    return command_run_application(invocation, NULL);
}

const Command exec_command = {
    .name = "exec",
    .usage = "app.dll [arguments]",
    .summary = "run it, as 'dotnet exec' would",
    .form = OPERANDS_RUN,
    .run = run,
};
