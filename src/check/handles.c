/* Native resources that a finalizer releases while a native call uses them. Each thread remembers the last integers
 * that it read from objects and that may be handles. There is a hole if it passes one to native code, and before the
 * call has returned that object is unreachable and a finalizer hands over the same integer. */
#include "check/hooks.h"
#include "check/report.h"

#include "gc/gc.h"
#include "gc/handles.h"
#include "gc/watch.h"
#include "vm/finalizer.h"

enum {
    REMEMBERED = 8,
    LOWEST_ADDRESS = 1 << 20, /* a smaller number, such as a file descriptor, may well come up again by chance */
};

typedef enum HandleState { HANDLE_FORGOTTEN, HANDLE_OPEN, HANDLE_RELEASED } HandleState;

typedef struct NativeHandle {
    HandleState state;
    uintptr_t value;
    GcHandle owner; /* weak */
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
        history->handles[index].owner = gc_handle_new(GC_HANDLE_WEAK, NULL);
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

static bool is_address(uintptr_t value)
{
    return value >= LOWEST_ADDRESS;
}

void handles_load(const uint8_t *field, uintptr_t value)
{
    Object *owner = (intptr_t)value > 0 && gc_contains(field) ? gc_object_at(field) : NULL;
    /* An object without a finalizer may belong to one that has. */
    if (!owner || !(type_has_finalizer(type_of(owner)) || is_address(value)))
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

/* A small number counts only if the finalizer too has read it from an object of that type. */
static bool is_finalizing(const NativeHandle *handle)
{
    if (gc_handle_get(handle->owner))
        return false;
    const NativeHandle *read = own ? find(own, handle->value) : NULL; /* no other thread changes this history */
    return is_address(handle->value) || (read && read->type == handle->type);
}

void handles_hand_over(uintptr_t value)
{
    if (!finalizer_is(thread_self()))
        return;
    for (History *history = histories; history; history = history->next) {
        if (history == own)
            continue;
        mutex_lock(&history->lock);
        NativeHandle *handle = find(history, value);
        if (handle && is_finalizing(handle)) {
            handle->state = HANDLE_RELEASED;
            handle->released_at = site_current();
        }
        mutex_unlock(&history->lock);
    }
}

static NativeHandle recall(uintptr_t value)
{
    if (!own)
        return (NativeHandle){0};
    mutex_lock(&own->lock);
    const NativeHandle *found = find(own, value);
    NativeHandle handle = found ? *found : (NativeHandle){0};
    mutex_unlock(&own->lock);
    return handle;
}

void handles_pass_to_native(uintptr_t value)
{
    handles_hand_over(value);
    handles_check_argument(value);
    if (recall(value).state == HANDLE_OPEN) /* a callback may yet drop its owner */
        schedule_note_hazard();
}

void handles_check_argument(uintptr_t value)
{
    NativeHandle handle = recall(value);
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
    return handle->state == HANDLE_RELEASED && !is_address(handle->value);
}

static bool is_released_or_number(const NativeHandle *handle, MAYBE_UNUSED uintptr_t value)
{
    return handle->state == HANDLE_RELEASED || !is_address(handle->value);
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
