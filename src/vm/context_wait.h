/* vm/context_wait.h: waiting through the thread's SynchronizationContext, if that has asked to see waits.
 * Such a context needs a handle to wait for, so a join or a monitor's wait makes an event to be woken by.
 * Threads: in MODE_MANAGED. */
#pragma once

#include "vm/thread.h"
#include "vm/wait.h"

/* An event for context_wait; or null, if the context has not asked. The caller closes it. */
Waitable *context_wait_event(Thread *self);

/* Whether the event was set in time. False also when the context throws, which sets the error. */
MAY_GC bool context_wait(Thread *self, Waitable *event, int32_t timeout, Error *err);

/* thread_join in that way. */
MAY_GC bool context_wait_for_thread(Thread *self, Thread *thread, Waitable *event, int32_t timeout, Error *err);
