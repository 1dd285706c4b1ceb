/* How threads sleep, and wake one another. */
#include "vm/context_wait.h"
#include "vm/thread.h"
#include "vm/thread_abort.h"

/* Thread.wake_reasons. */
enum { WAKE_UNPARKED = 1, WAKE_INTERRUPTED = 2 };

/* Lives on the stack of the thread that waits. */
typedef struct Joiner {
    struct Joiner *next;
    Thread *thread;
    Waitable *event; /* set instead, if there is one */
} Joiner;

static Mutex joiners_lock;

static bool take_reason(Thread *self, uint32_t reason)
{
    return (atomic_load(&self->wake_reasons) & reason) && (atomic_fetch_and(&self->wake_reasons, ~reason) & reason);
}

static void give_reason(Thread *thread, uint32_t reason)
{
    if (!(atomic_fetch_or(&thread->wake_reasons, reason) & reason))
        futex_wake(&thread->wake_reasons, 1);
}

static ParkResult sleep_for_reason(Thread *self, Deadline deadline, bool interruptible)
{
    for (;;) {
        uint32_t reasons = atomic_load(&self->wake_reasons);
        if (interruptible && (thread_abort_is_due(self) || take_reason(self, WAKE_INTERRUPTED)))
            return PARK_INTERRUPTED;
        if (take_reason(self, WAKE_UNPARKED))
            return PARK_WOKEN;
        if (deadline_passed(deadline) || !futex_wait(&self->wake_reasons, reasons, deadline))
            return PARK_TIMED_OUT;
    }
}

ParkResult thread_park(Thread *self, Deadline deadline, bool interruptible)
{
    ThreadMode mode = thread_switch_mode(self, MODE_NATIVE);
    if (interruptible)
        atomic_fetch_or(&self->state, THREAD_WAITING);
    ParkResult result = sleep_for_reason(self, deadline, interruptible);
    if (interruptible)
        atomic_fetch_and(&self->state, ~(uint32_t)THREAD_WAITING);
    thread_switch_mode(self, mode);
    return result;
}

void thread_unpark(Thread *thread)
{
    give_reason(thread, WAKE_UNPARKED);
}

void thread_interrupt(Thread *thread)
{
    give_reason(thread, WAKE_INTERRUPTED);
}

bool thread_take_interrupt(Thread *self)
{
    return take_reason(self, WAKE_INTERRUPTED);
}

bool thread_interrupted_error(Error *err)
{
    return error_set_kind(err, thread_abort_is_due(thread_self()) ? ERR_THREAD_ABORT : ERR_THREAD_INTERRUPTED);
}

static bool has_stopped(const Thread *thread)
{
    return atomic_load(&thread->state) & THREAD_STOPPED;
}

static void add_joiner(Thread *thread, Joiner *joiner)
{
    mutex_lock(&joiners_lock);
    joiner->next = thread->joiners;
    thread->joiners = joiner;
    mutex_unlock(&joiners_lock);
}

static void remove_joiner(Thread *thread, const Joiner *joiner)
{
    mutex_lock(&joiners_lock);
    Joiner **link = &thread->joiners;
    while (*link != joiner)
        link = &(*link)->next;
    *link = joiner->next;
    mutex_unlock(&joiners_lock);
}

ParkResult thread_join(Thread *self, Thread *thread, Deadline deadline)
{
    Joiner joiner = {.thread = self};
    add_joiner(thread, &joiner);
    ParkResult result = PARK_WOKEN;
    while (result == PARK_WOKEN && !has_stopped(thread))
        result = thread_park(self, deadline, true);
    remove_joiner(thread, &joiner);
    return result;
}

bool context_wait_for_thread(Thread *self, Thread *thread, Waitable *event, int32_t timeout, Error *err)
{
    Joiner joiner = {.event = event};
    add_joiner(thread, &joiner);
    bool has_ended = has_stopped(thread) || context_wait(self, event, timeout, err);
    remove_joiner(thread, &joiner);
    return has_ended;
}

void thread_wake_joiners(Thread *self)
{
    mutex_lock(&joiners_lock);
    for (const Joiner *joiner = self->joiners; joiner; joiner = joiner->next) {
        if (joiner->event)
            wait_set_event(joiner->event);
        else
            thread_unpark(joiner->thread);
    }
    mutex_unlock(&joiners_lock);
}
