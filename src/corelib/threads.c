/* System.Threading.Thread and Interlocked. */
#include <string.h>

#include "base/text.h"
#include "corelib/entry_points.h"
#include "gc/barrier.h"
#include "vm/call.h"
#include "vm/context_wait.h"
#include "vm/objects.h"
#include "vm/thread_abort.h"

#include "vm/thread_known.def"

enum {
    PRIORITY_HIGHEST = 4,
    SUFFICIENT_STACK = 128 << 10,
    LONGEST_SPIN = 8, /* pauses in one turn of a spin lock: a few hundred nanoseconds */
};

static void current_thread(ObjectHandleOnStack result, Error *err)
{
    stack_handle_set(result, thread_object(thread_self(), err));
}

static int32_t current_managed_id(void)
{
    return thread_self()->mutator.managed_id;
}

static uint64_t current_os_id(void)
{
    return thread_self()->os_id;
}

static void initialize(ObjectHandleOnStack object, Error *err)
{
    Thread *thread = thread_create(err);
    if (thread)
        thread_bind_object(thread, stack_handle_get(object));
}

static void finalize(Object *object)
{
    Thread *thread = thread_from_object(object);
    OBJECT_FIELD(Thread *, object, &FIELD_THREAD_NATIVE) = NULL;
    if (thread)
        thread_release(thread);
}

static void remember_name(Thread *thread, const uint16_t *name, size_t length)
{
    Arena scratch = arena_open();
    const char *text = utf16_to_utf8(&scratch, name, length);
    memset(thread->name, 0, sizeof thread->name);
    memcpy(thread->name, text, strnlen(text, sizeof thread->name - 1));
    arena_close(&scratch);
}

/* An unstarted thread gets its name when it starts. */
static void set_name(Thread *thread, const uint16_t *name, int32_t length)
{
    if (!thread || !name || (thread->state & (THREAD_UNSTARTED | THREAD_STOPPED)))
        return;
    remember_name(thread, name, (size_t)length);
    if (thread == thread_self())
        os_thread_set_name(thread->name);
    else
        os_thread_rename(thread->os_id, thread->name);
}

static void run_start_callback(Thread *self, MAYBE_UNUSED void *unused)
{
    Method *callback = known_method(&METHOD_THREAD_START);
    thread_enter_managed(self);
    uintptr_t object = (uintptr_t)self->object;
    vm_call_top(callback, &object, NULL);
    thread_enter_native(self);
}

static bool start(Thread *thread, int32_t stack_size, MAYBE_UNUSED int32_t priority, MAYBE_UNUSED WideBool is_pooled,
                  const uint16_t *name, Error *err)
{
    if (name && (thread->state & THREAD_UNSTARTED))
        remember_name(thread, name, utf16_length(name));
    return thread_start(thread, (size_t)stack_size, run_start_callback, NULL, err);
}

static int32_t get_state(const Thread *thread)
{
    return (int32_t)atomic_load(&thread->state);
}

static WideBool is_background(const Thread *thread)
{
    return (atomic_load(&thread->state) & THREAD_BACKGROUND) != 0;
}

static void set_background(Thread *thread, WideBool value)
{
    thread_set_background(thread, value != 0);
}

/* Only recorded: Linux has no priorities for ordinary threads. */
static void set_priority(ObjectHandleOnStack object, int32_t priority, Error *err)
{
    if (OBJECT_FIELD(bool, stack_handle_get(object), &FIELD_THREAD_IS_DEAD)) {
        error_set(err, ERR_THREAD_STATE, "Thread is dead; priority cannot be accessed.");
    } else if (priority < 0 || priority > PRIORITY_HIGHEST) {
        error_set(err, ERR_ARGUMENT_OUT_OF_RANGE, "Value of flags is invalid.");
    } else {
        OBJECT_FIELD(int32_t, stack_handle_get(object), &FIELD_THREAD_PRIORITY) = priority;
    }
}

static WideBool join(ObjectHandleOnStack object, int32_t timeout, Error *err)
{
    Thread *thread = thread_from_object(stack_handle_get(object));
    if (!thread)
        return true;
    if (thread->state & THREAD_UNSTARTED)
        return error_set(err, ERR_THREAD_STATE, "Thread has not been started.");
    Waitable *event = context_wait_event(thread_self());
    if (event) {
        bool has_ended = context_wait_for_thread(thread_self(), thread, event, timeout, err);
        wait_close(event);
        return has_ended;
    }
    ParkResult result = thread_join(thread_self(), thread, deadline_after(timeout));
    return result == PARK_INTERRUPTED ? thread_interrupted_error(err) : result == PARK_WOKEN;
}

static WideBool yield(void)
{
    Thread *self = thread_self();
    thread_enter_native(self);
    os_thread_yield();
    thread_enter_managed(self);
    return true;
}

static void sleep_for(int32_t timeout, Error *err)
{
    Deadline deadline = deadline_after(timeout);
    ParkResult result = PARK_WOKEN;
    while (result == PARK_WOKEN)
        result = thread_park(thread_self(), deadline, true);
    if (result == PARK_INTERRUPTED)
        thread_interrupted_error(err);
    else if (timeout == 0)
        yield();
}

static void spin(int32_t iterations)
{
    Thread *self = thread_self();
    for (int32_t i = 0; i < iterations; i++) {
        spin_pause();
        thread_poll(self);
    }
}

static int32_t longest_spin(void)
{
    return LONGEST_SPIN;
}

static bool is_stop_requested(void)
{
    return atomic_load(&thread_self()->mutator.poll_limit) == UINTPTR_MAX;
}

static void poll_now(void)
{
    thread_poll(thread_self());
}

static bool has_sufficient_stack(void)
{
    return (uintptr_t)__builtin_frame_address(0) > thread_self()->stack_limit + SUFFICIENT_STACK;
}

static Object *exchange_object(Object **location, Object *value)
{
    Object *former = __atomic_exchange_n(location, value, __ATOMIC_SEQ_CST);
    gc_mark_card(location);
    return former;
}

static Object *compare_exchange_object(Object **location, Object *value, Object *expected)
{
    if (__atomic_compare_exchange_n(location, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        gc_mark_card(location);
    return expected;
}

#include "corelib/threads.def"
