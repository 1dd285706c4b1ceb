/* os/return_stack.h: the processor's own shadow stack, and what it takes to get one.
 * Only the C library can turn it on, as a process starts: its longjmp, on which a failing dlopen relies, pops the stack
 * only then. So a process that wants one and has none starts again, with the settings that ask for it. */
#pragma once

#include "base/error.h"
#include "os/files.h"

/* The calling thread's newest entry, or null if it has no such stack. Older entries follow, and can be read. */
const uint8_t *const *return_stack_top(void);

/* Whether generated code signs its return addresses instead. */
bool return_stack_is_signed(void);

/* Whether the processor, the kernel and the C library offer it. The error names the first that does not. */
MUST_USE bool return_stack_is_offered(Error *err);
/* Whether all that is loaded, and each library in `folders`, is marked as working with it. */
bool return_stack_suits_libraries(const Strings *folders);
/* Whether this ELF file is. */
bool return_stack_suits_file(Bytes file);

/* Runs this program again, with the same arguments. Returns only on failure. Threads: the only one. */
void return_stack_restart(Error *err);
/* Whether that has happened. If so, gives the environment back as it was, for the sake of child processes. */
bool return_stack_finish_restart(void);
