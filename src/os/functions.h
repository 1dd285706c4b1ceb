/* os/functions.h: where the functions of the program and its libraries start. Threads: any. Takes the loader's locks.
 */
#pragma once

#include "base/common.h"

/* Whether a loaded object has code at `address`, and names that as a start in its unwind table or its symbols. */
bool os_is_function(const void *address);
