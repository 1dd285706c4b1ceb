/* cli/run_command.c: `claret app.dll`. */
#include "cli/command.h"

static int run(const Invocation *invocation)
{
    return command_run_application(invocation, NULL);
}

const Command run_command = {
    .usage = "[options] app.dll [arguments]",
    .summary = "run an assembly, a launcher, a bundle or a .cs file",
    .form = OPERANDS_RUN,
    .run = run,
};
