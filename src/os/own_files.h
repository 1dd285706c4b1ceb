/* os/own_files.h: where claret itself is. Nothing is fixed when it is built, so an install may be moved.
 * Paths are absolute and free of links. Threads: any. */
#pragma once

#include "base/arena.h"

/* The program or shared library that holds this code, or null if it cannot be told. */
const char *own_binary(Arena *arena);

/* The folder of claret's support files, or null if there is none: BUILD/lib/claret or PREFIX/lib/claret. It is found
 * from a binary in BUILD, in a folder of PREFIX, or one level deeper, which includes the support folder itself. */
const char *own_support_folder(Arena *arena);
