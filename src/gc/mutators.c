#include "gc/mutators.h"

#include "gc/statistics.h"

Mutators mutators;

static Attachment *search(const Mutator *mutator)
{
    Attachment *attachment = mutators.first;
    while (attachment && attachment->mutator != mutator)
        attachment = attachment->next;
    return attachment;
}

Attachment *mutators_find(const Mutator *mutator)
{
    static _Thread_local Attachment *last_found;
    if (!last_found || last_found->mutator != mutator)
        last_found = search(mutator);
    ASSERT(last_found);
    return last_found;
}

void gc_attach(Mutator *mutator)
{
    mutator->card_table = gc_card_table;
    mutator->allocation_next = NULL;
    mutator->allocation_end = NULL;
    mutex_lock(&heap.lock);
    Attachment *attachment = search(NULL);
    if (!attachment) {
        attachment = ARENA_NEW(&heap.arena, Attachment);
        attachment->next = mutators.first;
        mutators.first = attachment;
    }
    attachment->bytes_allocated = 0;
    attachment->mutator = mutator;
    mutators.count++;
    mutex_unlock(&heap.lock);
}

void gc_detach(Mutator *mutator)
{
    mutex_lock(&heap.lock);
    Attachment *attachment = mutators_find(mutator);
    mutators_retire_buffer(attachment);
    attachment->mutator = NULL;
    mutators.count--;
    mutex_unlock(&heap.lock);
}

static size_t buffered_bytes(const Attachment *attachment)
{
    if (!attachment->buffer)
        return 0;
    Mutator *mutator = attachment->mutator;
    return (size_t)(__atomic_load_n(&mutator->allocation_next, __ATOMIC_RELAXED) - attachment->buffer);
}

void mutators_count_allocation(Attachment *attachment, size_t size)
{
    attachment->bytes_allocated += size;
    mutators.bytes_allocated += size;
}

void mutators_retire_buffer(Attachment *attachment)
{
    if (!attachment->buffer)
        return;
    size_t used = buffered_bytes(attachment);
    heap.blocks[block_of(attachment->buffer)].top = (uint32_t)used;
    heap.small_bytes[AGE_NEW] += used;
    mutators_count_allocation(attachment, used);
    attachment->buffer = NULL;
    Mutator *mutator = attachment->mutator;
    mutator->allocation_next = NULL;
    mutator->allocation_end = NULL;
}

void mutators_retire_all_buffers(void)
{
    for (Attachment *attachment = mutators.first; attachment; attachment = attachment->next)
        mutators_retire_buffer(attachment);
}

size_t mutators_buffered_bytes(void)
{
    size_t total = 0;
    for (const Attachment *attachment = mutators.first; attachment; attachment = attachment->next)
        total += buffered_bytes(attachment);
    return total;
}

uint64_t gc_bytes_allocated_by(Mutator *self)
{
    const Attachment *attachment = mutators_find(self);
    return attachment->bytes_allocated + buffered_bytes(attachment);
}
