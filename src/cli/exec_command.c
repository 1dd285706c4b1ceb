/* cli/exec_command.c: `claret exec`, for an application as `dotnet exec` takes it, or for any command. */
#include "cli/exec_command.h"

#include "base/options.h"
#include "host/drop_in.h"
#include "host/launch.h"
#include "os/elf_file.h"
#include "os/own_files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 }; /* as in the shell */

static bool file_satisfies(const char *path, bool (*test)(Bytes contents))
{
    Bytes contents;
    Error ignored;
    if (!file_exists(path) || !file_map(path, &contents, &ignored))
        return false;
    bool holds = test(contents);
    file_unmap(contents);
    return holds;
}

static bool is_assembly(Bytes file)
{
    return file.size >= 2 && memcmp(file.data, "MZ", 2) == 0;
}

static bool is_application(const char *word)
{
    return text_ends_with(word, ".dll") || text_ends_with(word, ".cs") || file_satisfies(word, is_assembly);
}

/* A self-contained bundle, which exports this for debuggers. */
static bool has_coreclr_linked_in(Bytes file)
{
    return elf_is_file(file) && elf_has_dynamic_name(file, "DotNetRuntimeInfo");
}

/* Returns only if it fails. A program that would never ask for a runtime's library is given to claret instead. */
static void replace_process(const Invocation *invocation)
{
    char **words = invocation->operands;
    if (!strchr(words[0], '/') || !file_satisfies(words[0], has_coreclr_linked_in)) {
        execvp(words[0], words);
        return;
    }
    const char **longer = ARENA_ARRAY(invocation->arena, const char *, invocation->operand_count + 2);
    longer[0] = own_binary(invocation->arena);
    memcpy(longer + 1, words, (size_t)invocation->operand_count * sizeof *words);
    execv(longer[0], (char **)longer);
}

/* Those of the command line come last, so that they win. */
static void export_options(const Invocation *invocation, const Strings *inherited)
{
    const char *present = getenv("CLARET_OPTIONS");
    Text list = {.arena = invocation->arena};
    text_add(&list, present ? present : "");
    VECTOR_EACH(word, &invocation->runtime_options)
        options_add_to_list(&list, *word);
    VECTOR_EACH(word, inherited)
        options_add_to_list(&list, *word);
    if (list.length > 0)
        setenv("CLARET_OPTIONS", text_string(&list), 1);
}

static int run_command_line(const Invocation *invocation, const Strings *inherited)
{
    const char *program = invocation->operands[0];
    static const LaunchOptions none;
    if (memcmp(&launch_options, &none, sizeof none) != 0)
        return command_misuse("the options of 'dotnet exec' are for an assembly, and %s is not one", program);
    Error err;
    if (!drop_in_enter(invocation->arena, &err)) {
        fprintf(stderr, "claret: cannot run %s: %s\n", program, err.message);
        return EXIT_FAILURE;
    }
    export_options(invocation, inherited);
    replace_process(invocation);
    int cause = errno;
    fprintf(stderr, "claret: cannot run %s: %s\n", program, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static int run_either(const Invocation *invocation, const Strings *inherited,
                      bool (*prepare)(const Application *, Error *))
{
    return is_application(invocation->operands[0]) ? command_run_application(invocation, prepare)
                                                   : run_command_line(invocation, inherited);
}

bool exec_follows(const Invocation *invocation)
{
    return invocation->operand_count > 1 && strcmp(invocation->operands[0], exec_command.name) == 0;
}

int exec_under(const Invocation *invocation, const Strings *inherited, bool (*prepare)(const Application *, Error *))
{
    Invocation rest = *invocation;
    rest.operands++;
    rest.operand_count--;
    return run_either(&rest, inherited, prepare);
}

static int run(const Invocation *invocation)
{
    return run_either(invocation, &(Strings){0}, NULL);
}

const Command exec_command = {
    .name = "exec",
    .usage = "COMMAND|app.dll [arguments]",
    .summary = "run it, and all .NET that it starts; may follow check or profile",
    .form = OPERANDS_RUN,
    .run = run,
};
