/* gc/barrier.h: how C stores references. A destination may be anywhere, in the heap or not.
 * Guarantees: no other thread sees half of a reference. Nothing here is a safepoint. Storing null needs no barrier.
 * Threads: any in MODE_MANAGED. */
#pragma once

#include "base/error.h"

#include "abi/mutator.h"

/* What every Mutator has a copy of. Constant after gc_start. */
extern CardTable gc_card_table;

/* Follows a store that was made in some other way, such as an atomic exchange. */
static inline void gc_mark_card(const void *slot)
{
    uintptr_t card = ((uintptr_t)slot - gc_card_table.heap_base) >> CARD_SHIFT;
    if (card < gc_card_table.count)
        gc_card_table.cards[card] = CARD_DIRTY;
}

static inline void gc_store(Object **slot, Object *value)
{
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    gc_mark_card(slot);
}

void gc_mark_cards(const void *start, size_t size);

/* memmove for data that may contain references. Those must be aligned to 8 on both sides. */
void gc_move(void *destination, const void *source, size_t size);
/* memset to zero for the same kind of data. */
void gc_clear(void *destination, size_t size);
