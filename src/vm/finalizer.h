/* vm/finalizer.h: the thread that runs finalizers. Finalizers do not run at exit. */
#pragma once

#include "base/error.h"

typedef struct Thread Thread;

/* Starts the thread, which runs no managed code until there is work. Call it right after the main thread has attached,
 * so that its managed id is 2. */
MUST_USE bool finalizer_start(Error *err);

/* GcCallbacks.wake_finalizer. May precede finalizer_start. Only under --gc-stress does it wait for the finalizers. */
void finalizer_wake(void);

/* Lets the queued finalizers run, as finalizer_wake does under stress. In MODE_MANAGED, on another thread. */
MAY_GC void finalizer_give_way(Thread *self);
bool finalizer_is(const Thread *thread);

/* Native code for the finalizer thread to call, in MODE_NATIVE. It may free the job. */
typedef struct FinalizerJob {
    struct FinalizerJob *next;
    void (*run)(struct FinalizerJob *job);
} FinalizerJob;

/* Any thread, in either mode; never blocks. Jobs run in no particular order. */
void finalizer_post(FinalizerJob *job);

/* Returns once everything that is in the queue now has been finalized; at once on the finalizer thread itself.
 * False if the wait was interrupted. */
MAY_GC MUST_USE bool finalizer_wait(Thread *self);
