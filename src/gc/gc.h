/* gc/gc.h: the collector as the runtime sees it: start-up, threads, roots, allocation and collection.
 * See also barrier.h, handles.h, finalization.h and statistics.h; docs/internals/collector.md has the design.
 * Guarantees:
 *  - Objects move only inside MAY_GC calls, with the world stopped. Every reported root is updated.
 *  - No function changes errno.
 * Threads: a `self` parameter is the calling thread, attached and in MODE_MANAGED. */
#pragma once

#include "base/error.h"

#include "abi/mutator.h"

/* Reports one root. The slot may hold null and may be reported twice. It must stay in place until the world restarts,
 * since the collector updates it after the enumeration has ended. A byref may point outside the heap. */
typedef void (*GcRootVisitor)(void *context, void **slot, SlotKind kind);

typedef struct GcCallbacks {
    /* Returns once every other thread is at a safepoint or in MODE_NATIVE. Several threads may call it at once: they
     * take turns, and those that wait count as stopped. */
    void (*stop_world)(Mutator *self);
    void (*restart_world)(Mutator *self);
    /* Reports the roots of all threads, the caller too. Called with the world stopped, maybe several times. It must
     * call no function of the collector. */
    void (*visit_thread_roots)(GcRootVisitor visit, void *context);
    /* Finalizers are due, or a lifetime has ended. Called after restart_world, in MODE_MANAGED; blocks only under
     * stress. */
    void (*wake_finalizer)(void);
    /* Under stress: whether the allocation that is being made from `place` is to collect first. */
    bool (*is_stress_due)(Mutator *self, const void *place);
    /* For the heap verifier's report, with the world stopped. They take no lock, allocate nothing, and may be null.
     * The second prints every thread's stack on stderr, and points out the frame that holds `slot`. */
    const char *(*name_type)(const MethodTable *table);
    void (*print_stacks)(const void *slot);
} GcCallbacks;

/* Needs the options. Copies `callbacks`. `heap_limit` is the configured limit in bytes. If it is 0, the limit follows
 * from the cgroup or the machine. */
MUST_USE bool gc_start(const GcCallbacks *callbacks, size_t heap_limit, Error *err);

/* Fills in the card table and empties the allocation buffer. Both may be called from any thread, in either mode, and
 * wait out a running collection. */
void gc_attach(Mutator *mutator);
void gc_detach(Mutator *mutator);

/* Makes the slots that `map` describes at `block` roots of every collection. Stores to them need no barrier. They must
 * hold null or references already, and `map` must outlive the registration. A null map gives a null result, which
 * gc_remove_roots accepts. Any thread, in either mode.
 * A block in a lifetime's memory (abi/lifetime.h) counts only for as long as something else keeps that lifetime. */
typedef struct GcRoots GcRoots;
GcRoots *gc_add_roots(void *block, const SlotMap *map);
void gc_remove_roots(GcRoots *removed);

enum {
    GC_NEVER_MOVE = 1,
    GC_IMMORTAL = 2,      /* never moves and never dies; what it refers to stays alive */
    GC_UNINITIALIZED = 4, /* for vectors: the elements may hold garbage, unless they contain references */
};

/* A zeroed object with its header and length set, registered for finalization if its type has a finalizer; or null and
 * ERR_OUT_OF_MEMORY. `length` is ignored unless the type has elements; above ARRAY_MAX_LENGTH it is out of memory.
 * The object may be born old, so even its first stores need the barrier. */
MAY_GC Object *gc_allocate(Mutator *self, const MethodTable *table, size_t length, unsigned flags, Error *err);

typedef enum GcCollection {
    GC_COLLECT_NEW,        /* generation 0: the nursery, promoting nothing to the old space */
    GC_COLLECT_NURSERY,    /* generation 1 */
    GC_COLLECT_CONCURRENT, /* also begins a cycle that collects generation 2 while the program runs, if none is marking
                            */
    GC_COLLECT_ALL,        /* generation 2, in one pause */
    GC_COLLECT_COMPACTING, /* also empties every sparse block that can be emptied */
    GC_COLLECT_AGGRESSIVE, /* also returns all free memory to the system */
} GcCollection;

MAY_GC void gc_collect(Mutator *self, GcCollection collection);
/* Under --gc-stress: a nursery collection, or now and then a full one or a cycle. It does nothing while they are
 * postponed. */
MAY_GC void gc_collect_for_stress(Mutator *self);

/* Native memory that objects keep alive, or with a negative count have released. It brings full collections forward. */
MAY_GC void gc_add_pressure(Mutator *self, int64_t bytes);

/* `heap_limit` is as for gc_start. False, with no change, if the heap is already larger. */
MUST_USE bool gc_change_limit(size_t heap_limit);

/* The values of System.Runtime.GCLatencyMode. Each has a pause budget, which --pause-budget overrides. */
typedef enum GcLatency {
    GC_LATENCY_BATCH, /* no budget, and full collections block */
    GC_LATENCY_INTERACTIVE,
    GC_LATENCY_LOW, /* only gc_collect and the heap's limit bring about a full collection */
    GC_LATENCY_SUSTAINED,
} GcLatency;

/* Before gc_start: the most that the heap may ever hold, or 0 for the machine's memory. It reserves twice that. */
void gc_limit_range(size_t bytes);

/* These may come before gc_start. After the second, full collections block whatever the latency. */
void gc_set_latency(GcLatency wanted);
void gc_forbid_concurrency(void);
bool gc_allows_concurrency(void);
/* Lengthens the budget of GC_LATENCY_INTERACTIVE. */
void gc_favour_throughput(void);

/* Collects if lifetimes (abi/lifetime.h) have taken much memory since the last full collection. */
MAY_GC void gc_make_room_for_lifetime(Mutator *self);

/* Collects, then lets `bytes` be allocated without another collection. False if the heap's limit leaves no room. */
MAY_GC MUST_USE bool gc_postpone_collections(Mutator *self, size_t bytes);

/* Whether the address lies in the range that is reserved for the heap. */
bool gc_contains(const void *address);

enum { GC_MAX_GENERATION = 2 };

/* 0 for a new object, 1 after one collection, 2 in the old space. Objects of 85,000 bytes or more always give 2. */
int gc_generation(const Object *object);
