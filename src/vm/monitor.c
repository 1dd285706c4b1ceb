#include "vm/monitor.h"

#include "abi/runtime_events.h"
#include "os/limits.h"
#include "vm/context_wait.h"
#include "vm/monitor_table.h"
#include "vm/roots.h"

enum { SPIN_ROUNDS = 8 }; /* each twice as long as the last */

typedef struct Sleeper {
    WaitLink link;
    Thread *thread;
    bool is_pulsed;
    Waitable *event; /* what a pulse sets, if the thread waits through its context */
} Sleeper;

static _Atomic uint64_t contention_count;

static bool try_own(Monitor *monitor, int32_t id)
{
    int32_t owner = monitor->owner;
    if (owner == id) {
        monitor->reentries++;
        return true;
    }
    return owner == 0 && atomic_compare_exchange_strong(&monitor->owner, &owner, id);
}

bool monitor_try_enter(Thread *self, Object *object)
{
    uint32_t id = (uint32_t)self->mutator.managed_id;
    uint32_t sync = object->sync;
    while ((sync & SYNC_TAG_MASK) == SYNC_THIN) {
        uint32_t owner = sync & THIN_OWNER_MASK;
        if (owner != 0 && owner != id)
            return false;
        uint32_t step = owner ? THIN_REENTRY : id;
        if (id > THIN_OWNER_MASK || (sync & SYNC_VALUE_MASK) + step > SYNC_VALUE_MASK)
            break;
        if (atomic_compare_exchange_weak(&object->sync, &sync, sync + step))
            return true;
    }
    return try_own(monitor_inflate(object), (int32_t)id);
}

static void wake_one(Monitor *monitor)
{
    mutex_lock(&monitor->lock);
    WaitLink *link = monitor->entering.first;
    if (link) {
        wait_queue_remove(link);
        thread_unpark(((Sleeper *)link->waiter)->thread);
    }
    mutex_unlock(&monitor->lock);
}

/* A sleeper joins the queue and then tries the lock, and this does the reverse, so one of them sees the other. */
static void disown(Monitor *monitor)
{
    monitor->owner = 0;
    if (monitor->entering.first)
        wake_one(monitor);
}

bool monitor_try_exit(Thread *self, Object *object)
{
    int32_t id = self->mutator.managed_id;
    uint32_t sync = object->sync;
    while ((sync & SYNC_TAG_MASK) == SYNC_THIN) {
        if ((sync & THIN_OWNER_MASK) != (uint32_t)id)
            return false;
        uint32_t step = (sync & SYNC_VALUE_MASK) >= THIN_REENTRY ? THIN_REENTRY : (uint32_t)id;
        if (atomic_compare_exchange_weak(&object->sync, &sync, sync - step))
            return true;
    }
    Monitor *monitor = monitor_of(sync);
    if (!monitor || monitor->owner != id)
        return false;
    if (monitor->reentries > 0)
        monitor->reentries--;
    else
        disown(monitor);
    return true;
}

bool monitor_is_entered(Thread *self, Object *object)
{
    uint32_t sync = object->sync;
    const Monitor *monitor = monitor_of(sync);
    if (monitor)
        return monitor->owner == self->mutator.managed_id;
    return (sync & (SYNC_TAG_MASK | THIN_OWNER_MASK)) == (uint32_t)self->mutator.managed_id;
}

static bool not_owner_error(Error *err)
{
    return error_set(err, ERR_SYNCHRONIZATION_LOCK,
                     "Object synchronization method was called from an unsynchronized block of code.");
}

bool monitor_exit(Thread *self, Object *object, Error *err)
{
    return monitor_try_exit(self, object) || not_owner_error(err);
}

static void join_queue(Monitor *monitor, WaitQueue *queue, Sleeper *sleeper)
{
    sleeper->link.waiter = sleeper;
    mutex_lock(&monitor->lock);
    wait_queue_insert(queue, &sleeper->link, NULL);
    mutex_unlock(&monitor->lock);
}

static void leave_queue(Monitor *monitor, Sleeper *sleeper)
{
    mutex_lock(&monitor->lock);
    wait_queue_remove(&sleeper->link);
    mutex_unlock(&monitor->lock);
}

/* Until the sleeper is taken off its queue, or gives up and leaves it. */
static MAY_GC ParkResult sleep_in_queue(Monitor *monitor, Sleeper *sleeper, Deadline deadline, bool interruptible)
{
    for (;;) {
        ParkResult result = thread_park(sleeper->thread, deadline, interruptible);
        mutex_lock(&monitor->lock);
        if (result != PARK_WOKEN)
            wait_queue_remove(&sleeper->link);
        bool has_left = !sleeper->link.queue;
        mutex_unlock(&monitor->lock);
        if (has_left)
            return result;
    }
}

