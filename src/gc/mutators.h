/* gc/mutators.h: what the collector keeps for each attached thread. Private to src/gc; needs the heap's lock. */
#pragma once

#include "gc/gc.h"
#include "gc/heap.h"

/* Never freed, so that a thread may remember where its own was. */
typedef struct Attachment {
    struct Attachment *next;
    _Atomic(Mutator *) mutator; /* null while the record is spare */
    uint8_t *buffer;            /* the start of the allocation buffer, which is one whole block; or null */
    uint64_t bytes_allocated;   /* outside that buffer */
} Attachment;

typedef struct Mutators {
    _Atomic(Attachment *) first;
    size_t count;
    uint64_t bytes_allocated; /* outside the buffers, by all threads there have been */
} Mutators;

extern Mutators mutators;

/* Needs no lock. */
Attachment *mutators_find(const Mutator *mutator);

void mutators_count_allocation(Attachment *attachment, size_t size);
void mutators_retire_buffer(Attachment *attachment);
void mutators_retire_all_buffers(void);
/* The bytes of objects in all buffers. Other threads may be adding to them. */
size_t mutators_buffered_bytes(void);
