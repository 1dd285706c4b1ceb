/* os/sampling.h: interrupting the threads of this process, and telling whether they run. */
#pragma once

#include "os/context.h"

typedef void (*InterruptHandler)(Interruption at);

/* The handler runs on the thread's fault stack, and errno survives it. */
void os_interrupts_start(InterruptHandler handler);
void os_interrupt_thread(uint64_t thread_id);

/* The processor time that the thread has used, in nanoseconds. */
uint64_t os_thread_processor_time(uint64_t thread_id);
/* Whether it has a processor or waits only for one. This reads a file, so ask only when in doubt. */
bool os_thread_is_runnable(uint64_t thread_id);

/* Makes the calling thread's timed waits end on time, where the system would rather batch them. */
void os_thread_want_exact_timers(void);

/* Has SIGINT, SIGTERM and SIGHUP first run `before` on a thread of its own, and then end the process as they would
 * have. Those that are being ignored stay so. */
void os_before_termination(void (*before)(void));
