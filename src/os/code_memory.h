/* os/code_memory.h: pages for generated code, which are never writable and executable at one address.
 * No function changes errno. Threads: any. */
#pragma once

#include "base/common.h"

/* Replaces a reserved range with executable pages, and returns a second, writable view of them. A child process does
 * not inherit the writable view. With `is_guarded`, a processor that can will let indirect branches reach only the
 * instructions that are marked as their targets. There is one such range for the process. */
void *code_memory_map(void *address, size_t size, bool is_guarded);

/* Has every thread run what was written through the other view, rather than what its caches remember. It also makes
 * all the caller's earlier stores visible to a thread that gets to run the code. `was_used`: other code has run there.
 */
void code_memory_publish(Bytes code, bool was_used);

/* What each target defines for the above. */
int code_memory_guard_protection(void);
void code_memory_prepare(void);
void code_memory_synchronize(Bytes code);
