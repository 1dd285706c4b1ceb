/* vm/optimizer_queue.h: the methods that wait to be optimized, and the thread that takes them, hottest first.
 * Guarantees: the thread starts with the first method. Waiting keeps no loader alive.
 * Threads: any that is attached. */
#pragma once

#include "vm/cells.h"
#include "vm/thread.h"

/* Called on the queue's thread, in MODE_NATIVE, with the method's loader pinned. */
typedef void (*Optimize)(MethodState *state);

/* `optimize` is the same each time. In MODE_NATIVE. */
void optimizer_queue_add(MethodState *state, Optimize optimize);

/* Whether this is that thread, which must not run a program's initializers. */
bool optimizer_queue_is_own_thread(void);

/* Between these two calls the thread tries to pin no loader, so that a collection which the program has asked for can
 * unload all that the program has dropped. In MODE_MANAGED. */
MAY_GC void optimizer_queue_release_loaders(Thread *self);
void optimizer_queue_resume(void);
