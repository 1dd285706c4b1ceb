/* host/private_root.h: a likeness of a .NET install, in the user's cache, whose runtime is claret.
 * It is made of links, but for the files whose real paths .NET's hosts take their bearings from.
 * Guarantees: it appears whole or not at all, and a change to the install's layout or to claret gives a new one. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define LIBRARY_FILE "libclaret.so.1"

/* `forwarder` is an empty library that needs LIBRARY_FILE from its own folder. Returns the root's path. */
const char *private_root_make(Arena *arena, const char *install, const char *library, const char *forwarder,
                              Error *err);
