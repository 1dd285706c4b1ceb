/* os/sync.h: locks and condition variables for the runtime's own data.
 * Guarantees: both are valid when zeroed and need no destruction; neither changes errno or the thread's mode.
 * A mutex is not recursive. */
#pragma once

#include "base/common.h"
#include "base/target.h"

#include TARGET_FILE(os, processor.h)

typedef struct Mutex {
    _Atomic uint32_t state;
} Mutex;

typedef struct Condition {
    _Atomic uint32_t sequence;
} Condition;

/* A time on the monotonic clock, in nanoseconds. */
typedef int64_t Deadline;

#define NO_DEADLINE INT64_MAX

/* A negative count means NO_DEADLINE, as it does for .NET's timeouts. */
Deadline deadline_after(int64_t milliseconds);
bool deadline_passed(Deadline deadline);

void mutex_lock(Mutex *mutex);
MUST_USE bool mutex_try_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);

/* Waits may end for no reason, so test the predicate in a loop. The second returns false once the deadline passes. */
void condition_wait(Condition *condition, Mutex *mutex);
bool condition_wait_until(Condition *condition, Mutex *mutex, Deadline deadline);
void condition_signal(Condition *condition);
void condition_broadcast(Condition *condition);

/* Sleeps while `*word` is `expected`, until woken; may end for no reason. Returns false once the deadline passes. */
bool futex_wait(_Atomic uint32_t *word, uint32_t expected, Deadline deadline);
void futex_wake(_Atomic uint32_t *word, int count);
