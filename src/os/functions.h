/* os/functions.h: where the functions of the program and its libraries start. Threads: any. Takes the loader's locks.
 */
#pragma once

#include "base/common.h"

/* Writes " (name+0x10 in libfile.so)", or as much of that as is known. Allocates nothing. */
void os_describe_code(const void *address, char *text, size_t capacity);

/* Whether a loaded object has code at `address`, and names that as a start in its unwind table or its symbols. */
bool os_is_function(const void *address);
