/* gc/finalization.h: the queue of unreachable objects whose finalizers have yet to run.
 * Guarantees: the queue keeps its objects alive, and yields no object with TRAIT_CRITICAL_FINALIZER while an ordinary
 * one is waiting.
 * Threads: any in MODE_MANAGED. Nothing here is a safepoint. */
#pragma once

#include "abi/object.h"

/* Takes the next object off the queue, or returns null. Suppressed objects are passed over. */
Object *gc_next_finalizable(void);
size_t gc_pending_finalizers(void);

/* GC.SuppressFinalize and GC.ReRegisterForFinalize. Both ignore an object whose type has no finalizer. */
void gc_suppress_finalizer(Object *object);
void gc_reregister_finalizer(Object *object);
