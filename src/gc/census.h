/* gc/census.h: the roots of the heap, for a heap dump.
 * Threads: the collecting thread, after a full collection and before the world restarts. */
#pragma once

#include "abi/object.h"

typedef enum RootKind { ROOT_STACK, ROOT_FINALIZER, ROOT_HANDLE, ROOT_PINNING_HANDLE, ROOT_STATIC } RootKind;

/* No object is null. Neither function may call the collector. */
typedef struct Census {
    void (*root)(struct Census *census, RootKind kind, const Object *object);
    void (*dependent)(struct Census *census, const Object *primary, const Object *dependent);
} Census;

void gc_take_census(Census *census);
