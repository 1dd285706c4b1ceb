/* gc/copying.h: moving one object to a survivor block or the old space. For trace.c, whose loop it is part of.
 * Guarantees: however many tracers reach an object at once, one copies it, and all get that copy. */
#pragma once

#include "gc/slots.h"
#include "gc/tracer.h"

/* The header of a copied object is its new address plus this. A type id is even. Alone, it says that another tracer is
 * making the copy. */
enum { FORWARDED = 1 };

typedef uintptr_t __attribute__((may_alias)) HeaderWord;

/* The bytes of survivor blocks that this collection may still take. */
extern _Atomic ptrdiff_t copying_survivor_room;

/* Null if the object has to be promoted. */
uint8_t *copying_refill_survivors(Tracer *tracer, size_t size);
void copying_close_survivor_block(Tracer *tracer);

HOT uint8_t *allocate_survivor(Tracer *tracer, size_t size)
{
    uint8_t *copy = region_take(&tracer->survivors, size);
    if (UNLIKELY(!copy) && atomic_load_explicit(&copying_survivor_room, memory_order_relaxed) > 0)
        copy = copying_refill_survivors(tracer, size);
    return copy;
}

/* Most objects are a few words long, and all are at least 16 bytes. */
HOT void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size <= 64) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else if (size <= 128) {
        memcpy(to, from, 64);
        memcpy(to + size - 64, from + size - 64, 64);
    } else {
        memcpy(to, from, size);
    }
}

/* The start bit comes last, since another tracer may be going through the block's cards. */
HOT Object *make_copy(Tracer *tracer, const Object *object, HeaderWord header, unsigned state)
{
    size_t size = instance_size(low_pointer_target((LowPointer)header), ((const Array *)object)->length);
    uint8_t *survivor = state & STATE_YOUNG ? allocate_survivor(tracer, size) : NULL;
    uint8_t *copy = survivor ? survivor : old_cursor_take(tracer->promotion, size);
    if (UNLIKELY(!copy)) /* the reservation is far larger than the limit, so the system has refused */
        fatal("out of memory while collecting garbage");
    copy_bytes(copy, (const uint8_t *)object, size);
    *(HeaderWord *)copy = header;
    atomic_thread_fence(memory_order_release);
    if (!survivor && LIKELY(size < LARGE_OBJECT_SIZE)) {
        bit_set(heap.starts, copy);
        tracer->counts.bytes_promoted += size;
    }
    if (!(state & (STATE_YOUNG | STATE_CANDIDATE)))
        tracer->counts.survivor_bytes_kept += size;
    tracer->counts.objects_copied++;
    tracer->counts.bytes_copied += size;
    return (Object *)copy;
}

/* Returns the header: either the original, and then the caller has to copy the object, or the address of a copy. */
HOT HeaderWord claim(Object *object, bool has_team)
{
    HeaderWord *word = (HeaderWord *)object;
    if (!has_team)
        return *word;
    for (;; spin_pause()) {
        HeaderWord header = __atomic_load_n(word, __ATOMIC_ACQUIRE);
        if (header & FORWARDED ? header != FORWARDED : __sync_bool_compare_and_swap(word, header, FORWARDED))
            return header;
    }
}

/* Returns whether the copy is new, and so has to be scanned. */
HOT bool evacuate(Tracer *tracer, Object **object, unsigned state, bool has_team)
{
    Object *original = *object;
    HeaderWord header = claim(original, has_team);
    if (header & FORWARDED) {
        *object = (Object *)(header - FORWARDED);
        return false;
    }
    *object = make_copy(tracer, original, header, state);
    __atomic_store_n((HeaderWord *)original, (uintptr_t)*object + FORWARDED, __ATOMIC_RELEASE);
    return true;
}
