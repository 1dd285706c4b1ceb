/* vm/roots.h: how C keeps managed pointers across a collection.
 * A handle is the address of a slot that the collector updates, so CoreLib's ObjectHandleOnStack is one too.
 * Handles made here last until their scope closes. Scopes nest, and a function closes what it opens.
 * Threads: everything here is for the calling thread, in MODE_MANAGED, and nothing collects. */
#pragma once

#include "vm/thread.h"

typedef Object **Handle;

typedef struct Root {
    void *pointer;
    SlotKind kind;
} Root;

enum { ROOT_LIMIT = 1 << 18 };

typedef struct GcScope {
    uint32_t root_count;
} GcScope;

static inline GcScope gc_scope_open(const Thread *self)
{
    return (GcScope){self->root_count};
}

static inline void gc_scope_close(Thread *self, GcScope scope)
{
    self->root_count = scope.root_count;
}

static inline void **gc_root_slot(Thread *self, const void *pointer, SlotKind kind)
{
    ASSERT(self->root_count < ROOT_LIMIT);
    Root *root = &self->roots[self->root_count++];
    *root = (Root){(void *)pointer, kind};
    return &root->pointer;
}

/* `object` is an Object, Array or String, or null. */
static inline Handle gc_root(Thread *self, const void *object)
{
    return (Handle)gc_root_slot(self, object, SLOT_REFERENCE);
}

/* `address` may point anywhere, in the heap or not. */
static inline uint8_t **gc_root_byref(Thread *self, const void *address)
{
    return (uint8_t **)gc_root_slot(self, address, SLOT_BYREF);
}

/* Keeps the object where it is, so that raw pointers to it stay good. */
static inline void gc_root_pinned(Thread *self, const void *object)
{
    gc_root_slot(self, object, SLOT_PINNED_REFERENCE);
}

static inline Object *handle_get(Handle handle)
{
    return *handle;
}

/* CoreLib's GCFrameRegistration: slots in a caller's stack memory, which are roots while registered. */
typedef struct FrameRegistration {
    struct FrameRegistration *outer;
    uintptr_t unused;
    void **slots;
    uint32_t count;
    int32_t slots_are_byrefs;
} FrameRegistration;

void roots_register(Thread *self, FrameRegistration *registration);
/* Does nothing if it is not registered. */
void roots_unregister(Thread *self, FrameRegistration *registration);
