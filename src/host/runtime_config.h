/* host/runtime_config.h: what the runtimeconfig.json of an application or a framework asks for. */
#pragma once

#include "host/properties.h"
#include "host/version.h"
#include "os/files.h"

typedef struct FrameworkRequest {
    const char *name;
    FrameworkVersion version;
    RollForward policy; /* with DOTNET_ROLL_FORWARD applied */
    const char *source; /* the file that asks */
} FrameworkRequest;

typedef VECTOR(FrameworkRequest) FrameworkRequests;

typedef struct RuntimeConfig {
    FrameworkRequests frameworks;
    FrameworkRequests included_frameworks; /* those that a self-contained application carries */
    const char *target_framework;          /* such as "net10.0", or null */
    Properties properties;
    Strings probing_folders;
} RuntimeConfig;

/* Adds the file's contents to `config`; a property that is already there stays. */
MUST_USE bool runtime_config_read(Arena *arena, const char *path, RuntimeConfig *config, Error *err);
