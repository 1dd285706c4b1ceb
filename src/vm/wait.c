#include "vm/wait.h"

#include <stdlib.h>

#include "vm/thread.h"
#include "vm/wait_queue.h"

typedef enum WaitableKind { MANUAL_EVENT, AUTOMATIC_EVENT, SEMAPHORE, MUTEX } WaitableKind;

struct Waitable {
    WaitableKind kind;
    int32_t count; /* an event: whether it is set. A semaphore: its count. A mutex: how often its owner holds it. */
    int32_t maximum;
    bool is_closed;
    bool is_abandoned;
    uint32_t users; /* waits that name it */
    Thread *owner;
    Waitable *next_owned; /* the list starts at the owner's `wait_state` */
    WaitQueue queue;
};

typedef struct Waiter {
    Thread *thread;
    Waitable *const *objects;
    uint32_t count;
    unsigned flags;
    int32_t result; /* WAIT_TIMED_OUT until it is satisfied */
    WaitLink *links;
} Waiter;

/* One lock for all objects, since a wait for several must see them at one instant. Never held across a mode switch. */
static Mutex lock;

static Waitable *new_waitable(WaitableKind kind, int32_t count, int32_t maximum)
{
    Waitable *object = malloc(sizeof(Waitable));
    if (!object)
        fatal("out of memory for a wait handle");
    *object = (Waitable){.kind = kind, .count = count, .maximum = maximum};
    return object;
}

static void free_if_unused(Waitable *object)
{
    if (object->is_closed && object->users == 0 && !object->owner)
        free(object);
}

static bool is_available(const Waitable *object, const Thread *thread)
{
    return object->kind == MUTEX ? !object->owner || object->owner == thread : object->count > 0;
}

/* Returns whether the object was an abandoned mutex. */
static bool take(Waitable *object, Thread *thread)
{
    if (object->kind != MUTEX) {
        object->count -= object->kind != MANUAL_EVENT;
        return false;
    }
    if (object->count++ == 0) {
        object->owner = thread;
        object->next_owned = thread->wait_state;
        thread->wait_state = object;
    }
    bool was_abandoned = object->is_abandoned;
    object->is_abandoned = false;
    return was_abandoned;
}

static bool satisfy_any(Waiter *waiter)
{
    for (uint32_t index = 0; index < waiter->count; index++) {
        if (is_available(waiter->objects[index], waiter->thread)) {
            bool was_abandoned = take(waiter->objects[index], waiter->thread);
            waiter->result = (was_abandoned ? WAIT_ABANDONED : WAIT_SIGNALED) + (int32_t)index;
            return true;
        }
    }
    return false;
}

static bool satisfy_all(Waiter *waiter)
{
    for (uint32_t index = 0; index < waiter->count; index++) {
        if (!is_available(waiter->objects[index], waiter->thread))
            return false;
    }
    waiter->result = WAIT_SIGNALED;
    for (uint32_t index = 0; index < waiter->count; index++) {
        if (take(waiter->objects[index], waiter->thread))
            waiter->result = WAIT_ABANDONED;
    }
    return true;
}

static bool satisfy(Waiter *waiter)
{
    return waiter->flags & WAIT_ALL ? satisfy_all(waiter) : satisfy_any(waiter);
}

static void leave_queues(Waiter *waiter)
{
    for (uint32_t index = 0; index < waiter->count; index++)
        wait_queue_remove(&waiter->links[index]);
}

static void hand_to_waiters(Waitable *object)
{
    WaitLink *link = object->queue.first;
    while (link && is_available(object, NULL)) {
        Waiter *waiter = link->waiter;
        if (satisfy(waiter)) {
            leave_queues(waiter);
            thread_unpark(waiter->thread);
            link = object->queue.first; /* that waiter may have had the next link too */
        } else {
            link = link->next;
        }
    }
}

Waitable *wait_new_event(bool manual_reset, bool is_set)
{
    return new_waitable(manual_reset ? MANUAL_EVENT : AUTOMATIC_EVENT, is_set, 1);
}

Waitable *wait_new_semaphore(int32_t count, int32_t maximum)
{
    return new_waitable(SEMAPHORE, count, maximum);
}

Waitable *wait_new_mutex(Thread *owner)
{
    Waitable *mutex = new_waitable(MUTEX, 0, 0);
    if (owner)
        take(mutex, owner); /* others change a thread's list only while it waits */
    return mutex;
}

void wait_close(Waitable *object)
{
    mutex_lock(&lock);
    object->is_closed = true;
    free_if_unused(object);
    mutex_unlock(&lock);
}

static SignalStatus change_event(Waitable *event, bool is_set)
{
    if (event->kind != MANUAL_EVENT && event->kind != AUTOMATIC_EVENT)
        return SIGNAL_WRONG_KIND;
    mutex_lock(&lock);
    event->count = is_set;
    hand_to_waiters(event);
    mutex_unlock(&lock);
    return SIGNAL_DONE;
}

