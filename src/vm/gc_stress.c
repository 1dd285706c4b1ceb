#include "vm/gc_stress.h"

#include "base/options.h"
#include "gc/gc.h"
#include "vm/finalizer.h"

enum { TABLE_BITS = 20, TABLE_SIZE = 1 << TABLE_BITS, LONGEST_SEARCH = 256 };

typedef struct Site {
    _Atomic uint64_t key; /* 0 while the entry is free */
    _Atomic uint64_t hits;
} Site;

/* No page of it is touched unless the mode is on. */
static Site sites[TABLE_SIZE];

static uint64_t mix(uint64_t key, const void *address)
{
    key = (key ^ (uintptr_t)address) * 0x9E3779B97F4A7C15u;
    return key ^ key >> 29;
}

static uint64_t site_key(const Anchor *anchor, const void *place)
{
    uint64_t key = mix(mix(0, place), anchor->pc);
    return mix(key, anchor->frame ? frame_return_address(anchor->frame) : NULL) | 1;
}

/* Null if the table is full. */
static Site *find_site(uint64_t key)
{
    for (size_t step = 0; step < LONGEST_SEARCH; step++) {
        Site *site = &sites[((key >> (64 - TABLE_BITS)) + step) % TABLE_SIZE];
        uint64_t found = atomic_load_explicit(&site->key, memory_order_relaxed);
        if (found == key || (!found && (atomic_compare_exchange_strong(&site->key, &found, key) || found == key)))
            return site;
    }
    return NULL;
}

bool gc_stress_is_due(Thread *self, const void *place)
{
    /* A finalizer that registers itself again, as ArrayPool's does, would keep itself due by its own collections. */
    if (options.gc_stress != GC_STRESS_SITES && !finalizer_is(self))
        return true;
    Site *site = find_site(site_key(&self->mutator.anchor, place));
    if (!site) /* with no count, the safe mistake is to collect */
        return true;
    /* A hit that a race loses only delays the next collection. */
    uint64_t earlier = atomic_load_explicit(&site->hits, memory_order_relaxed);
    atomic_store_explicit(&site->hits, earlier + 1, memory_order_relaxed);
    return (earlier & (earlier + 1)) == 0;
}

void gc_stress_poll(Thread *self, const void *place)
{
    if (gc_stress_is_due(self, place))
        gc_collect_for_stress(&self->mutator);
}
