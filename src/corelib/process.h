/* corelib/process.h: the orderly end of the process. Threads: any, in MODE_MANAGED. */
#pragma once

#include "vm/thread.h"

void process_set_exit_code(int32_t code);
int32_t process_exit_code(void);

/* All of process_exit but the exit, for a host that outlives the runtime. Returns in MODE_NATIVE. */
MAY_GC void process_shut_down(Thread *self);

/* Raises ProcessExit, once, and exits with the code as its handlers leave it. Other threads run until then, unless
 * they too come here. */
MAY_GC _Noreturn void process_exit(Thread *self);
