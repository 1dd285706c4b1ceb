/* trace/port/port.h: the Unix socket by which .NET's diagnostic tools reach a running process.
 * Guarantees: only the process's own user, and root, are served. Each request has a thread to itself, so no client can
 * hold up another. A socket that cannot be made is done without. */
#pragma once

#include "base/error.h"

/* Listens, and connects to the tools in DOTNET_DiagnosticPorts, unless DOTNET_EnableDiagnostics is 0. Returns when
 * the tools that asked to suspend the program have let it go on. Once, in MODE_NATIVE. */
MUST_USE bool port_start(Error *err);
/* Removes the socket's file. Any thread, even in a signal handler. */
void port_remove(void);
