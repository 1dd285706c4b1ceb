/* gc/handles.h: references that are held outside the heap and the stacks.
 * A handle is the address of a slot that holds the reference. It is aligned to 8 and never moves. Read through it
 * freely, but write only with these functions, which tell nursery collections where to look.
 * Threads: any in MODE_MANAGED; creating a handle to null and freeing one also work in MODE_NATIVE. Nothing here is a
 * safepoint, and running out of native memory is fatal. */
#pragma once

#include "abi/object.h"

/* The first four have the values of CoreLib's GCHandleType. */
typedef enum GcHandleKind {
    GC_HANDLE_WEAK,              /* cleared before the target is finalized */
    GC_HANDLE_WEAK_RESURRECTING, /* cleared once the target is gone for good */
    GC_HANDLE_STRONG,
    GC_HANDLE_PINNED,
    GC_HANDLE_DEPENDENT,   /* like WEAK_RESURRECTING, and keeps a second object alive for as long as the target lives */
    GC_HANDLE_CONDITIONAL, /* STRONG while the condition holds of its target, and otherwise WEAK_RESURRECTING */
    GC_HANDLE_KIND_COUNT
} GcHandleKind;

typedef Object **GcHandle;

GcHandle gc_handle_new(GcHandleKind kind, Object *target);
GcHandle gc_handle_new_dependent(Object *target, Object *dependent);
/* Call it before making a conditional handle. It is asked with the world stopped, before anything has moved. */
void gc_handles_set_condition(bool (*condition)(const Object *target));
/* Accepts null. */
void gc_handle_free(GcHandle handle);

static inline Object *gc_handle_get(GcHandle handle)
{
    return __atomic_load_n(handle, __ATOMIC_ACQUIRE);
}

void gc_handle_set(GcHandle handle, Object *target);
/* Returns what the handle held before. */
Object *gc_handle_compare_exchange(GcHandle handle, Object *target, Object *expected);

/* Meaningful only while the target is not null. */
static inline Object *gc_handle_dependent(GcHandle handle)
{
    return __atomic_load_n(handle + 1, __ATOMIC_ACQUIRE);
}

/* Where a dependent handle keeps its second object. */
static inline Object **gc_handle_dependent_slot(GcHandle handle)
{
    return handle + 1;
}

void gc_handle_set_dependent(GcHandle handle, Object *dependent);
