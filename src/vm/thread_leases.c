#include "vm/thread_leases.h"

#include "base/vector.h"
#include "gc/gc.h"
#include "types/loader.h"

#include <string.h>

enum { BLOCK_ALIGNMENT = 16 };

typedef struct Lease {
    struct Lease *next;
    Thread *thread; /* null if the block waits for another thread */
    GcRoots *roots;
    uint8_t *block;
} Lease;

/* The leases of one type. */
typedef struct Lender {
    uint32_t index;
    Lease *leases;
} Lender;

/* Guards all that follows, and the leases. */
static Mutex lock;
static Map lenders; /* by index */
static VECTOR(uint32_t) spare_indices;

static Arena *storage(void)
{
    static Arena arena;
    if (!arena.next)
        arena = arena_open();
    return &arena;
}

uint32_t thread_leases_reuse_index(void)
{
    mutex_lock(&lock);
    uint32_t index = spare_indices.count ? VECTOR_POP(&spare_indices) : 0;
    mutex_unlock(&lock);
    return index;
}

static void end_lease(Lease *lease, uint32_t index)
{
    gc_remove_roots(lease->roots);
    lease->thread->mutator.thread_statics[index] = NULL;
    lease->thread = NULL;
}

static void remove_lender(void *data)
{
    Lender *lender = data;
    mutex_lock(&lock);
    for (Lease *lease = lender->leases; lease; lease = lease->next) {
        if (lease->thread)
            end_lease(lease, lender->index);
    }
    map_remove(&lenders, lender->index, lender);
    VECTOR_PUSH(storage(), &spare_indices, lender->index);
    mutex_unlock(&lock);
}

void thread_leases_add_index(Type *type, uint32_t index)
{
    Lender *lender = LOADER_NEW(type->loader, Lender);
    lender->index = index;
    mutex_lock(&lock);
    map_put(storage(), &lenders, index, lender);
    mutex_unlock(&lock);
    loader_on_free(type->loader, remove_lender, lender);
}

static Lease *find_lease(const Lender *lender, const Thread *thread)
{
    Lease *lease = lender->leases;
    while (lease && lease->thread != thread)
        lease = lease->next;
    return lease;
}

static Lease *add_lease(Lender *lender, const Type *type)
{
    Lease *lease = LOADER_NEW(type->loader, Lease);
    void *memory = loader_allocate_process(type->loader, type->thread_statics->size + BLOCK_ALIGNMENT);
    lease->block = (uint8_t *)align_up((uintptr_t)memory, BLOCK_ALIGNMENT);
    lease->next = lender->leases;
    lender->leases = lease;
    return lease;
}

uint8_t *thread_leases_lend(Thread *self, Type *type, uint32_t index)
{
    mutex_lock(&lock);
    Lender *lender = map_get(&lenders, index);
    Lease *lease = find_lease(lender, NULL);
    if (!lease)
        lease = add_lease(lender, type);
    memset(lease->block, 0, type->thread_statics->size);
    lease->thread = self;
    lease->roots = gc_add_roots(lease->block, type->thread_statics->references);
    self->mutator.thread_statics[index] = lease->block;
    mutex_unlock(&lock);
    return lease->block;
}

void thread_leases_end(Thread *thread)
{
    mutex_lock(&lock);
    uint32_t cursor = 0;
    for (const Lender *lender; (lender = map_next(&lenders, &cursor));) {
        Lease *lease = thread->mutator.thread_statics[lender->index] ? find_lease(lender, thread) : NULL;
        if (lease)
            end_lease(lease, lender->index);
    }
    mutex_unlock(&lock);
}
