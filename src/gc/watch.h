/* gc/watch.h: making a stale pointer show. A block that holds a watched object is emptied, but for its pinned objects,
 * by every full collection. Its gaps are not filled, and once it is empty it stays inaccessible for a long time.
 * Threads: any in MODE_MANAGED, but gc_is_sealed is also for signal handlers. Only gc_collect_watched is a safepoint.
 */
#pragma once

#include "abi/mutator.h"

/* The object that holds the byte at `address`, or null. */
Object *gc_object_at(const void *address);
/* Whether the byte at `address`, which is in `object`, belongs to a reference. */
bool gc_is_reference_slot(const Object *object, const void *address);

/* False, with no effect, if the object is of a kind that never moves. */
bool gc_watch(const Object *object);
/* A full collection, unless collections are postponed. */
MAY_GC void gc_collect_watched(Mutator *self);

/* Whether the address is in an emptied block, where an access faults. */
bool gc_is_sealed(const void *address);
/* Whether it is there, or in a gap between the objects of a watched block. */
bool gc_is_vacant(const void *address);