/* PARK_WOKEN means that the lock is ours. The caller keeps the object alive. */
static MAY_GC ParkResult acquire(Thread *self, Monitor *monitor, Deadline deadline, bool interruptible)
{
    int32_t id = self->mutator.managed_id;
    Sleeper sleeper = {.thread = self};
    while (!try_own(monitor, id)) {
        join_queue(monitor, &monitor->entering, &sleeper);
        if (try_own(monitor, id)) {
            leave_queue(monitor, &sleeper);
            break;
        }
        ParkResult result = sleep_in_queue(monitor, &sleeper, deadline, interruptible);
        if (result != PARK_WOKEN) {
            wake_one(monitor); /* in case the last owner chose this thread as it was giving up */
            return result;
        }
    }
    return PARK_WOKEN;
}

static bool spin_for(Thread *self, Object *object)
{
    unsigned rounds = limits_processor_count() > 1 ? SPIN_ROUNDS : 0;
    for (unsigned round = 0; round < rounds; round++) {
        for (unsigned turn = 0; turn < 1u << round; turn++)
            spin_pause();
        if (monitor_try_enter(self, object))
            return true;
    }
    return false;
}

bool monitor_enter(Thread *self, Object *object, int32_t timeout, Error *err)
{
    if (monitor_try_enter(self, object))
        return true;
    if (timeout == 0)
        return false;
    if (spin_for(self, object))
        return true;
    atomic_fetch_add_explicit(&contention_count, 1, memory_order_relaxed);
    GcScope scope = gc_scope_open(self);
    gc_root(self, object);
    Monitor *monitor = monitor_inflate(object);
    RUNTIME_EVENT(contention_started, monitor, object);
    ParkResult result = acquire(self, monitor, deadline_after(timeout), true);
    RUNTIME_EVENT(contention_ended);
    gc_scope_close(self, scope);
    return result == PARK_INTERRUPTED ? thread_interrupted_error(err) : result == PARK_WOKEN;
}

static MAY_GC ParkResult sleep_until_pulsed(Monitor *monitor, Sleeper *sleeper, int32_t timeout, Error *err)
{
    if (!sleeper->event)
        return sleep_in_queue(monitor, sleeper, deadline_after(timeout), true);
    context_wait(sleeper->thread, sleeper->event, timeout, err);
    mutex_lock(&monitor->lock);
    wait_queue_remove(&sleeper->link);
    mutex_unlock(&monitor->lock);
    wait_close(sleeper->event);
    return PARK_WOKEN;
}

bool monitor_wait(Thread *self, Object *object, int32_t timeout, Error *err)
{
    if (!monitor_is_entered(self, object))
        return not_owner_error(err);
    Monitor *monitor = monitor_inflate(object);
    GcScope scope = gc_scope_open(self);
    gc_root(self, object);
    Sleeper sleeper = {.thread = self, .event = context_wait_event(self)};
    join_queue(monitor, &monitor->waiting, &sleeper);
    uint32_t reentries = monitor->reentries;
    monitor->reentries = 0;
    disown(monitor);
    ParkResult result = sleep_until_pulsed(monitor, &sleeper, timeout, err);
    acquire(self, monitor, NO_DEADLINE, false);
    monitor->reentries = reentries;
    gc_scope_close(self, scope);
    if (result != PARK_INTERRUPTED)
        return sleeper.is_pulsed;
    if (!sleeper.is_pulsed)
        return thread_interrupted_error(err);
    thread_interrupt(self); /* the pulse must not be lost, so the interrupt is for the next wait */
    return true;
}

/* A pulsed thread could not run before the lock is free, so it only changes queues. */
bool monitor_pulse(Thread *self, Object *object, bool all, Error *err)
{
    if (!monitor_is_entered(self, object))
        return not_owner_error(err);
    Monitor *monitor = monitor_of(object->sync);
    if (!monitor || !monitor->waiting.first)
        return true;
    mutex_lock(&monitor->lock);
    for (WaitLink *link = monitor->waiting.first; link; link = all ? monitor->waiting.first : NULL) {
        Sleeper *sleeper = link->waiter;
        sleeper->is_pulsed = true;
        wait_queue_remove(link);
        if (sleeper->event)
            wait_set_event(sleeper->event);
        else
            wait_queue_insert(&monitor->entering, link, NULL);
    }
    mutex_unlock(&monitor->lock);
    return true;
}

uint64_t monitor_contention_count(void)
{
    return contention_count;
}
