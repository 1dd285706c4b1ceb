/* corelib/gc_control.c: entry points that allocate, collect and finalize. */
#include "corelib/entry_points.h"
#include "gc/finalization.h"
#include "gc/statistics.h"
#include "types/known.h"
#include "vm/cells.h"
#include "vm/dispatch.h"
#include "vm/finalizer.h"
#include "vm/thread.h"

#include "corelib/gc_known.def"

enum { ARRAY_ZEROING_OPTIONAL = 0x10, ARRAY_PINNED = 0x40 };
enum { COLLECT_OPTIMIZED = 4, COLLECT_COMPACTING = 8, COLLECT_AGGRESSIVE = 0x10 };
enum { LATENCY_INTERACTIVE = 1, LATENCY_NO_GC_REGION = 4 };
enum { COMPACTION_DEFAULT = 1, COMPACTION_ONCE = 2 };

typedef enum RegionStart { START_DONE, START_NO_MEMORY, START_TOO_LARGE, START_IN_PROGRESS } RegionStart;
typedef enum RegionEnd { END_DONE, END_NOT_IN_PROGRESS, END_INDUCED, END_EXCEEDED } RegionEnd;

/* What GC.TryStartNoGCRegion opens. Any collection spoils it. */
static struct {
    _Atomic bool is_open;
    _Atomic uint64_t collections;
    _Atomic uint64_t requested_collections;
} region;

static _Atomic int32_t latency_mode = LATENCY_INTERACTIVE;

/* The next full collection's number, if the program has asked for it to compact. */
static _Atomic uint64_t compacting_collection;

static Mutator *mutator(void)
{
    return &thread_self()->mutator;
}

static void allocate_array(uintptr_t handle, int32_t length, uint32_t flags, ObjectHandleOnStack result, Error *err)
{
    Type *type = type_from_handle(handle);
    if (length < 0) {
        error_set_kind(err, ERR_OVERFLOW);
        return;
    }
    unsigned gc_flags = flags & ARRAY_PINNED ? GC_NEVER_MOVE : 0;
    gc_flags |= flags & ARRAY_ZEROING_OPTIONAL ? GC_UNINITIALIZED : 0;
    if (dispatch_prepare(type, err))
        stack_handle_set(result, gc_allocate(mutator(), &type->table, (size_t)length, gc_flags, err));
}

static int32_t get_compaction_mode(void)
{
    return compacting_collection > gc_collection_count(GC_MAX_GENERATION) ? COMPACTION_ONCE : COMPACTION_DEFAULT;
}

static void set_compaction_mode(int32_t mode)
{
    compacting_collection = mode == COMPACTION_ONCE ? gc_collection_count(GC_MAX_GENERATION) + 1 : 0;
}

static void collect(int32_t generation, int32_t mode)
{
    if (mode & COLLECT_OPTIMIZED) /* leaves the choice to us, and allocation collects as soon as that pays */
        return;
    GcCollection collection = GC_COLLECT_ALL;
    if (generation == 0 || generation == 1)
        collection = generation == 0 ? GC_COLLECT_NEW : GC_COLLECT_NURSERY;
    else if (mode & COLLECT_AGGRESSIVE)
        collection = GC_COLLECT_AGGRESSIVE;
    else if ((mode & COLLECT_COMPACTING) || get_compaction_mode() == COMPACTION_ONCE)
        collection = GC_COLLECT_COMPACTING;
    gc_collect(mutator(), collection);
}

static void add_pressure(int64_t bytes)
{
    gc_add_pressure(mutator(), bytes);
}

static void remove_pressure(int64_t bytes)
{
    gc_add_pressure(mutator(), -bytes);
}

static void reregister_finalizer(ObjectHandleOnStack object)
{
    gc_reregister_finalizer(stack_handle_get(object));
}

static Cell *next_finalizable(ObjectHandleOnStack result, Error *err)
{
    Method *finalize = known_method(&METHOD_FINALIZE);
    if (!method_prepare_call(finalize, err))
        return NULL;
    stack_handle_set(result, gc_next_finalizable());
    return stack_handle_get(result) ? method_dispatch_cell(finalize) : NULL;
}

static void wait_for_finalizers(void)
{
    finalizer_wait(thread_self());
}

static RegionStart start_quiet_region(int64_t size)
{
    GcStatistics statistics;
    gc_statistics(&statistics);
    if ((uint64_t)size > statistics.heap_limit)
        return START_TOO_LARGE;
    if (atomic_exchange(&region.is_open, true))
        return START_IN_PROGRESS;
    bool has_room = gc_postpone_collections(mutator(), (size_t)size);
    gc_statistics(&statistics);
    region.collections = statistics.collections[0];
    region.requested_collections = statistics.requested_collections;
    region.is_open = has_room;
    return has_room ? START_DONE : START_NO_MEMORY;
}

static RegionEnd end_quiet_region(void)
{
    if (!atomic_exchange(&region.is_open, false))
        return END_NOT_IN_PROGRESS;
    GcStatistics statistics;
    gc_statistics(&statistics);
    if (statistics.collections[0] == region.collections)
        return END_DONE;
    return statistics.requested_collections == region.requested_collections ? END_EXCEEDED : END_INDUCED;
}

static bool is_server(void)
{
    return false;
}

static int32_t get_latency_mode(void)
{
    return region.is_open && region.collections == gc_collection_count(0) ? LATENCY_NO_GC_REGION : latency_mode;
}

/* Returns whether it has refused. */
static WideBool set_latency_mode(int32_t mode)
{
    if (get_latency_mode() == LATENCY_NO_GC_REGION)
        return true;
    latency_mode = mode;
    return false;
}

#include "corelib/gc_control.def"