SignalStatus wait_set_event(Waitable *event)
{
    return change_event(event, true);
}

SignalStatus wait_reset_event(Waitable *event)
{
    return change_event(event, false);
}

SignalStatus wait_release_semaphore(Waitable *semaphore, int32_t count, int32_t *previous)
{
    if (semaphore->kind != SEMAPHORE)
        return SIGNAL_WRONG_KIND;
    mutex_lock(&lock);
    bool fits = count <= semaphore->maximum - semaphore->count;
    if (fits) {
        if (previous)
            *previous = semaphore->count;
        semaphore->count += count;
        hand_to_waiters(semaphore);
    }
    mutex_unlock(&lock);
    return fits ? SIGNAL_DONE : SIGNAL_TOO_MANY_POSTS;
}

static void disown(Waitable *mutex)
{
    Waitable **link = (Waitable **)&mutex->owner->wait_state;
    while (*link != mutex)
        link = &(*link)->next_owned;
    *link = mutex->next_owned;
    mutex->owner = NULL;
    mutex->count = 0;
    hand_to_waiters(mutex);
    free_if_unused(mutex);
}

SignalStatus wait_release_mutex(Thread *self, Waitable *mutex)
{
    if (mutex->kind != MUTEX)
        return SIGNAL_WRONG_KIND;
    mutex_lock(&lock);
    bool is_owner = mutex->owner == self;
    if (is_owner && --mutex->count == 0)
        disown(mutex);
    mutex_unlock(&lock);
    return is_owner ? SIGNAL_DONE : SIGNAL_NOT_OWNER;
}

SignalStatus wait_signal(Thread *self, Waitable *object)
{
    if (object->kind == MUTEX)
        return wait_release_mutex(self, object);
    return object->kind == SEMAPHORE ? wait_release_semaphore(object, 1, NULL) : wait_set_event(object);
}

void wait_abandon_mutexes(Thread *self)
{
    mutex_lock(&lock);
    while (self->wait_state) {
        Waitable *mutex = self->wait_state;
        mutex->is_abandoned = true;
        disown(mutex);
    }
    mutex_unlock(&lock);
}

static bool has_duplicate(Waitable *const *objects, uint32_t count)
{
    for (uint32_t later = 1; later < count; later++) {
        for (uint32_t earlier = 0; earlier < later; earlier++) {
            if (objects[earlier] == objects[later])
                return true;
        }
    }
    return false;
}

/* Called, and returns, with the lock held. */
static MAY_GC ParkResult block(Waiter *waiter, Deadline deadline)
{
    for (uint32_t index = 0; index < waiter->count; index++) {
        WaitQueue *queue = &waiter->objects[index]->queue;
        waiter->objects[index]->users++;
        waiter->links[index].waiter = waiter;
        wait_queue_insert(queue, &waiter->links[index], waiter->flags & WAIT_PRIORITIZED ? queue->first : NULL);
    }
    ParkResult parked = PARK_WOKEN;
    while (parked == PARK_WOKEN && waiter->result == WAIT_TIMED_OUT) {
        mutex_unlock(&lock);
        parked = thread_park(waiter->thread, deadline, !(waiter->flags & WAIT_UNINTERRUPTIBLE));
        mutex_lock(&lock);
    }
    leave_queues(waiter);
    for (uint32_t index = 0; index < waiter->count; index++) {
        waiter->objects[index]->users--;
        free_if_unused(waiter->objects[index]);
    }
    return parked;
}

int32_t wait_for(Thread *self, Waitable *const *objects, uint32_t count, unsigned flags, int32_t timeout, Error *err)
{
    ASSERT(count <= WAIT_MAX_OBJECTS);
    if ((flags & WAIT_ALL) && has_duplicate(objects, count)) {
        error_set_kind(err, ERR_DUPLICATE_WAIT_OBJECT);
        return WAIT_FAILED;
    }
    WaitLink links[WAIT_MAX_OBJECTS];
    Waiter waiter = {self, objects, count, flags, WAIT_TIMED_OUT, links};
    bool is_interrupted = !(flags & WAIT_UNINTERRUPTIBLE) && thread_take_interrupt(self);
    mutex_lock(&lock);
    if (!is_interrupted && !satisfy(&waiter) && timeout != 0)
        is_interrupted = block(&waiter, deadline_after(timeout)) == PARK_INTERRUPTED;
    mutex_unlock(&lock);
    if (is_interrupted && waiter.result == WAIT_TIMED_OUT) {
        thread_interrupted_error(err);
        return WAIT_FAILED;
    }
    if (is_interrupted) /* the objects are ours already, so the interrupt is for the next wait */
        thread_interrupt(self);
    return waiter.result;
}
