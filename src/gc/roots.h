/* gc/roots.h: the roots in threads, in static blocks and among the immortal objects. Private to src/gc. */
#pragma once

#include "abi/lifetime.h"
#include "gc/gc.h"
#include "gc/heap.h"

typedef struct ThreadRoot {
    void **slot;
    SlotKind kind;
    Object *object; /* what it points at or into, if that is condemned or in the snapshot */
    size_t offset;
} ThreadRoot;

struct GcRoots {
    GcRoots *next;
    GcRoots **link; /* what points at this one */
    uint8_t *block;
    const SlotMap *map;
    const Lifetime *owner; /* or null */
    bool is_waiting;       /* in a full collection: its owner has not been reached so far */
};

typedef struct Roots {
    VECTOR(ThreadRoot) threads; /* meaningful only while the world is stopped */
    GcRoots *blocks;
    VECTOR(Object *) immortals;
} Roots;

extern Roots roots;

/* Needs the world stopped, and comes before the heap's lock, so that the runtime may take locks of its own. */
void roots_gather(const GcCallbacks *callbacks);

/* These need the lock. The first also resolves byrefs, which must be done before anything moves. */
void roots_pin(void);
void roots_trace(void);
/* They are old, so a nursery collection need not call this: their cards speak for them. */
void roots_trace_immortals(void);
