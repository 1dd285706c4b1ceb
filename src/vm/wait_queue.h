/* vm/wait_queue.h: a list of waiting threads, whose links live on their stacks. A zeroed queue is empty.
 * Threads: the owner of a queue supplies its lock. */
#pragma once

#include "base/common.h"

typedef struct WaitLink {
    struct WaitLink *next;
    struct WaitLink *previous;
    struct WaitQueue *queue; /* null when it is in none */
    void *waiter;
} WaitLink;

typedef struct WaitQueue {
    _Atomic(WaitLink *) first; /* may be tested for null without the lock */
    WaitLink *last;
} WaitQueue;

/* A null `next` appends. */
static inline void wait_queue_insert(WaitQueue *queue, WaitLink *link, WaitLink *next)
{
    link->queue = queue;
    link->next = next;
    link->previous = next ? next->previous : queue->last;
    *(next ? &next->previous : &queue->last) = link;
    if (link->previous)
        link->previous->next = link;
    else
        queue->first = link;
}

/* Does nothing if the link is in no queue. */
static inline void wait_queue_remove(WaitLink *link)
{
    WaitQueue *queue = link->queue;
    if (!queue)
        return;
    *(link->next ? &link->next->previous : &queue->last) = link->previous;
    if (link->previous)
        link->previous->next = link->next;
    else
        queue->first = link->next;
    link->queue = NULL;
}
