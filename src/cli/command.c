#include "cli/command.h"

#include "host/program.h"
#include "host/run.h"
#include "vm/shadow_stack.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
    NULL,
};

const char *command_value(const Strings *values)
{
    return values->count > 0 ? values->items[values->count - 1] : NULL;
}

int command_misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("claret: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n  see 'claret --help'\n", stderr);
    va_end(arguments);
    return EXIT_USAGE;
}

int command_run_application(const Invocation *invocation, bool (*prepare)(const Application *, Error *))
{
    static Application application;
    const char *path = invocation->operands[0];
    Error err;
    error_clear(&err);
    if (program_resolve(invocation->arena, path, &application, &err)) {
        shadow_stack_request(&application.native_folders);
        if (!prepare || prepare(&application, &err))
            host_run(&application, invocation->operand_count - 1, invocation->operands + 1, &err);
    }
    fprintf(stderr, "claret: cannot start %s: %s\n", path, err.message);
    return EXIT_FAILURE;
}
