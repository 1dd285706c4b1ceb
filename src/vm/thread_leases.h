/* vm/thread_leases.h: the thread statics of collectible types. Unlike other types' blocks, theirs belong to the type's
 * loader, which lends one to each thread, so that what they hold does not keep that loader alive.
 * Threads: any, in either mode, unless a function says otherwise. */
#pragma once

#include "types/type.h"
#include "vm/thread.h"

/* An index in Mutator.thread_statics that an unloaded type has left, or 0. */
uint32_t thread_leases_reuse_index(void);
/* Notes that a collectible type has taken `index`, which comes back when it is unloaded. */
void thread_leases_add_index(Type *type, uint32_t index);

/* Sets and returns the calling thread's block, which it does not have yet. In MODE_MANAGED. */
uint8_t *thread_leases_lend(Thread *self, Type *type, uint32_t index);
/* Takes back the blocks of a thread that has ended. */
void thread_leases_end(Thread *thread);
