/* cli/main.c: the command line. Options come before the assembly, and what follows it belongs to the application. */
#include "base/options.h"
#include "check/check.h"
#include "cli/info.h"
#include "cli/profile_options.h"
#include "host/launch.h"
#include "host/run.h"
#include "os/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

typedef enum Command {
    COMMAND_NONE,
    COMMAND_EXEC,
    COMMAND_CHECK,
    COMMAND_PROFILE,
    COMMAND_INFO,
    COMMAND_COUNT
} Command;

static const char *const command_words[COMMAND_COUNT] = {
    [COMMAND_EXEC] = "exec", [COMMAND_CHECK] = "check", [COMMAND_PROFILE] = "profile", [COMMAND_INFO] = "info"};

static Arena storage;

static void print_help(FILE *stream)
{
    Arena arena = arena_open();
    Text help = {.arena = &arena};
    text_add(&help,
             "usage: claret [options] app.dll [arguments]   run a .NET 10 application\n"
             "       claret check app.dll [arguments]       run it, looking for GC holes in unsafe and interop code\n"
             "       claret profile app.dll [arguments]     run it, and write a profile\n"
             "       claret info                            show the frameworks, CPU features and limits\n"
             "       claret --help | --version\n"
             "\n"
             "options, which CLARET_OPTIONS can also hold:\n");
    options_describe(&help);
    text_add(&help, "\noptions of 'claret profile':\n");
    profile_options_describe(&help);
    text_add(&help, "\noptions of 'dotnet exec', which may follow the word 'exec':\n");
    launch_describe(&help);
    fputs(text_string(&help), stream);
    arena_close(&arena);
}

static int report_misuse(const char *message)
{
    fprintf(stderr, "claret: %s\n  see 'claret --help'\n", message);
    return EXIT_USAGE;
}

/* What the words before the assembly ask for. */
typedef struct Invocation {
    Command command;
    ProfileRequest profile;
    const char *profile_option; /* one that was given, or null */
} Invocation;

static bool start_command(Invocation *invocation, const Application *application, Error *err)
{
    if (invocation->command == COMMAND_CHECK)
        check_start(application->install);
    if (invocation->command != COMMAND_PROFILE)
        return true;
    options.is_profiling = true;
    invocation->profile.application = path_file_name(application->path);
    return profile_start(&invocation->profile, err);
}

static int run_application(Invocation *invocation, const char *path, int argument_count, char **arguments)
{
    static Application application;
    if (invocation->command == COMMAND_INFO)
        return report_misuse("info takes no arguments");
    if (invocation->profile_option && invocation->command != COMMAND_PROFILE)
        return report_misuse(arena_format(&storage, "%s is an option of 'claret profile'", invocation->profile_option));
    Error err;
    error_clear(&err);
    if (application_resolve(&storage, path, &application, &err) && start_command(invocation, &application, &err))
        host_run(&application, argument_count, arguments, &err);
    fprintf(stderr, "claret: cannot start %s: %s\n", path, err.message);
    return EXIT_FAILURE;
}

/* Returns how many words it took, or -1 on an error. */
static int parse_option(Invocation *invocation, char **words, Error *err)
{
    Strings *values = launch_find_option(words[0]);
    if (values && !words[1]) {
        error_set(err, ERR_ARGUMENT, "%s needs a value", words[0]);
        return -1;
    }
    if (values) {
        VECTOR_PUSH(&storage, values, words[1]);
        return 2;
    }
    int taken = profile_options_parse(words, &invocation->profile, err);
    if (taken == 0)
        return options_parse(&options, words[0], err) ? 1 : -1;
    invocation->profile_option = words[0];
    return taken;
}

/* Only the first such word is a command. */
static bool parse_command(Invocation *invocation, const char *word)
{
    for (Command command = COMMAND_EXEC; invocation->command == COMMAND_NONE && command < COMMAND_COUNT; command++) {
        if (strcmp(word, command_words[command]) == 0) {
            invocation->command = command;
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    Error err;
    if (!options_read_environment(&options, &err))
        return report_misuse(err.message);
    Invocation invocation = {.profile = profile_options_default()};
    for (int index = 1, taken = 0; index < argc; index += taken) {
        const char *word = argv[index];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(stdout);
            return EXIT_SUCCESS;
        }
        if (strcmp(word, "--version") == 0) {
            puts("claret " CLARET_VERSION);
            return EXIT_SUCCESS;
        }
        taken = word[0] == '-' ? parse_option(&invocation, argv + index, &err) : parse_command(&invocation, word);
        if (taken < 0)
            return report_misuse(err.message);
        if (taken == 0)
            return run_application(&invocation, word, argc - index - 1, argv + index + 1);
    }
    if (invocation.command == COMMAND_INFO)
        return info_command();
    print_help(stderr);
    return EXIT_USAGE;
}
