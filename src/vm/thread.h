/* vm/thread.h: the threads that the runtime knows, their modes, and how they wait.
 * Invariants:
 *  - A thread is in the thread list from just before it starts or attaches until it ends. The list does not change
 *    while the world is stopped.
 *  - A Thread outlives both its operating-system thread and its managed object.
 *  - No function here changes errno.
 * `self` is always the calling thread. Start-up: the collector first, then thread_attach, which gives id 1 to the
 * first thread. Nothing here needs CoreLib until a managed Thread object is asked for. */
#pragma once

#include "abi/mutator.h"
#include "os/sync.h"
#include "os/thread.h"

/* Thread.state. The values are those of System.Threading.ThreadState. */
enum {
    THREAD_BACKGROUND = 0x4,
    THREAD_UNSTARTED = 0x8,
    THREAD_STOPPED = 0x10,
    THREAD_WAITING = 0x20,
};

typedef struct Thread Thread;

/* The body of a thread. It is entered, and must return, in MODE_NATIVE. */
typedef void (*ThreadBody)(Thread *self, void *argument);

struct Thread {
    Mutator mutator;
    struct Boundary *boundary; /* the newest call from C into managed code */
    struct Root *roots;        /* vm/roots.h */
    uint32_t root_count;
    struct FrameRegistration *registrations;
    struct ThreadBlock *static_blocks;
    Object *pending_exception; /* what ERR_MANAGED refers to; a root */
    Object *object;            /* the managed Thread, or null; a root until the thread ends */
    Object **object_handle;    /* a weak handle to the same, which an unstarted thread also has */
    bool continues_trace;      /* the next throw adds to the exception's trace instead of replacing it */
    int32_t last_pinvoke_error;
    uint8_t activity_id[16]; /* for event tracing */

    StackBounds stack;
    uintptr_t stack_limit; /* managed code overflows here; what lies below is kept for the runtime */
    uint64_t os_id;
    void *fault_stack;

    _Atomic uint32_t state;
    _Atomic uint32_t wake_reasons;
    _Atomic uint32_t owners;
    _Atomic bool is_aborting; /* vm/thread_abort.h */
    struct Joiner *joiners;
    ThreadBody body;
    void *body_argument;
    char name[16];
    Thread *next;
    Thread *previous;

    uint32_t roster_index;        /* vm/thread_roster.h */
    struct SampleBox *sample_box; /* belongs to the sampler */
    void *wait_state;             /* belongs to monitors and waits */
};

extern _Thread_local Thread *thread_current __attribute__((tls_model("initial-exec")));

/* Null on a thread that is not attached. */
static inline Thread *thread_self(void)
{
    return thread_current;
}

/* Modes */

/* Poll limits that send every poll to its slow path: for vm/gc_stress.h or an abort, and to stop the world. */
#define POLL_LIMIT_STRESS (UINTPTR_MAX - 1)
#define POLL_LIMIT_STOP UINTPTR_MAX

/* A poll's slow path. Waits, in MODE_NATIVE, for as long as the world is stopped; under stress it may collect. */
MAY_GC void thread_wait_for_world(Thread *self);

/* A safepoint for long loops in C, in MODE_MANAGED. */
MAY_GC static inline void thread_poll(Thread *self)
{
    if (UNLIKELY(atomic_load_explicit(&self->mutator.poll_limit, memory_order_acquire) >= POLL_LIMIT_STRESS))
        thread_wait_for_world(self);
}

MAY_GC static inline void thread_enter_native(Thread *self)
{
    atomic_store_explicit(&self->mutator.mode, MODE_NATIVE, memory_order_release);
}

MAY_GC static inline void thread_enter_managed(Thread *self)
{
    atomic_store_explicit(&self->mutator.mode, MODE_MANAGED, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); /* whoever stops the world supplies the hardware fence */
    thread_poll(self);
}

typedef uint32_t ThreadMode;

