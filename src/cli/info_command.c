/* cli/info_command.c: `claret info`. */
#include "cli/command.h"
#include "host/install.h"
#include "os/cpu.h"
#include "os/limits.h"
#include "os/own_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_frameworks(Arena *arena, const char *install)
{
    printf("install:      %s\n", install);
    Strings names = folder_list(arena, path_join(arena, install, "shared"));
    VECTOR_EACH(name, &names) {
        FrameworkVersions versions = install_versions(arena, install, *name);
        VECTOR_EACH(version, &versions)
            printf("framework:    %s %s%s\n", *name, version->text,
                   install_supports(*name, version) ? "" : " (not supported)");
    }
}

static void print_machine(void)
{
    printf("processors:   %" PRIu32 "\n", limits_processor_count());
    printf("memory:       %" PRIu64 " MiB%s\n", limits_memory() >> 20,
           limits_memory_is_restricted() ? " (limited by a cgroup)" : "");
    printf("CPU features:");
    for (CpuFeature feature = 0; feature < CPU_FEATURE_COUNT; feature++) {
        if (cpu_has(feature))
            printf(" %s", cpu_feature_name(feature));
    }
    printf("\nvectors:      accelerated up to %" PRIu32 " bits; Vector<T> has %" PRIu32 "\n",
           8 * cpu_preferred_vector_size(), 8 * cpu_portable_vector_size());
}

static int run(const Invocation *invocation)
{
    if (invocation->operand_count > 0)
        return command_misuse("info takes no arguments");
    printf("claret:       " CLARET_VERSION "\n");
    Arena arena = arena_open();
    const char *support = own_support_folder(&arena);
    printf("own files:    %s\n", support ? support : "not found");
    print_machine();
    Error err;
    const char *install = install_find(&arena, &err);
    if (install)
        print_frameworks(&arena, install);
    else
        fprintf(stderr, "claret: %s\n", err.message);
    arena_close(&arena);
    return install ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command info_command = {
    .name = "info",
    .usage = "",
    .summary = "show the frameworks, CPU features and limits",
    .run = run,
};
