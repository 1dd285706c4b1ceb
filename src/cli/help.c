#include "cli/help.h"

#include "base/options.h"
#include "cli/command.h"
#include "host/launch.h"

static void describe_command(Text *help, const Command *command)
{
    const char *form =
        command->name ? arena_format(help->arena, "%s %s", command->name, command->usage) : command->usage;
    text_format(help, "  claret %-38s  %s\n", form, command->summary);
}

static void describe_options(Text *help, const Command *command)
{
    text_format(help, "\noptions of 'claret %s':\n", command->name);
    for (const CommandOption *option = command->options; option->name; option++) {
        const char *form = option->name;
        if (option->placeholder)
            form = arena_format(help->arena, "%s%c%s", form, form[1] == '-' ? '=' : ' ', option->placeholder);
        text_format(help, "  %-36s  %s\n", form, option->help);
    }
}

void help_print(FILE *stream)
{
    Arena arena = arena_open();
    Text help = {.arena = &arena};
    text_add(&help, "usage:\n");
    for (const Command *const *command = commands; *command; command++)
        describe_command(&help, *command);
    describe_command(&help, &(Command){.usage = "--help | --version", .summary = "show this text, or the version"});
    text_add(&help, "\noptions, which CLARET_OPTIONS can also hold:\n");
    options_describe(&help);
    for (const Command *const *command = commands; *command; command++) {
        if ((*command)->options)
            describe_options(&help, *command);
    }
    text_add(&help, "\noptions of 'dotnet exec', which claret takes too:\n");
    launch_describe(&help);
    fputs(text_string(&help), stream);
    arena_close(&arena);
}
