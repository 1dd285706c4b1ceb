/* corelib/gc_control.c: entry points that allocate, collect and finalize. */
#include "abi/lifetime.h"
#include "base/options.h"
#include "corelib/entry_points.h"
#include "gc/finalization.h"
#include "gc/statistics.h"
#include "types/known.h"
#include "vm/cells.h"
#include "vm/dispatch.h"
#include "vm/finalizer.h"
#include "vm/optimizer_queue.h"
#include "vm/retention.h"
#include "vm/thread.h"

#include "corelib/gc_known.def"

enum { ARRAY_ZEROING_OPTIONAL = 0x10, ARRAY_PINNED = 0x40 };
enum { COLLECT_OPTIMIZED = 4, COLLECT_COMPACTING = 8, COLLECT_AGGRESSIVE = 0x10 };
enum { COMPACTION_DEFAULT = 1, COMPACTION_ONCE = 2 };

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
    bool may_unload = collection >= GC_COLLECT_ALL && lifetimes.living;
    if (may_unload)
        optimizer_queue_release_loaders(thread_self());
    gc_collect(mutator(), collection);
    if (may_unload)
        optimizer_queue_resume();
    if (may_unload && options.explain_unload)
        retention_note_collection(thread_self());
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

static void wait_for_finalizers(Error *err)
{
    if (!finalizer_wait(thread_self()))
        thread_interrupted_error(err);
}

#include "corelib/gc_control.def"
