/* host/source_compiler.h: compiling one C# file as the SDK would a project that holds nothing else, without MSBuild. */
#pragma once

#include "os/files.h"

/* Writes `assembly`, and beside it its symbols and runtimeconfig.json. `source` is what `path` holds. A `#:` line that
 * would take MSBuild is an error. */
MUST_USE bool source_compile(Arena *arena, const char *path, Bytes source, const char *assembly, Error *err);
