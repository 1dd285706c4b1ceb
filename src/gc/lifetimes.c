#include "gc/lifetimes.h"

#include "gc/roots.h"
#include "gc/trace.h"

static bool has_byref_into(Bytes memory)
{
    VECTOR_EACH(root, &roots.threads) {
        if ((uintptr_t)*root->slot - (uintptr_t)memory.data < memory.size)
            return true;
    }
    return false;
}

static bool is_rooted(const Lifetime *lifetime)
{
    for (const LifetimeLink *link = lifetime->links; link; link = link->next) {
        if (link->memory.size && has_byref_into(link->memory))
            return true;
    }
    return lifetime->pins > 0;
}

bool lifetimes_begin(void)
{
    if (!lifetimes.living)
        return false;
    mutex_lock(&lifetimes.lock);
    for (Lifetime *lifetime = lifetimes.living; lifetime; lifetime = lifetime->next) {
        lifetime->is_traced = false;
        if (is_rooted(lifetime))
            trace_root(&lifetime->key);
    }
    VECTOR_EACH(root, &roots.threads) {
        Lifetime *lifetime = lifetime_at(*root->slot);
        if (lifetime)
            trace_root(&lifetime->key);
    }
    for (GcRoots *block = roots.blocks; block; block = block->next)
        block->is_waiting = block->owner;
    return true;
}

static bool trace_links(Lifetime *lifetime)
{
    bool has_reached_more = false;
    lifetime->is_traced = true;
    for (const LifetimeLink *link = lifetime->links; link; link = link->next) {
        if (link->kept && !trace_survivor(link->kept->key)) {
            trace_root(&link->kept->key);
            has_reached_more = true;
        }
    }
    return has_reached_more;
}

bool lifetimes_trace_reached(void)
{
    bool has_reached_more = false;
    for (Lifetime *lifetime = lifetimes.living; lifetime; lifetime = lifetime->next) {
        if (!lifetime->is_traced && trace_survivor(lifetime->key))
            has_reached_more |= trace_links(lifetime);
    }
    for (GcRoots *block = roots.blocks; block; block = block->next) {
        if (block->is_waiting && block->owner->is_traced) {
            block->is_waiting = false;
            trace_roots(block->block, block->map, trace_root);
            has_reached_more = true;
        }
    }
    trace_drain();
    return has_reached_more;
}

void lifetimes_postpone(void)
{
    for (GcRoots *block = roots.blocks; block; block = block->next)
        block->is_waiting = false;
    mutex_unlock(&lifetimes.lock);
}

/* The references in such a block are stale now, though it stays listed until its loader is freed. */
static void silence_unreached_blocks(void)
{
    static const SlotMap no_slots;
    for (GcRoots *block = roots.blocks; block; block = block->next) {
        if (block->is_waiting)
            *block = (GcRoots){.next = block->next, .link = block->link, .map = &no_slots};
    }
}

bool lifetimes_end(void)
{
    const Lifetime *ended_before = lifetimes.ended;
    Lifetime *living = NULL;
    Lifetime *next = NULL;
    for (Lifetime *lifetime = lifetimes.living; lifetime; lifetime = next) {
        next = lifetime->next;
        Lifetime **list = lifetime->is_traced ? &living : &lifetimes.ended;
        if (!lifetime->is_traced)
            __atomic_store_n(&lifetime->key, NULL, __ATOMIC_RELAXED);
        lifetime->next = *list;
        *list = lifetime;
    }
    lifetimes.living = living;
    lifetimes.grown = 0;
    silence_unreached_blocks();
    bool has_ended_any = lifetimes.ended != ended_before;
    mutex_unlock(&lifetimes.lock);
    return has_ended_any;
}
