/* cli/main.c: the command line. Options come before the assembly, and what follows it belongs to the application. */
#include "base/options.h"
#include "check/check.h"
#include "cli/info.h"
#include "host/launch.h"
#include "host/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static Arena storage;

static void print_help(FILE *stream)
{
    Arena arena = arena_open();
    Text help = {.arena = &arena};
    text_add(&help,
             "usage: claret [options] app.dll [arguments]   run a .NET 10 application\n"
             "       claret check app.dll [arguments]       run it, looking for GC holes in unsafe and interop code\n"
             "       claret info                            show the frameworks, CPU features and limits\n"
             "       claret --help | --version\n"
             "\n"
             "options, which CLARET_OPTIONS can also hold:\n");
    options_describe(&help);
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

static int run_command(const char *path, bool checks, int argument_count, char **arguments)
{
    static Application application;
    Error err;
    error_clear(&err);
    if (application_resolve(&storage, path, &application, &err)) {
        if (checks)
            check_start(application.install);
        host_run(&application, argument_count, arguments, &err);
    }
    fprintf(stderr, "claret: cannot start %s: %s\n", path, err.message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    Error err;
    if (!options_read_environment(&options, &err))
        return report_misuse(err.message);
    bool wants_info = false;
    bool checks = false;
    for (int index = 1; index < argc; index++) {
        const char *word = argv[index];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(stdout);
            return EXIT_SUCCESS;
        }
        if (strcmp(word, "--version") == 0) {
            puts("claret " CLARET_VERSION);
            return EXIT_SUCCESS;
        }
        Strings *values = launch_find_option(word);
        if (values) {
            if (++index == argc)
                return report_misuse(arena_format(&storage, "%s needs a value", word));
            VECTOR_PUSH(&storage, values, argv[index]);
        } else if (word[0] == '-') {
            if (!options_parse(&options, word, &err))
                return report_misuse(err.message);
        } else if (wants_info) {
            return report_misuse("info takes no arguments");
        } else if (strcmp(word, "info") == 0) {
            wants_info = true;
        } else if (strcmp(word, "check") == 0) {
            checks = true;
        } else if (strcmp(word, "exec") != 0) {
            return run_command(word, checks, argc - index - 1, argv + index + 1);
        }
    }
    if (wants_info)
        return info_command();
    print_help(stderr);
    return EXIT_USAGE;
}
