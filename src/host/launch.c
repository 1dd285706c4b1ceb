#include "host/launch.h"

#include <stdlib.h>
#include <strings.h>

LaunchOptions launch_options;

static const struct {
    const char *name;
    Strings *values;
    const char *placeholder;
    const char *help;
} table[] = {
    {"--runtimeconfig", &launch_options.runtime_config, "FILE", "replaces app.runtimeconfig.json"},
    {"--depsfile", &launch_options.manifest, "FILE", "replaces app.deps.json"},
    {"--additional-deps", &launch_options.additional_manifests, "PATHS", "more deps.json files"},
    {"--additionalprobingpath", &launch_options.probing_folders, "FOLDER", "where else to look for packages"},
    {"--roll-forward", &launch_options.roll_forward, "POLICY", "overrides rollForward"},
    {"--fx-version", &launch_options.framework_version, "VERSION", "the exact version of the first framework"},
};

Strings *launch_find_option(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        if (strcasecmp(table[index].name, name) == 0)
            return table[index].values;
    }
    return NULL;
}

const char *launch_value(const Strings *option, const char *variable)
{
    if (option->count > 0)
        return option->items[option->count - 1];
    return variable ? getenv(variable) : NULL;
}

void launch_describe(Text *help)
{
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        const char *form = arena_format(help->arena, "%s %s", table[index].name, table[index].placeholder);
        text_format(help, "  %-36s  %s\n", form, table[index].help);
    }
}
