#include "vm/thread_roster.h"

#include "base/vector.h"

#include <errno.h>

static Mutex lock;
static Arena arena;
static VECTOR(Thread *) threads;

void roster_add(Thread *self)
{
    mutex_lock(&lock);
    if (!threads.capacity)
        arena = arena_open();
    self->roster_index = threads.count;
    VECTOR_PUSH(&arena, &threads, self);
    mutex_unlock(&lock);
}

void roster_remove(Thread *self)
{
    mutex_lock(&lock);
    Thread *last = VECTOR_POP(&threads);
    threads.items[self->roster_index] = last;
    last->roster_index = self->roster_index;
    /* The sampler frees what it no longer finds, and a last signal may still be on its way. */
    self->sample_box = NULL;
    self->mutator.sampling = SAMPLING_OFF;
    mutex_unlock(&lock);
}

void roster_visit(void (*visit)(Thread *thread, void *context), void *context)
{
    mutex_lock(&lock);
    VECTOR_EACH(thread, &threads)
        visit(*thread, context);
    mutex_unlock(&lock);
}

void thread_outwait_sample(Thread *self)
{
    if (atomic_load_explicit(&self->mutator.sampling, memory_order_relaxed) == SAMPLING_OFF)
        return;
    atomic_thread_fence(memory_order_seq_cst);
    int saved_errno = errno;
    while (self->mutator.sampling == SAMPLING_DECIDING)
        os_thread_yield();
    /* A pending signal is delivered as any system call returns. */
    if (self->mutator.sampling == SAMPLING_SIGNALLED)
        os_thread_yield();
    errno = saved_errno;
}
