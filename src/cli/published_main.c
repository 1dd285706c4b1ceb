#include "cli/published_main.h"

#include "host/publish/published.h"
#include "host/run.h"
#include "vm/shadow_stack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

int published_main(char **arguments, int argument_count)
{
    static Arena storage;
    static Application application;
    Error err;
    error_clear(&err);
    if (published_resolve(&storage, OWN_EXECUTABLE, &application, &options, &err) &&
        options_read_environment(&options, &err)) {
        shadow_stack_request(&application.native_folders);
        host_run(&application, argument_count, arguments, &err);
    }
    fprintf(stderr, "claret: cannot start %s: %s\n", program_invocation_name, err.message);
    return EXIT_FAILURE;
}
