/* host/launch.h: the options of `dotnet exec`, which tools pass when they start an application.
 * They are set before the application is resolved, and never change afterwards. */
#pragma once

#include "base/text.h"
#include "os/files.h"

/* Each holds every value that its option was given, in order. */
typedef struct LaunchOptions {
    Strings runtime_config;
    Strings manifest;
    Strings additional_manifests;
    Strings probing_folders;
    Strings roll_forward;
    Strings framework_version;
} LaunchOptions;

extern LaunchOptions launch_options;

/* The list for the option of this name, in any case, or null if there is no such option. */
Strings *launch_find_option(const char *name);
/* The last value of an option, else that of the environment variable (which may be null), else null. */
const char *launch_value(const Strings *option, const char *variable);
void launch_describe(Text *help);
