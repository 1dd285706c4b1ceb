#include "os/sync.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { UNLOCKED, LOCKED, LOCKED_WITH_SLEEPERS };
enum { SPINS_BEFORE_SLEEP = 64, NANOSECONDS_PER_MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

static Deadline now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (Deadline)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

Deadline deadline_after(int64_t milliseconds)
{
    return milliseconds < 0 ? NO_DEADLINE : now() + milliseconds * NANOSECONDS_PER_MILLISECOND;
}

bool deadline_passed(Deadline deadline)
{
    return deadline != NO_DEADLINE && now() >= deadline;
}

bool futex_wait(_Atomic uint32_t *word, uint32_t expected, Deadline deadline)
{
    int saved_errno = errno;
    struct timespec time = {deadline / NANOSECONDS_PER_SECOND, deadline % NANOSECONDS_PER_SECOND};
    const struct timespec *limit = deadline == NO_DEADLINE ? NULL : &time;
    /* Only the bit-set form takes an absolute time. */
    long status = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, limit, NULL, FUTEX_BITSET_MATCH_ANY);
    bool timed_out = status != 0 && errno == ETIMEDOUT;
    errno = saved_errno;
    return !timed_out;
}

void futex_wake(_Atomic uint32_t *word, int count)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
    errno = saved_errno;
}

bool mutex_try_lock(Mutex *mutex)
{
    uint32_t expected = UNLOCKED;
    return atomic_compare_exchange_strong(&mutex->state, &expected, LOCKED);
}

void mutex_lock(Mutex *mutex)
{
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        if (atomic_load_explicit(&mutex->state, memory_order_relaxed) == UNLOCKED && mutex_try_lock(mutex))
            return;
        spin_pause();
    }
    /* A thread that has slept cannot tell whether others still do, so it assumes that they do. */
    while (atomic_exchange(&mutex->state, LOCKED_WITH_SLEEPERS) != UNLOCKED)
        futex_wait(&mutex->state, LOCKED_WITH_SLEEPERS, NO_DEADLINE);
}

void mutex_unlock(Mutex *mutex)
{
    if (atomic_exchange(&mutex->state, UNLOCKED) == LOCKED_WITH_SLEEPERS)
        futex_wake(&mutex->state, 1);
}

bool condition_wait_until(Condition *condition, Mutex *mutex, Deadline deadline)
{
    uint32_t sequence = atomic_load(&condition->sequence);
    mutex_unlock(mutex);
    bool in_time = futex_wait(&condition->sequence, sequence, deadline);
    mutex_lock(mutex);
    return in_time;
}

void condition_wait(Condition *condition, Mutex *mutex)
{
    condition_wait_until(condition, mutex, NO_DEADLINE);
}

void condition_signal(Condition *condition)
{
    atomic_fetch_add(&condition->sequence, 1);
    futex_wake(&condition->sequence, 1);
}

void condition_broadcast(Condition *condition)
{
    atomic_fetch_add(&condition->sequence, 1);
    futex_wake(&condition->sequence, INT_MAX);
}
