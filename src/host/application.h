/* host/application.h: everything about an application that is settled before the runtime starts.
 * All paths are absolute. The messages of errors continue the words "cannot start app.dll: ". */
#pragma once

#include "host/frameworks.h"

#define CORELIB_FILE "System.Private.CoreLib.dll"
#define SHIM_PREFIX "libSystem." /* of the native libraries of the base framework */

typedef struct Application {
    const char *path;
    const char *folder;
    const char *executable; /* that its files are packed in, or null */
    bool is_published;
    Bytes image;                 /* that a published executable holds; it may be empty */
    Frameworks frameworks;       /* none if it is self-contained */
    const char *runtime_folder;  /* has CoreLib and its native libraries */
    const char *install;         /* null if it is self-contained */
    const char *borrowed_folder; /* an installed framework that lends a bundle its native libraries, or null */
    Strings package_folders;     /* stores and probing folders, for listed files that are not beside it */
    Strings trusted_assemblies;
    Strings native_folders;
    Strings resource_folders;
    Properties settings;   /* what its configuration says */
    Properties properties; /* those, and what the host adds */
} Application;

MUST_USE bool application_resolve(Arena *arena, const char *path, Application *application, Error *err);

/* For a host that has no Main: the frameworks alone, with the host's executable's folder as the application's.
 * `config_path` and `install` may be null, for the base framework and the usual search. */
MUST_USE bool application_resolve_for_host(Arena *arena, const char *config_path, const char *install,
                                           Application *application, Error *err);

/* Makes its properties from the other members. `manifests` are the deps.json files: its own, then the frameworks'. */
void application_set_properties(Arena *arena, Application *application, const Strings *manifests,
                                const Strings *probed);

/* To one that is resolved. The folder is searched last. */
void application_add_native_folder(Arena *arena, Application *application, const char *folder);
