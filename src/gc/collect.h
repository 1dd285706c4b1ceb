/* gc/collect.h: the collections that allocation calls for. Private to src/gc; called without the heap's lock. */
#pragma once

#include "gc/gc.h"

/* Collects what the policy chooses, unless another thread has collected since gc_collection_count(0) was `seen`. */
MAY_GC void collect_as_due(Mutator *self, uint64_t seen);
/* A full collection, for an allocation that has met the limit. */
MAY_GC void collect_for_room(Mutator *self, GcCollection collection);
/* Under --gc-stress, before each allocation: collects if the mode calls for that at `place`. */
MAY_GC void collect_before_allocation(Mutator *self, const void *place);
