/* host/install.h: finding the .NET install, of which claret uses only the frameworks under `shared`. */
#pragma once

#include "host/version.h"
#include "os/files.h"

#define BASE_FRAMEWORK "Microsoft.NETCore.App"

/* CoreLib's private contract with its runtime changes with each major version. */
enum { SUPPORTED_MAJOR_VERSION = 10 };

typedef VECTOR(FrameworkVersion) FrameworkVersions;

/* The install's folder: DOTNET_ROOT if that is set. Otherwise, of `dotnet` on PATH and the usual folders, the first
 * that has a supported base framework, or failing that the first with any. */
const char *install_find(Arena *arena, Error *err);

/* The installed versions of a framework, ascending. */
FrameworkVersions install_versions(Arena *arena, const char *install, const char *framework);

bool install_supports(const char *framework, const FrameworkVersion *version);
