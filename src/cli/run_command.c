/* cli/run_command.c: `claret app.dll`. */
#include "cli/command.h"

static int run(const Invocation *invocation)
{
    return command_run_application(invocation, NULL);
}

const Command run_command = {
    .usage = "[options] app.dll [arguments]",
    .summary = "run a .NET 10 application",
    .form = OPERANDS_RUN,
    .run = run,
};
