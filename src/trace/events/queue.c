#include "trace/events/queue.h"

#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_SIZE = 96 * 1024 };

_Static_assert(sizeof(Batch) + sizeof(Record) + MOST_STACK_ADDRESSES * sizeof(void *) + MOST_PAYLOAD_BYTES <=
                   BATCH_SIZE,
               "any record fits in a batch");

void queue_open(EventQueue *queue, size_t most_bytes)
{
    mutex_lock(&queue->lock);
    queue->is_open = true;
    queue->is_signalled = false;
    queue->most_batches = MAX(most_bytes / BATCH_SIZE, 1);
    queue->sequence = 0;
    queue->last_time = clock_nanoseconds();
    mutex_unlock(&queue->lock);
}

uint32_t queue_seal(EventQueue *queue)
{
    mutex_lock(&queue->lock);
    queue->is_open = false;
    mutex_unlock(&queue->lock);
    return queue_sequence(queue);
}

void queue_close(EventQueue *queue)
{
    queue_seal(queue);
    for (Batch *batch; (batch = queue_take(queue));)
        free(batch);
}

static Batch *find_room(EventQueue *queue, size_t size, bool is_vital)
{
    if (queue->last && queue->last->used + size <= BATCH_SIZE)
        return queue->last;
    Batch *batch = is_vital || queue->batch_count < queue->most_batches ? malloc(BATCH_SIZE) : NULL;
    if (!batch)
        return NULL;
    *batch = (Batch){.used = sizeof *batch};
    if (queue->last || queue->reader_wants_any)
        condition_signal(&queue->changed);
    *(queue->last ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    queue->batch_count++;
    return batch;
}

static Bytes copy_to(void *place, Bytes bytes)
{
    return (Bytes){bytes.size ? memcpy(place, bytes.data, bytes.size) : place, bytes.size};
}

static void append(EventQueue *queue, const Occurrence *occurrence, bool is_vital)
{
    queue->sequence++;
    size_t size = align_up(sizeof(Record) + occurrence->stack.size + occurrence->payload.size, 8);
    Batch *batch = occurrence->payload.size <= MOST_PAYLOAD_BYTES ? find_room(queue, size, is_vital) : NULL;
    if (!batch)
        return;
    Record *record = (Record *)((uint8_t *)batch + batch->used);
    uint8_t *data = (uint8_t *)(record + 1);
    queue->last_time = occurrence->time ? MAX(occurrence->time, queue->last_time) : clock_nanoseconds();
    *record = (Record){.sequence = queue->sequence, .occurrence = *occurrence};
    record->occurrence.time = queue->last_time;
    record->occurrence.stack = copy_to(data, occurrence->stack);
    record->occurrence.payload = copy_to(data + occurrence->stack.size, occurrence->payload);
    *(batch->last ? &batch->last->next : &batch->first) = record;
    batch->last = record;
    batch->used += size;
}

static void add(EventQueue *queue, const Occurrence *occurrence, bool is_vital)
{
    mutex_lock(&queue->lock);
    if (queue->is_open)
        append(queue, occurrence, is_vital);
    mutex_unlock(&queue->lock);
}

void queue_add(EventQueue *queue, const Occurrence *occurrence)
{
    add(queue, occurrence, false);
}

void queue_add_vital(EventQueue *queue, const Occurrence *occurrence)
{
    add(queue, occurrence, true);
}

Batch *queue_take(EventQueue *queue)
{
    mutex_lock(&queue->lock);
    Batch *batch = queue->first;
    if (batch) {
        queue->first = batch->next;
        queue->last = batch->next ? queue->last : NULL;
        queue->batch_count--;
    }
    mutex_unlock(&queue->lock);
    return batch;
}

uint32_t queue_sequence(EventQueue *queue)
{
    mutex_lock(&queue->lock);
    uint32_t sequence = queue->sequence;
    mutex_unlock(&queue->lock);
    return sequence;
}

bool queue_wait(EventQueue *queue, bool wants_any, Deadline deadline)
{
    mutex_lock(&queue->lock);
    queue->reader_wants_any = wants_any;
    bool is_in_time = true;
    while (is_in_time && !queue->is_signalled && queue->batch_count < (wants_any ? 1 : 2))
        is_in_time = condition_wait_until(&queue->changed, &queue->lock, deadline);
    queue->is_signalled = false;
    mutex_unlock(&queue->lock);
    return is_in_time;
}

void queue_signal(EventQueue *queue)
{
    mutex_lock(&queue->lock);
    queue->is_signalled = true;
    condition_signal(&queue->changed);
    mutex_unlock(&queue->lock);
}
