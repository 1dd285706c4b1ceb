#include "vm/finalizer.h"

#include "abi/runtime_events.h"
#include "base/options.h"
#include "gc/finalization.h"
#include "types/known.h"
#include "vm/call.h"
#include "vm/unloading.h"

#include "vm/finalizer_known.def"

/* Lives on the stack of a thread in finalizer_wait. */
typedef struct Waiter {
    struct Waiter *next;
    Thread *thread;
} Waiter;

/* The thread works in rounds, each of which empties the queue. The lock is never held across a mode switch. */
static struct {
    Mutex lock;
    Condition work;
    Condition progress;
    uint64_t requested;
    uint64_t completed; /* a round that began after this request has ended */
    uint64_t abandoned; /* under stress: the last request that was not waited for to its end */
    Waiter *waiters;
    _Atomic(Thread *) thread;
    _Atomic(FinalizerJob *) jobs;
} finalizer;

static uint64_t await_request(void)
{
    mutex_lock(&finalizer.lock);
    while (finalizer.completed == finalizer.requested)
        condition_wait(&finalizer.work, &finalizer.lock);
    uint64_t request = finalizer.requested;
    mutex_unlock(&finalizer.lock);
    return request;
}

static void run_jobs(void)
{
    FinalizerJob *job = atomic_exchange(&finalizer.jobs, NULL);
    while (job) {
        FinalizerJob *next = job->next;
        job->run(job);
        job = next;
    }
}

static void run_finalizers(void)
{
    uintptr_t count;
    RUNTIME_EVENT(finalizers_started);
    vm_call_top(known_method(&METHOD_RUN_FINALIZERS), NULL, &count);
    RUNTIME_EVENT(finalizers_ended, (uint32_t)count);
}

static void run(Thread *self, MAYBE_UNUSED void *argument)
{
    finalizer.thread = self;
    for (;;) {
        uint64_t request = await_request();
        run_jobs();
        thread_enter_managed(self);
        if (gc_pending_finalizers() > 0)
            run_finalizers();
        unloading_free_ended(self);
        thread_enter_native(self);
        mutex_lock(&finalizer.lock);
        finalizer.completed = request;
        condition_broadcast(&finalizer.progress);
        for (const Waiter *waiter = finalizer.waiters; waiter; waiter = waiter->next)
            thread_unpark(waiter->thread);
        mutex_unlock(&finalizer.lock);
    }
}

bool finalizer_start(Error *err)
{
    return thread_spawn(".NET Finalizer", run, NULL, err);
}

static uint64_t request_round(void)
{
    mutex_lock(&finalizer.lock);
    uint64_t request = ++finalizer.requested;
    mutex_unlock(&finalizer.lock);
    condition_signal(&finalizer.work);
    return request;
}

/* Lets the finalizers run while this thread stands still, so that a run repeats. They may need something that this
 * thread holds, so it goes on if they block or take long, and does not wait again until they have caught up. */
static void stand_by(Thread *self, uint64_t request)
{
    enum { PATIENCE_MILLISECONDS = 2000 };
    Deadline deadline = deadline_after(PATIENCE_MILLISECONDS);
    thread_enter_native(self);
    mutex_lock(&finalizer.lock);
    while (finalizer.completed < request && finalizer.completed >= finalizer.abandoned) {
        condition_wait_until(&finalizer.progress, &finalizer.lock, deadline_after(1));
        Thread *thread = finalizer.thread;
        if (deadline_passed(deadline) || (thread && (thread->state & THREAD_WAITING)))
            finalizer.abandoned = request;
    }
    mutex_unlock(&finalizer.lock);
    thread_enter_managed(self);
}

void finalizer_wake(void)
{
    uint64_t request = request_round();
    if (options.gc_stress && thread_self() != finalizer.thread)
        stand_by(thread_self(), request);
}

void finalizer_give_way(Thread *self)
{
    stand_by(self, request_round());
}

bool finalizer_is(const Thread *thread)
{
    return thread == finalizer.thread;
}

void finalizer_post(FinalizerJob *job)
{
    do
        job->next = finalizer.jobs;
    while (!atomic_compare_exchange_weak(&finalizer.jobs, &job->next, job));
    request_round();
}

static void remove_waiter(const Waiter *waiter)
{
    Waiter **link = &finalizer.waiters;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
}

bool finalizer_wait(Thread *self)
{
    if (self == finalizer.thread)
        return true;
    uint64_t request = request_round();
    thread_enter_native(self);
    mutex_lock(&finalizer.lock);
    Waiter waiter = {finalizer.waiters, self};
    finalizer.waiters = &waiter;
    ParkResult result = PARK_WOKEN;
    while (result == PARK_WOKEN && finalizer.completed < request) {
        mutex_unlock(&finalizer.lock);
        result = thread_park(self, NO_DEADLINE, true);
        mutex_lock(&finalizer.lock);
    }
    remove_waiter(&waiter);
    mutex_unlock(&finalizer.lock);
    thread_enter_managed(self);
    return result == PARK_WOKEN;
}
