/* The entry points of ComWrappers. */
#include "interop/com_wrappers.h"
#include "corelib/entry_points.h"
#include "gc/handles.h"

#define STATUS_FAILED 0x80004005U

static void get_unknown_methods(ComMethod *query_interface, ComMethod *add_reference, ComMethod *release)
{
    const ComMethod *vtable = com_wrappers_vtable();
    *query_interface = vtable[0];
    *add_reference = vtable[1];
    *release = vtable[2];
}

/* CoreLib knows this runtime's wrappers from another's by passing this function its own address. */
static uint32_t is_our_version(MAYBE_UNUSED void *interface, ComMethod version)
{
    return version == (ComMethod)is_our_version ? 0 : STATUS_FAILED;
}

static ComMethod get_version_test(void)
{
    return (ComMethod)is_our_version;
}

/* AddRef and Release of an object that is never freed. */
static uint32_t count_nothing(MAYBE_UNUSED void *interface)
{
    return 1;
}

static ComMethod get_uncounted_method(void)
{
    return (ComMethod)count_nothing;
}

static void register_root_test(void)
{
    com_wrappers_vtable();
    gc_handles_set_condition(com_wrappers_is_rooted);
}

static GcHandle allocate_counted_handle(ObjectHandleOnStack holder)
{
    return gc_handle_new(GC_HANDLE_CONDITIONAL, stack_handle_get(holder));
}

/* The manager is never asked which of its references matter. Every one counts: see com_wrappers_is_rooted. */
static _Atomic(void *) tracker_manager;

static bool has_tracker_manager(void)
{
    return tracker_manager != NULL;
}

static bool register_tracker_manager(void *manager)
{
    void *none = NULL;
    return atomic_compare_exchange_strong(&tracker_manager, &none, manager);
}

/* Only a collector that asked the manager would read this list of its objects. */
static void ignore_tracked_objects(MAYBE_UNUSED ObjectHandleOnStack objects)
{
}

#include "corelib/com_wrappers.def"
