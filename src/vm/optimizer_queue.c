#include "vm/optimizer_queue.h"

#include "base/vector.h"
#include "vm/unloading.h"

/* Guards the queue. */
static Mutex lock;

static struct {
    Arena arena;
    VECTOR(MethodState *) methods;
    Optimize optimize;
    Condition has_work;
    bool has_thread;
    bool pins_loader; /* the method that is being optimized is collectible */
    uint32_t pauses;  /* while there are any, the optimizer takes no collectible method */
    Condition has_unpinned;
} queue;

static _Thread_local bool is_background_thread;

bool optimizer_queue_is_own_thread(void)
{
    return is_background_thread;
}

static Loader *loader_of(const MethodState *state)
{
    return state->counters.method->loader;
}

/* Queued methods go on counting down from the same number, so the lowest count belongs to the hottest. */
static MethodState **find_hottest(void)
{
    MethodState **hottest = NULL;
    int32_t lowest = INT32_MAX;
    VECTOR_EACH(candidate, &queue.methods) {
        int32_t calls_left = __atomic_load_n(&(*candidate)->counters.calls_left, __ATOMIC_RELAXED);
        if ((!hottest || calls_left < lowest) && !(queue.pauses && lifetime_at(*candidate))) {
            lowest = calls_left;
            hottest = candidate;
        }
    }
    return hottest;
}

/* The queue keeps no loader alive, but the method that this returns has its loader pinned. */
static MethodState *take_hottest(void)
{
    MethodState *state = NULL;
    mutex_lock(&lock);
    queue.pins_loader = false;
    condition_broadcast(&queue.has_unpinned);
    while (!state) {
        MethodState **hottest = find_hottest();
        if (!hottest) {
            condition_wait(&queue.has_work, &lock);
            continue;
        }
        state = loader_pin(loader_of(*hottest)) ? *hottest : NULL;
        *hottest = VECTOR_POP(&queue.methods);
    }
    queue.pins_loader = loader_is_collectible(loader_of(state));
    mutex_unlock(&lock);
    return state;
}

static void optimize_queued_methods(MAYBE_UNUSED Thread *self, MAYBE_UNUSED void *argument)
{
    is_background_thread = true;
    for (;;) {
        MethodState *state = take_hottest();
        queue.optimize(state);
        loader_unpin(loader_of(state));
    }
}

/* The compilation may need something that the caller holds, so the wait has a limit. */
void optimizer_queue_release_loaders(Thread *self)
{
    enum { PATIENCE_MILLISECONDS = 200 };
    Deadline deadline = deadline_after(PATIENCE_MILLISECONDS);
    thread_enter_native(self);
    mutex_lock(&lock);
    queue.pauses++;
    while (queue.pins_loader && condition_wait_until(&queue.has_unpinned, &lock, deadline))
        continue;
    mutex_unlock(&lock);
    thread_enter_managed(self);
}

void optimizer_queue_resume(void)
{
    mutex_lock(&lock);
    queue.pauses--;
    mutex_unlock(&lock);
    condition_signal(&queue.has_work);
}

static void forget_ended_methods(void)
{
    mutex_lock(&lock);
    uint32_t kept = 0;
    VECTOR_EACH(state, &queue.methods) {
        if (!loader_has_ended(loader_of(*state)))
            queue.methods.items[kept++] = *state;
    }
    queue.methods.count = kept;
    mutex_unlock(&lock);
}

void optimizer_queue_add(MethodState *state, Optimize optimize)
{
    static WeakTable table = {.forget_ended = forget_ended_methods};
    unloading_add_table(&table);
    mutex_lock(&lock);
    if (!queue.methods.capacity) {
        queue.arena = arena_open();
        queue.optimize = optimize;
    }
    VECTOR_PUSH(&queue.arena, &queue.methods, state);
    bool needs_thread = !queue.has_thread;
    queue.has_thread = true;
    mutex_unlock(&lock);
    condition_signal(&queue.has_work);

    Error err;
    error_clear(&err);
    if (needs_thread && !thread_spawn("claret optimizer", optimize_queued_methods, NULL, &err)) {
        mutex_lock(&lock);
        queue.has_thread = false; /* the next hot method tries again */
        mutex_unlock(&lock);
    }
}
