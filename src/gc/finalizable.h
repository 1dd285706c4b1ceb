/* gc/finalizable.h: the lists behind finalization.h. Private to src/gc; needs the heap's lock. */
#pragma once

#include "gc/finalization.h"
#include "gc/heap.h"

typedef VECTOR(Object *) ObjectList;

/* First in, first out. */
typedef struct ObjectQueue {
    ObjectList objects;
    uint32_t head;      /* the entries before this one have been taken */
    uint32_t old_until; /* the entries before this one are old, so a backlog costs nursery collections nothing */
} ObjectQueue;

enum { QUEUE_ORDINARY, QUEUE_CRITICAL, QUEUE_COUNT };

typedef struct Finalizable {
    ObjectList young; /* registered, and not known to be old */
    ObjectList old;
    ObjectQueue queues[QUEUE_COUNT];
} Finalizable;

extern Finalizable finalizable;

/* Takes the lock itself. */
void finalizable_register(Object *object);
size_t finalizable_pending(void);

void finalizable_trace_queues(bool is_full);
/* Moves the unreached objects to the queues and brings them back to life. Returns whether there were any. */
bool finalizable_queue_dead(bool is_full);
