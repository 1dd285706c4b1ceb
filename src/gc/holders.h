/* gc/holders.h: the references that are held outside both objects and threads, for explaining why something is alive.
 * Threads: with the world stopped, outside any collection. */
#pragma once

#include "abi/object.h"

typedef enum HolderKind { HOLDER_STATIC, HOLDER_HANDLE, HOLDER_IMMORTAL, HOLDER_DEPENDENT } HolderKind;

typedef struct HolderVisitor {
    /* `*slot` is not null. It is a root if `owner` is null, and otherwise counts for as long as `owner` is alive.
     * The function must not call the collector. */
    void (*visit)(struct HolderVisitor *visitor, HolderKind kind, Object *const *slot, const Object *owner);
} HolderVisitor;

void gc_visit_holders(HolderVisitor *visitor);
