/* Native resources that a finalizer releases while a native call uses them. Each thread remembers the last integers
 * that it read from objects with finalizers. There is a hole if it passes one to native code, and the finalizer of that
 * very object hands over the same integer before the call has returned. */
#include "check/hooks.h"
#include "check/report.h"

#include "gc/handles.h"
#include "vm/finalizer.h"

enum {
    REMEMBERED = 8,
    LOWEST_ADDRESS = 1 << 20, /* a smaller number, such as a file descriptor, may well come up again by chance */
};

typedef enum HandleState { HANDLE_FORGOTTEN, HANDLE_OPEN, HANDLE_RELEASED } HandleState;

typedef struct NativeHandle {
    HandleState state;
    uintptr_t value;
    GcHandle owner; /* weak, and still set while the finalizer runs */
    const Type *type;
    Site read_at;
    Site released_at;
} NativeHandle;

typedef struct History {
    struct History *next;
    Mutex lock; /* against the finalizer thread */
    NativeHandle handles[REMEMBERED];
    unsigned count;
} History;

static Mutex list_lock;
static Arena arena;
static _Atomic(History *) histories;
static _Thread_local History *own;

static History *new_history(void)
{
    mutex_lock(&list_lock);
    History *history = ARENA_NEW(&arena, History);
    for (size_t index = 0; index < REMEMBERED; index++)
        history->handles[index].owner = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, NULL);
    history->next = histories;
    histories = history;
    mutex_unlock(&list_lock);
    return history;
}

/* There is at most one for each value. The caller holds the history's lock. */
static NativeHandle *find(History *history, uintptr_t value)
{
    for (NativeHandle *handle = history->handles; handle < history->handles + REMEMBERED; handle++) {
        if (handle->state != HANDLE_FORGOTTEN && handle->value == value)
            return handle;
    }
    return NULL;
}

void handles_load(Object *owner, uintptr_t value)
{
    if (!type_has_finalizer(type_of(owner)) || value == 0 || value == UINTPTR_MAX)
        return;
    if (!own)
        own = new_history();
    Site site = site_current();
    mutex_lock(&own->lock);
    NativeHandle *handle = find(own, value);
    if (!handle)
        handle = &own->handles[own->count++ % REMEMBERED];
    *handle = (NativeHandle){HANDLE_OPEN, value, handle->owner, report_lasting_type(owner), site, NULL};
    gc_handle_set(handle->owner, owner);
    mutex_unlock(&own->lock);
}

void handles_hand_over(uintptr_t value)
{
    /* No other thread changes the finalizer thread's history. */
    const NativeHandle *released = own && finalizer_is(thread_self()) ? find(own, value) : NULL;
    for (History *history = histories; released && history; history = history->next) {
        if (history == own)
            continue;
        mutex_lock(&history->lock);
        NativeHandle *handle = find(history, value);
        if (handle && gc_handle_get(handle->owner) == gc_handle_get(released->owner)) {
            handle->state = HANDLE_RELEASED;
            handle->released_at = site_current();
        }
        mutex_unlock(&history->lock);
    }
}

void handles_check_argument(uintptr_t value)
{
    if (!own)
        return;
    mutex_lock(&own->lock);
    const NativeHandle *found = find(own, value);
    NativeHandle handle = found ? *found : (NativeHandle){0};
    mutex_unlock(&own->lock);
    if (handle.state != HANDLE_RELEASED || !handle.read_at)
        return;
    report_begin("an object was finalized while a native call needed its handle");
    report_line("object", "%s", report_type_name(handle.type));
    report_site("handle read", handle.read_at);
    report_site("native call", site_current());
    report_site("released in", handle.released_at);
    report_end("An object can be finalized as soon as its last field has been read, even while one of its\n"
               "methods runs. Call GC.KeepAlive on it after the native call, or keep the handle in a\n"
               "SafeHandle and pass that.");
}

static void forget_where(bool (*is_doubtful)(const NativeHandle *handle, uintptr_t value), uintptr_t value)
{
    if (!own)
        return;
    mutex_lock(&own->lock);
    for (NativeHandle *handle = own->handles; handle < own->handles + REMEMBERED; handle++) {
        if (is_doubtful(handle, value))
            handle->state = HANDLE_FORGOTTEN;
    }
    mutex_unlock(&own->lock);
}

static bool is_released_number(const NativeHandle *handle, MAYBE_UNUSED uintptr_t value)
{
    return handle->state == HANDLE_RELEASED && handle->value < LOWEST_ADDRESS;
}

static bool is_released_or_number(const NativeHandle *handle, MAYBE_UNUSED uintptr_t value)
{
    return handle->state == HANDLE_RELEASED || handle->value < LOWEST_ADDRESS;
}

static bool is_released_as(const NativeHandle *handle, uintptr_t value)
{
    return handle->state == HANDLE_RELEASED && handle->value == value;
}

void handles_begin_native_call(void)
{
    forget_where(is_released_number, 0);
}

/* The call may have handed out a released handle's value again. */
void handles_end_native_call(void)
{
    if (!finalizer_is(thread_self()))
        forget_where(is_released_or_number, 0);
}

void handles_renew(uintptr_t value)
{
    forget_where(is_released_as, value);
}