static inline ThreadMode thread_mode(const Thread *thread)
{
    return atomic_load_explicit(&thread->mutator.mode, memory_order_acquire);
}

/* Enters `mode` unless already in it. Returns the former mode, which a second call restores. */
MAY_GC static inline ThreadMode thread_switch_mode(Thread *self, ThreadMode mode)
{
    ThreadMode former = thread_mode(self);
    if (former == mode)
        return former;
    if (mode == MODE_MANAGED)
        thread_enter_managed(self);
    else
        thread_enter_native(self);
    return former;
}

/* Life cycle */

/* Returns the calling thread, first attaching it, as a background thread in MODE_NATIVE, if it is new to us.
 * It is detached when it ends. Running out of memory is fatal. */
Thread *thread_attach(void);
/* In either mode, with no managed frame on the stack. */
void thread_detach(Thread *self);

/* Starts a background thread for the runtime's own work. The caller may be in either mode, or not attached. */
MAY_GC MUST_USE bool thread_spawn(const char *name, ThreadBody body, void *argument, Error *err);

/* The two halves of thread_spawn. The new thread is unstarted and in the foreground; the caller owns a share of it.
 * Start a thread that has a managed object from MODE_MANAGED. A `stack_size` of 0 means the default. */
Thread *thread_create(Error *err);
MAY_GC MUST_USE bool thread_start(Thread *thread, size_t stack_size, ThreadBody body, void *argument, Error *err);
void thread_retain(Thread *thread);
void thread_release(Thread *thread);

void thread_set_background(Thread *thread, bool is_background);
/* Returns once every foreground thread but `self` has ended. */
MAY_GC void thread_wait_for_foreground(Thread *self);

/* The managed Thread, made on first use. In MODE_MANAGED. */
MAY_GC Object *thread_object(Thread *self, Error *err);
/* Ties a managed Thread to `thread`, and gives it the caller's share, which its finalizer releases. */
void thread_bind_object(Thread *thread, Object *object);
Thread *thread_from_object(Object *object);
/* Tells the managed Thread, if there is one, that this thread is ending, and lets go of it. In MODE_MANAGED. */
void thread_retire_object(Thread *self);

/* Waiting. These may be called in either mode, and wait in MODE_NATIVE. */

typedef enum ParkResult { PARK_WOKEN, PARK_TIMED_OUT, PARK_INTERRUPTED } ParkResult;

/* Sleeps until unparked. An unpark that came earlier counts, so test the predicate in a loop. An interruptible park
 * shows as WaitSleepJoin, and consumes a pending interrupt, even if the deadline has passed. */
MAY_GC ParkResult thread_park(Thread *self, Deadline deadline, bool interruptible);
/* The caller keeps `thread` from being freed meanwhile, usually by holding the lock of the queue that it waits in. */
void thread_unpark(Thread *thread);
void thread_interrupt(Thread *thread);
/* Consumes a pending interrupt, for a wait that did not need to park. */
bool thread_take_interrupt(Thread *self);
/* Sets the error for PARK_INTERRUPTED and returns false. */
bool thread_interrupted_error(Error *err);
/* PARK_WOKEN means that `thread` has ended. */
MAY_GC ParkResult thread_join(Thread *self, Thread *thread, Deadline deadline);
/* For a thread that has just become THREAD_STOPPED. */
void thread_wake_joiners(Thread *self);

/* Thread statics */

/* Returns `Mutator.thread_statics[index]`, first making it, zeroed, if it is null. Until the thread ends the block
 * stays put and the slots of `references`, which may be null, are roots. In MODE_MANAGED; does not collect. */
uint8_t *thread_static_block(Thread *self, uint32_t index, size_t size, const SlotMap *references, Error *err);

typedef struct ThreadBlock {
    struct ThreadBlock *next;
    const SlotMap *references;
    _Alignas(16) uint8_t data[];
} ThreadBlock;
