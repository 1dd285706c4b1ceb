#include "abi/lifetime.h"

#include "base/extents.h"
#include "base/poison.h"
#include "os/memory.h"

#include <string.h>

#define LEAST_DISCARDED (4 * MEMORY_PAGE_SIZE)

Lifetimes lifetimes;

/* Not the lifetimes' lock, so that a thread in MODE_NATIVE can go on loading during a collection. */
static Mutex memory_lock;
static Extents extents;

static void open_space(void)
{
    Bytes space = space_range(SPACE_COLLECTIBLE);
    extents.capacity = (uint32_t)(space.size / LIFETIME_GRANULE);
    extents.used = memory_map(align_up(extents.capacity / 8, MEMORY_PAGE_SIZE));
    lifetimes.granules = memory_map(align_up(extents.capacity * sizeof(Granule), MEMORY_PAGE_SIZE));
    if (!extents.used || !lifetimes.granules || !memory_protect((void *)space.data, space.size, MEMORY_READ_WRITE))
        fatal("out of memory: cannot open the space for collectible types and methods");
    lifetimes.space.data = space.data;
    __atomic_store_n(&lifetimes.space.size, space.size, __ATOMIC_RELEASE);
}

static uint32_t granules_for(size_t size)
{
    return (uint32_t)MIN(align_up(size, LIFETIME_GRANULE) / LIFETIME_GRANULE, (size_t)UINT32_MAX);
}

static void assign(uint32_t first, uint32_t count, const Lifetime *owner)
{
    for (Granule *granule = lifetimes.granules + first; granule < lifetimes.granules + first + count; granule++) {
        granule->era = lifetimes.era;
        atomic_store_explicit(&granule->owner, low_pointer(owner), memory_order_release);
    }
}

void *lifetime_acquire(Lifetime *owner, size_t size)
{
    uint32_t count = granules_for(size);
    mutex_lock(&memory_lock);
    if (!extents.used)
        open_space();
    uint32_t first = extents_take(&extents, count);
    mutex_unlock(&memory_lock);
    if (first == NO_EXTENT)
        fatal("out of memory: the %zu MiB for collectible types and methods are full", lifetimes.space.size >> 20);
    void *memory = (void *)(lifetimes.space.data + (size_t)first * LIFETIME_GRANULE);
    UNPOISON(memory, (size_t)count * LIFETIME_GRANULE);
    assign(first, count, owner ? owner : memory);
    lifetimes.grown += size;
    return memory;
}

/* Whole pages go back to the system, if there are enough to pay for the call. */
static void zero(uint8_t *start, size_t size)
{
    if (size < LEAST_DISCARDED) {
        memset(start, 0, size);
        return;
    }
    size_t head = align_up((uintptr_t)start, MEMORY_PAGE_SIZE) - (uintptr_t)start;
    size_t tail = ((uintptr_t)start + size) % MEMORY_PAGE_SIZE;
    memset(start, 0, head);
    memory_discard(start + head, size - head - tail);
    memset(start + size - tail, 0, tail);
}

void lifetime_release(void *memory, size_t size)
{
    uint32_t first = (uint32_t)(lifetime_granule(memory) - lifetimes.granules);
    uint32_t count = granules_for(size);
    assign(first, count, NULL);
    zero(memory, (size_t)count * LIFETIME_GRANULE);
    POISON(memory, (size_t)count * LIFETIME_GRANULE);
    mutex_lock(&memory_lock);
    extents_give_back(&extents, first, count);
    mutex_unlock(&memory_lock);
}

void lifetime_begin(Lifetime *lifetime, Object *key)
{
    mutex_lock(&lifetimes.lock);
    lifetime->key = key;
    lifetime->pins = 1;
    lifetime->next = lifetimes.living;
    lifetimes.living = lifetime;
    mutex_unlock(&lifetimes.lock);
}

bool lifetime_pin(Lifetime *lifetime)
{
    mutex_lock(&lifetimes.lock);
    bool is_alive = !lifetime_has_ended(lifetime);
    lifetime->pins += is_alive;
    mutex_unlock(&lifetimes.lock);
    return is_alive;
}

void lifetime_unpin(Lifetime *lifetime)
{
    mutex_lock(&lifetimes.lock);
    ASSERT(lifetime->pins > 0);
    lifetime->pins--;
    mutex_unlock(&lifetimes.lock);
}

void lifetime_add_link(Lifetime *lifetime, LifetimeLink *link)
{
    mutex_lock(&lifetimes.lock);
    link->next = lifetime->links;
    lifetime->links = link;
    mutex_unlock(&lifetimes.lock);
    lifetimes.grown += link->memory.size;
}

bool lifetime_keeps(const Lifetime *lifetime, const Lifetime *other)
{
    const LifetimeLink *link = lifetime->links;
    while (link && link->kept != other)
        link = link->next;
    return link;
}

Lifetime *lifetime_take_ended(void)
{
    mutex_lock(&lifetimes.lock);
    Lifetime *ended = lifetimes.ended;
    lifetimes.ended = NULL;
    lifetimes.era += ended != NULL;
    mutex_unlock(&lifetimes.lock);
    return ended;
}
