/* corelib/waits.c: entry points for wait handles. A handle is a `Waitable *` or a tagged `NamedMutex *`,
 * and errno carries Win32's codes. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "corelib/entry_points.h"
#include "vm/named_mutex.h"
#include "vm/thread.h"
#include "vm/wait.h"

enum { EVENT_MANUAL_RESET = 1, EVENT_INITIALLY_SET = 2 };

/* A SafeWaitHandle that was never opened holds 0 or -1. */
static bool is_valid(const Waitable *handle)
{
    return handle && (intptr_t)handle != -1;
}

enum { NAMED_TAG = 1 };

/* Null for any other kind of valid handle. */
static NamedMutex *as_named(Waitable *handle)
{
    return (uintptr_t)handle & NAMED_TAG ? (NamedMutex *)((uintptr_t)handle - NAMED_TAG) : NULL;
}

static bool is_waitable(Waitable *handle)
{
    return is_valid(handle) && !as_named(handle);
}

static WideBool report(SignalStatus status)
{
    if (status != SIGNAL_DONE)
        errno = (int)status;
    return status == SIGNAL_DONE;
}

/* CoreLib looks at errno even after a success. */
static Waitable *created(Waitable *object)
{
    errno = 0;
    return object;
}

static bool is_unnamed(const uint16_t *name, Error *err)
{
    return !name || !name[0] ||
           error_set(err, ERR_PLATFORM_NOT_SUPPORTED,
                     "The named version of this synchronization primitive is not supported on this platform.");
}

static Waitable *create_event(MAYBE_UNUSED void *security, const uint16_t *name, uint32_t flags,
                              MAYBE_UNUSED uint32_t access, Error *err)
{
    if (!is_unnamed(name, err))
        return NULL;
    return created(wait_new_event(flags & EVENT_MANUAL_RESET, flags & EVENT_INITIALLY_SET));
}

static Waitable *create_semaphore(MAYBE_UNUSED void *security, int32_t count, int32_t maximum, const uint16_t *name,
                                  MAYBE_UNUSED uint32_t flags, MAYBE_UNUSED uint32_t access, Error *err)
{
    return is_unnamed(name, err) ? created(wait_new_semaphore(count, maximum)) : NULL;
}

static Waitable *open_named(const uint16_t *name, unsigned flags, char *details, uint32_t details_size)
{
    Arena arena = arena_open();
    NamedMutex *mutex = NULL;
    NamedStatus status = named_mutex_open(thread_self(), utf16_string_to_utf8(&arena, name), flags, &mutex);
    if (details_size)
        (void)snprintf(details, details_size, "%s", status == NAMED_OPEN_FAILED ? strerror(errno) : "");
    arena_close(&arena);
    errno = (int)status;
    return mutex ? (Waitable *)((uintptr_t)mutex + NAMED_TAG) : NULL;
}

static Waitable *create_mutex(WideBool is_owned, const uint16_t *name, WideBool for_this_user, char *details,
                              uint32_t details_size)
{
    if (!name || !name[0])
        return created(wait_new_mutex(is_owned ? thread_self() : NULL));
    unsigned flags = NAMED_CREATE | (is_owned ? NAMED_OWNED_IF_CREATED : 0) | (for_this_user ? NAMED_FOR_THIS_USER : 0);
    return open_named(name, flags, details, details_size);
}

static Waitable *open_mutex(const uint16_t *name, WideBool for_this_user, char *details, uint32_t details_size)
{
    return open_named(name, for_this_user ? NAMED_FOR_THIS_USER : 0, details, details_size);
}

static WideBool close_handle(Waitable *handle)
{
    if (!is_valid(handle))
        return report(SIGNAL_WRONG_KIND);
    if (as_named(handle))
        named_mutex_close(thread_self(), as_named(handle));
    else
        wait_close(handle);
    return true;
}

static WideBool set_event(Waitable *handle)
{
    return report(is_waitable(handle) ? wait_set_event(handle) : SIGNAL_WRONG_KIND);
}

static WideBool reset_event(Waitable *handle)
{
    return report(is_waitable(handle) ? wait_reset_event(handle) : SIGNAL_WRONG_KIND);
}

static WideBool release_semaphore(Waitable *handle, int32_t count, int32_t *previous)
{
    return report(is_waitable(handle) ? wait_release_semaphore(handle, count, previous) : SIGNAL_WRONG_KIND);
}

static WideBool release_mutex(Waitable *handle)
{
    if (is_valid(handle) && as_named(handle))
        return report(named_mutex_release(thread_self(), as_named(handle)));
    return report(is_waitable(handle) ? wait_release_mutex(thread_self(), handle) : SIGNAL_WRONG_KIND);
}

static int32_t invalid_handle_error(Error *err)
{
    error_set(err, ERR_INVALID_OPERATION, "The handle is invalid.");
    return WAIT_FAILED;
}

static MAY_GC int32_t wait_named(NamedMutex *mutex, uint32_t count, int32_t timeout, Error *err)
{
    if (count == 1)
        return named_mutex_wait(thread_self(), mutex, timeout, err);
    error_set(err, ERR_PLATFORM_NOT_SUPPORTED,
              "Wait operations on multiple wait handles including a named synchronization primitive are not supported "
              "on this platform.");
    return WAIT_FAILED;
}

static MAY_GC int32_t wait_checked(Waitable *const *handles, uint32_t count, unsigned flags, int32_t timeout,
                                   Error *err)
{
    if (count > WAIT_MAX_OBJECTS) { /* SynchronizationContext.WaitHelper passes on any array */
        error_set(err, ERR_NOT_SUPPORTED, "The number of WaitHandles must be less than or equal to 64.");
        return WAIT_FAILED;
    }
    for (uint32_t index = 0; index < count; index++) {
        if (!is_valid(handles[index]))
            return invalid_handle_error(err);
        if (as_named(handles[index]))
            return wait_named(as_named(handles[index]), count, timeout, err);
    }
    return wait_for(thread_self(), handles, count, flags, timeout, err);
}

static int32_t wait_one(Waitable *handle, int32_t timeout, WideBool is_trivial, Error *err)
{
    return wait_checked(&handle, 1, is_trivial ? WAIT_UNINTERRUPTIBLE : 0, timeout, err);
}

static int32_t wait_one_prioritized(Waitable *handle, int32_t timeout, Error *err)
{
    return wait_checked(&handle, 1, WAIT_PRIORITIZED | WAIT_UNINTERRUPTIBLE, timeout, err);
}

static int32_t wait_multiple(Waitable *const *handles, uint32_t count, WideBool for_all, int32_t timeout, Error *err)
{
    return wait_checked(handles, count, for_all ? WAIT_ALL : 0, timeout, err);
}

static int32_t signal_and_wait(Waitable *to_signal, Waitable *to_wait_for, int32_t timeout, Error *err)
{
    if (!is_valid(to_signal) || !is_valid(to_wait_for))
        return invalid_handle_error(err);
    SignalStatus status = as_named(to_signal) ? named_mutex_release(thread_self(), as_named(to_signal))
                                              : wait_signal(thread_self(), to_signal);
    if (status == SIGNAL_NOT_OWNER)
        error_set(err, ERR_INVALID_OPERATION, "Attempt to release mutex not owned by caller.");
    return status == SIGNAL_DONE ? wait_one(to_wait_for, timeout, false, err) : (int32_t)status;
}

#include "corelib/waits.def"
