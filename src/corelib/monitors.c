/* corelib/monitors.c: entry points for monitors and identity hashes. CoreLib has checked for null, but for hashes. */
#include "corelib/entry_points.h"
#include "vm/monitor.h"
#include "vm/thread.h"

typedef enum EnterResult { ENTER_CONTENDED, ENTER_DONE, ENTER_SLOWLY } EnterResult;
typedef enum ExitResult { EXIT_DONE = 0, EXIT_NOT_OWNER = 4 } ExitResult;

static bool try_enter(Object *object)
{
    return monitor_try_enter(thread_self(), object);
}

static EnterResult try_enter_with_timeout(Object *object, int32_t timeout)
{
    if (try_enter(object))
        return ENTER_DONE;
    return timeout == 0 ? ENTER_CONTENDED : ENTER_SLOWLY;
}

static ExitResult try_exit(Object *object)
{
    return monitor_try_exit(thread_self(), object) ? EXIT_DONE : EXIT_NOT_OWNER;
}

static bool is_entered(Object *object)
{
    return monitor_is_entered(thread_self(), object);
}

static WideBool try_enter_slowly(ObjectHandleOnStack object, int32_t timeout, Error *err)
{
    return monitor_enter(thread_self(), stack_handle_get(object), timeout, err);
}

static void enter_slowly(ObjectHandleOnStack object, Error *err)
{
    try_enter_slowly(object, -1, err);
}

static void exit_slowly(ObjectHandleOnStack object, MAYBE_UNUSED ExitResult reason, Error *err)
{
    monitor_exit(thread_self(), stack_handle_get(object), err);
}

static WideBool wait_for_pulse(ObjectHandleOnStack object, int32_t timeout, Error *err)
{
    return monitor_wait(thread_self(), stack_handle_get(object), timeout, err);
}

static void pulse_one(ObjectHandleOnStack object, Error *err)
{
    monitor_pulse(thread_self(), stack_handle_get(object), false, err);
}

static void pulse_all(ObjectHandleOnStack object, Error *err)
{
    monitor_pulse(thread_self(), stack_handle_get(object), true, err);
}

static int32_t try_get_hash(Object *object)
{
    return object ? monitor_existing_hash(object) : 0;
}

static int32_t get_hash(ObjectHandleOnStack object)
{
    return stack_handle_get(object) ? monitor_hash(stack_handle_get(object)) : 0;
}

#include "corelib/monitors.def"
