/* abi/lifetime.h: how long a collectible loader lives, in terms that the collector understands.
 * A lifetime has a key, an object that never moves. A full collection reaches the key like any object, and also from
 * a pin, from an instance of a type in the lifetime's memory, from a byref into that memory, and from a lifetime that
 * keeps this one. Once the key is dead the lifetime has ended, for good.
 * Invariants:
 *  - A lifetime's memory lies in SPACE_COLLECTIBLE, so one comparison tells whether a pointer can ever dangle.
 *  - Whoever passes a lifetime, other than to lifetime_pin or lifetime_has_ended, has something that keeps it.
 * Threads: any, in either mode. The lock is the innermost of all, and is held throughout a full collection's tracing.
 */
#pragma once

#include "abi/object.h"
#include "os/sync.h"

enum { LIFETIME_GRANULE = 512 };

/* One of: another lifetime that must last as long, or memory elsewhere that is freed when this one has ended. */
typedef struct LifetimeLink {
    struct LifetimeLink *next;
    struct Lifetime *kept;
    Bytes memory;
} LifetimeLink;

typedef struct Lifetime {
    Object *key; /* null once it has ended */
    struct Lifetime *next;
    _Atomic(LifetimeLink *) links;
    uint32_t pins;
    bool is_traced; /* belongs to the collector */
} Lifetime;

typedef struct Granule {
    _Atomic LowPointer owner; /* 0 if it is free */
    uint32_t era;             /* in which the owner got it */
} Granule;

typedef struct Lifetimes {
    Bytes space; /* empty until the first memory is acquired */
    Granule *granules;
    Mutex lock;
    _Atomic(Lifetime *) living;
    Lifetime *ended;      /* and not yet taken */
    _Atomic size_t grown; /* bytes of native memory that were acquired since the last full collection */
    _Atomic uint32_t era; /* counts the times that ended lifetimes were taken */
} Lifetimes;

extern Lifetimes lifetimes;

/* The granule that holds the address, or null if it is not in SPACE_COLLECTIBLE. */
static inline const Granule *lifetime_granule(const void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)lifetimes.space.data;
    return offset < __atomic_load_n(&lifetimes.space.size, __ATOMIC_ACQUIRE)
               ? &lifetimes.granules[offset / LIFETIME_GRANULE]
               : NULL;
}

/* The owner of the memory at an address; null for what is never freed. */
static inline Lifetime *lifetime_at(const void *address)
{
    const Granule *granule = lifetime_granule(address);
    return granule ? low_pointer_target(atomic_load_explicit(&granule->owner, memory_order_acquire)) : NULL;
}

static inline bool lifetime_has_ended(const Lifetime *lifetime)
{
    return !__atomic_load_n(&lifetime->key, __ATOMIC_RELAXED);
}

/* Zeroed memory. With no owner, the memory is to hold its owner, at its start. Running out of it is fatal. */
void *lifetime_acquire(Lifetime *owner, size_t size);
void lifetime_release(void *memory, size_t size);

/* Starts it with one pin. In MODE_MANAGED. */
void lifetime_begin(Lifetime *lifetime, Object *key);

/* False if it has ended. */
MUST_USE bool lifetime_pin(Lifetime *lifetime);
void lifetime_unpin(Lifetime *lifetime);

/* The link must last as long as the lifetime. */
void lifetime_add_link(Lifetime *lifetime, LifetimeLink *link);
/* Whether a link says so. */
bool lifetime_keeps(const Lifetime *lifetime, const Lifetime *other);

/* Those that have ended since the last call, joined by `next`. The caller releases their memory. */
Lifetime *lifetime_take_ended(void);
