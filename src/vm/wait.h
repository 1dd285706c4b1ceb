/* vm/wait.h: events, semaphores and mutexes with Win32's behaviour, which CoreLib's WaitHandle classes wrap.
 * Guarantees: a wait for all takes its objects at one instant or takes none. A signal goes straight to a waiter, so it
 * cannot be lost to a reset that follows. An object lasts until it is closed and no thread waits for it or owns it.
 * Threads: any, in either mode, except that waiting needs MODE_MANAGED. Only waiting blocks. */
#pragma once

#include "base/error.h"

typedef struct Thread Thread;
typedef struct Waitable Waitable;

/* Results; the first two are added to the index of an object. */
enum { WAIT_SIGNALED = 0, WAIT_ABANDONED = 128, WAIT_TIMED_OUT = 258, WAIT_FAILED = -1 };

enum { WAIT_FOREVER = -1, WAIT_MAX_OBJECTS = 64 };

enum {
    WAIT_ALL = 1,
    WAIT_UNINTERRUPTIBLE = 2,
    WAIT_PRIORITIZED = 4, /* goes to the front of the queue */
};

/* Win32's codes for what signalling can come to. */
typedef enum SignalStatus {
    SIGNAL_DONE = 0,
    SIGNAL_WRONG_KIND = 6,
    SIGNAL_NOT_OWNER = 288,
    SIGNAL_TOO_MANY_POSTS = 298,
} SignalStatus;

Waitable *wait_new_event(bool manual_reset, bool is_set);
Waitable *wait_new_semaphore(int32_t count, int32_t maximum);
/* `owner` is null or the calling thread. */
Waitable *wait_new_mutex(Thread *owner);
void wait_close(Waitable *object);

SignalStatus wait_set_event(Waitable *event);
SignalStatus wait_reset_event(Waitable *event);
/* `previous` may be null. */
SignalStatus wait_release_semaphore(Waitable *semaphore, int32_t count, int32_t *previous);
SignalStatus wait_release_mutex(Thread *self, Waitable *mutex);
/* Sets an event, or releases a semaphore or a mutex once. */
SignalStatus wait_signal(Thread *self, Waitable *object);

/* A thread calls this as it ends, before its joiners wake. */
void wait_abandon_mutexes(Thread *self);

/* Waits in MODE_NATIVE, for `timeout` milliseconds at most. WAIT_FAILED comes with ERR_THREAD_INTERRUPTED, or with
 * ERR_DUPLICATE_WAIT_OBJECT if a wait for all names an object twice. */
MAY_GC int32_t wait_for(Thread *self, Waitable *const *objects, uint32_t count, unsigned flags, int32_t timeout,
                        Error *err);
