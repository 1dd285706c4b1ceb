/* vm/thread_roster.h: the attached threads that are running, for observers that must not wait for a collection.
 * Guarantees: a visited thread, and its stack, stay in being until the visit returns.
 * Threads: any, attached or not, in either mode. */
#pragma once

#include "vm/thread.h"

void roster_add(Thread *self);
void roster_remove(Thread *self);

/* Threads cannot start or end meanwhile, so `visit` must not wait for one. */
void roster_visit(void (*visit)(Thread *thread, void *context), void *context);

/* The slow path on the way into native code, once the thread is in MODE_NATIVE: see Mutator.sampling. */
void thread_outwait_sample(Thread *self);
