/* vm/safepoint.h: stopping every thread, and the list of threads.
 * Invariants:
 *  - One lock guards the list and is held for as long as the world is stopped. It is only waited for in MODE_NATIVE.
 *  - A stop sets every other thread's poll limit, then fences all threads. So a thread that is seen in MODE_NATIVE
 *    afterwards cannot return to managed code without noticing, and switching modes needs no fence. */
#pragma once

#include "vm/thread.h"

/* In MODE_MANAGED. Another thread may stop the world first, while this one waits its turn. */
MAY_GC void safepoint_stop_world(Thread *self);
void safepoint_resume_world(Thread *self);

/* While the world is stopped. */
Thread *safepoint_first_thread(void);
#define THREAD_EACH(thread) for (Thread *thread = safepoint_first_thread(); thread; thread = thread->next)

/* The caller, like `thread`, is in MODE_NATIVE or not attached. */
void safepoint_add_thread(Thread *thread);
void safepoint_remove_thread(Thread *thread);
/* Called by a listed thread, in MODE_NATIVE, once it knows its stack. */
void safepoint_set_stack_limit(Thread *self, uintptr_t limit);

/* The row of abi/helpers.def. */
MAY_GC uintptr_t helper_poll(uintptr_t unused, uintptr_t also_unused, Error *err);
