/* vm/thread_roots.h: what the collector needs from threads: stopping them, and the pointers that they hold.
 * A thread's roots are its handles, registered frames, thread statics, pending exceptions and managed frames. */
#pragma once

#include "gc/gc.h"

/* For gc_start. */
const GcCallbacks *thread_gc_callbacks(void);
