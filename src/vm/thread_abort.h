/* vm/thread_abort.h: cancelling ControlledExecution.Run, with a ThreadAbortException.
 * Guarantees: a request stands until it is withdrawn, so code that catches the exception gets another at its next poll
 * or wait. None is thrown inside an exception handler, or inside managed code that the runtime has called. */
#pragma once

#include "vm/thread.h"

/* In MODE_MANAGED. */
MAY_GC void thread_abort_request(Thread *thread);
MAY_GC void thread_abort_withdraw(void);

/* Whether the calling thread, which is in C and in either mode, should throw now. */
bool thread_abort_is_due(Thread *self);
bool thread_abort_is_due_at_poll(Thread *self);
