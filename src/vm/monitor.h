/* vm/monitor.h: the lock, the condition and the identity hash that every object has.
 * Object.sync holds a thin lock, a hash, or the number of an inflated monitor. Contention, waiting, or needing both a
 * lock and a hash inflates it, until the object dies.
 * Guarantees: locks are recursive and not fair; pulses wake waiters in order; a hash is never 0 and never changes.
 * Threads: `self` is the calling thread, in MODE_MANAGED. Objects are not null. The MAY_GC functions root theirs.
 * Timeouts are in milliseconds, and -1 is for ever. */
#pragma once

#include "base/error.h"

#include "abi/object.h"

typedef struct Thread Thread;

/* Never blocks. False if another thread holds the lock. */
bool monitor_try_enter(Thread *self, Object *object);
/* False on a timeout, which leaves `err` alone, or with ERR_THREAD_INTERRUPTED. */
MAY_GC bool monitor_enter(Thread *self, Object *object, int32_t timeout, Error *err);
/* False if the caller does not hold the lock. */
bool monitor_try_exit(Thread *self, Object *object);
bool monitor_is_entered(Thread *self, Object *object);

/* These fail with ERR_SYNCHRONIZATION_LOCK unless the caller holds the lock. */
bool monitor_exit(Thread *self, Object *object, Error *err);
bool monitor_pulse(Thread *self, Object *object, bool all, Error *err);
/* True if pulsed; false as for monitor_enter. The lock is held again in either case. */
MAY_GC bool monitor_wait(Thread *self, Object *object, int32_t timeout, Error *err);

/* Assigns a hash if there is none. */
int32_t monitor_hash(Object *object);
/* 0 if there is none. */
int32_t monitor_existing_hash(Object *object);

/* How often a thread has had to sleep for a lock. */
uint64_t monitor_contention_count(void);
