#include "gc/finalizable.h"

#include <string.h>

#include "gc/handle_table.h"
#include "gc/trace.h"

/* In Object.sync. It cancels one registration, and is cleared when it has. */
#define SYNC_SUPPRESSED 0x80000000u

_Static_assert((SYNC_SUPPRESSED & SYNC_COLLECTOR_BITS) != 0, "the bit must be ours");

Finalizable finalizable;

static bool has_finalizer(const Object *object)
{
    return (object_table(object)->flags & TABLE_HAS_FINALIZER) != 0;
}

static bool take_suppression(Object *object)
{
    return (object->sync & SYNC_SUPPRESSED) && (atomic_fetch_and(&object->sync, ~SYNC_SUPPRESSED) & SYNC_SUPPRESSED);
}

void finalizable_register(Object *object)
{
    mutex_lock(&heap.lock);
    VECTOR_PUSH(&heap.arena, &finalizable.young, object);
    mutex_unlock(&heap.lock);
}

void gc_suppress_finalizer(Object *object)
{
    if (has_finalizer(object))
        atomic_fetch_or(&object->sync, SYNC_SUPPRESSED);
}

void gc_reregister_finalizer(Object *object)
{
    if (has_finalizer(object) && !take_suppression(object))
        finalizable_register(object);
}

static Object *dequeue(ObjectQueue *queue)
{
    while (queue->head < queue->objects.count) {
        Object *object = queue->objects.items[queue->head++];
        if (!take_suppression(object))
            return object;
    }
    return NULL;
}

Object *gc_next_finalizable(void)
{
    mutex_lock(&heap.lock);
    Object *object = dequeue(&finalizable.queues[QUEUE_ORDINARY]);
    if (!object)
        object = dequeue(&finalizable.queues[QUEUE_CRITICAL]);
    mutex_unlock(&heap.lock);
    return object;
}

size_t finalizable_pending(void)
{
    size_t count = 0;
    for (const ObjectQueue *queue = finalizable.queues; queue < finalizable.queues + QUEUE_COUNT; queue++)
        count += queue->objects.count - queue->head;
    return count;
}

size_t gc_pending_finalizers(void)
{
    mutex_lock(&heap.lock);
    size_t count = finalizable_pending();
    mutex_unlock(&heap.lock);
    return count;
}

static void drop_taken_entries(ObjectQueue *queue)
{
    uint32_t waiting = queue->objects.count - queue->head;
    if (queue->head <= waiting)
        return;
    memmove(queue->objects.items, queue->objects.items + queue->head, waiting * sizeof(Object *));
    queue->objects.count = waiting;
    queue->old_until -= MIN(queue->old_until, queue->head);
    queue->head = 0;
}

void finalizable_trace_queues(bool is_full)
{
    for (ObjectQueue *queue = finalizable.queues; queue < finalizable.queues + QUEUE_COUNT; queue++) {
        drop_taken_entries(queue);
        queue->old_until = is_full ? queue->head : MAX(queue->head, queue->old_until);
        for (uint32_t index = queue->old_until; index < queue->objects.count; index++) {
            trace_root(&queue->objects.items[index]);
            if (index == queue->old_until && !(state_of(queue->objects.items[index]) & STATE_YOUNG))
                queue->old_until++;
        }
    }
}

static void enqueue(Object *object)
{
    bool is_critical = object_table(object)->traits & TRAIT_CRITICAL_FINALIZER;
    VECTOR_PUSH(&heap.arena, &finalizable.queues[is_critical ? QUEUE_CRITICAL : QUEUE_ORDINARY].objects, object);
}

/* A dead WeakReference is finalized on the spot, so that every finalizer of the same round finds it empty. */
static void finalize_weak_reference(Object *object)
{
    enum { TRACKS_RESURRECTION = 1, TAGS = 3 };
    uintptr_t *field = (uintptr_t *)(object + 1);
    if (*field > TAGS)
        handles_release((GcHandle)(*field & ~(uintptr_t)TAGS));
    *field &= TRACKS_RESURRECTION;
}

static void sort_out(ObjectList *list)
{
    uint32_t kept = 0;
    VECTOR_EACH(entry, list) {
        Object *object = trace_survivor(*entry);
        if (!object) {
            if (object_table(*entry)->traits & TRAIT_WEAK_REFERENCE)
                finalize_weak_reference(*entry);
            else if (!take_suppression(*entry))
                enqueue(*entry);
        } else if (list == &finalizable.old || (state_of(object) & STATE_YOUNG)) {
            list->items[kept++] = object;
        } else {
            VECTOR_PUSH(&heap.arena, &finalizable.old, object);
        }
    }
    list->count = kept;
}

bool finalizable_queue_dead(bool is_full)
{
    size_t before = finalizable_pending();
    if (is_full)
        sort_out(&finalizable.old);
    sort_out(&finalizable.young);
    if (finalizable_pending() == before)
        return false;
    /* Only now, so that objects which keep one another alive are all finalized in the same round. */
    finalizable_trace_queues(is_full);
    trace_drain();
    return true;
}
