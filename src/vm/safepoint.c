#include "vm/safepoint.h"

#include <errno.h>
#include <limits.h>

#include "base/options.h"
#include "vm/faults.h"
#include "vm/gc_stress.h"
#include "vm/thread_abort.h"

enum { SPINS_BEFORE_SLEEP = 200, RECHECK_NANOSECONDS = 100000 };

static Mutex world_lock;
static Thread *threads;
static _Atomic uint32_t world_is_stopped;

static uintptr_t resting_poll_limit(const Thread *thread)
{
    return options.gc_stress >= GC_STRESS_SITES || thread->is_aborting ? POLL_LIMIT_STRESS : thread->stack_limit;
}

void thread_wait_for_world(Thread *self)
{
    Mutator *mutator = &self->mutator;
    if (options.gc_stress >= GC_STRESS_SITES)
        gc_stress_poll(self, __builtin_return_address(0));
    while (atomic_load(&mutator->poll_limit) == POLL_LIMIT_STOP) {
        atomic_store(&mutator->mode, MODE_NATIVE);
        futex_wake(&mutator->mode, 1);
        while (atomic_load(&world_is_stopped))
            futex_wait(&world_is_stopped, true, NO_DEADLINE);
        atomic_store(&mutator->mode, MODE_MANAGED);
    }
}

uintptr_t helper_poll(MAYBE_UNUSED uintptr_t unused, MAYBE_UNUSED uintptr_t also_unused, Error *err)
{
    Thread *self = thread_self();
    /* The stub's frame lies between here and the code that polled, so this is the stricter test. */
    if ((uintptr_t)__builtin_frame_address(0) <= self->stack_limit)
        faults_report_stack_overflow(self);
    thread_wait_for_world(self);
    return thread_abort_is_due_at_poll(self) && error_set_kind(err, ERR_THREAD_ABORT);
}

/* A thread that stops at a poll wakes us. One that starts a native call does not, hence the timeout. */
static void wait_until_stopped(Thread *thread)
{
    for (int spin = 0; thread_mode(thread) == MODE_MANAGED; spin++) {
        if (spin < SPINS_BEFORE_SLEEP)
            spin_pause();
        else
            futex_wait(&thread->mutator.mode, MODE_MANAGED, deadline_after(0) + RECHECK_NANOSECONDS);
    }
}

void safepoint_stop_world(Thread *self)
{
    int saved_errno = errno;
    if (!mutex_try_lock(&world_lock)) {
        thread_enter_native(self);
        mutex_lock(&world_lock);
        atomic_store(&self->mutator.mode, MODE_MANAGED); /* with no poll, which under stress would collect */
    }
    atomic_store(&world_is_stopped, true);
    THREAD_EACH(thread) {
        if (thread != self)
            atomic_store(&thread->mutator.poll_limit, POLL_LIMIT_STOP);
    }
    os_fence_all_threads();
    THREAD_EACH(thread) {
        if (thread != self)
            wait_until_stopped(thread);
    }
    errno = saved_errno;
}

void safepoint_resume_world(MAYBE_UNUSED Thread *self)
{
    THREAD_EACH(thread)
        atomic_store(&thread->mutator.poll_limit, resting_poll_limit(thread));
    atomic_store(&world_is_stopped, false);
    mutex_unlock(&world_lock);
    futex_wake(&world_is_stopped, INT_MAX);
}

Thread *safepoint_first_thread(void)
{
    return threads;
}

void safepoint_add_thread(Thread *thread)
{
    mutex_lock(&world_lock);
    thread->previous = NULL;
    thread->next = threads;
    if (threads)
        threads->previous = thread;
    threads = thread;
    mutex_unlock(&world_lock);
}

void safepoint_remove_thread(Thread *thread)
{
    mutex_lock(&world_lock);
    if (thread->next)
        thread->next->previous = thread->previous;
    if (thread->previous)
        thread->previous->next = thread->next;
    else
        threads = thread->next;
    mutex_unlock(&world_lock);
}

void safepoint_set_stack_limit(Thread *self, uintptr_t limit)
{
    mutex_lock(&world_lock);
    self->stack_limit = limit;
    atomic_store(&self->mutator.poll_limit, resting_poll_limit(self));
    mutex_unlock(&world_lock);
}
