/* cli/exec_command.h: `exec` after another command's word, as in `claret check exec dotnet test`. */
#pragma once

#include "cli/command.h"

/* Whether the operands are the word "exec" and something to run. */
bool exec_follows(const Invocation *invocation);

/* Runs what follows that word: a command, whose processes inherit these options, or an application, with `prepare` as
 * for command_run_application. */
int exec_under(const Invocation *invocation, const Strings *inherited, bool (*prepare)(const Application *, Error *));
