/* host/application.h: everything about an application that is settled before the runtime starts.
 * All paths are absolute. The messages of errors continue the words "cannot start app.dll: ". */
#pragma once

#include "host/frameworks.h"

typedef struct Application {
    const char *path;
    const char *folder;
    Frameworks frameworks;      /* none if it is self-contained */
    const char *runtime_folder; /* has CoreLib and its native libraries */
    const char *install;        /* null if it is self-contained */
    Strings package_folders;    /* stores and probing folders, for listed files that are not beside it */
    Strings trusted_assemblies;
    Strings native_folders;
    Strings resource_folders;
    Properties properties;
} Application;

MUST_USE bool application_resolve(Arena *arena, const char *path, Application *application, Error *err);
