/* corelib/gc_handles.c: entry points for GC handles, registered frames and barriered stores. */
#include "corelib/entry_points.h"
#include "gc/barrier.h"
#include "gc/handles.h"
#include "types/type.h"
#include "vm/roots.h"
#include "vm/unloading.h"

static GcHandle allocate_handle(Object *target, GcHandleKind kind)
{
    return gc_handle_new(kind, target);
}

static bool free_handle(GcHandle handle)
{
    gc_handle_free(handle);
    return true;
}

static Object *get_dependent(GcHandle handle)
{
    return gc_handle_get(handle) ? gc_handle_dependent(handle) : NULL;
}

static Object *get_target_and_dependent(GcHandle handle, Object **dependent)
{
    Object *target = gc_handle_get(handle);
    gc_store(dependent, target ? gc_handle_dependent(handle) : NULL);
    return target;
}

static void clear_target(GcHandle handle)
{
    gc_handle_set(handle, NULL);
}

/* CoreLib asks for a weak handle for a type's reflection cache, and would rebuild the cache after each collection. */
static GcHandle allocate_type_cache_handle(QCallTypeHandle type, MAYBE_UNUSED GcHandleKind kind)
{
    return loader_hold(qcall_type(type)->loader, NULL);
}

static GcHandle free_type_cache_handle(QCallTypeHandle type, GcHandle handle)
{
    if (!loader_is_collectible(qcall_type(type)->loader)) /* otherwise the loader frees it */
        gc_handle_free(handle);
    return NULL;
}

static void register_frame(FrameRegistration *registration)
{
    roots_register(thread_self(), registration);
}

static void unregister_frame(FrameRegistration *registration)
{
    roots_unregister(thread_self(), registration);
}

#include "corelib/gc_handles.def"
