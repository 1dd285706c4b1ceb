#include "vm/named_mutex.h"

#include "os/shared_lock.h"
#include "vm/thread.h"

#include <limits.h>
#include <sha1.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_PAUSE_MILLISECONDS = 16 };

/* A process opens each file once, and sorts out its own threads here. */
struct NamedMutex {
    NamedMutex *next;
    SharedLock file;
    uint32_t users; /* handles, and the owner */
    Thread *owner;
    uint32_t depth;
};

/* Taken only in MODE_NATIVE, since its holder may wait for another process. */
static Mutex lock;
static _Atomic(NamedMutex *) mutexes;

static ThreadMode enter(Thread *self)
{
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    mutex_lock(&lock);
    return former;
}

static void leave(Thread *self, ThreadMode former)
{
    mutex_unlock(&lock);
    thread_switch_mode(self, former);
}

static bool skip_prefix(const char **name, const char *prefix)
{
    bool has_prefix = strncmp(*name, prefix, strlen(prefix)) == 0;
    *name += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

/* The scope goes into the hash. Returns NAMED_CREATED for a good name. */
static NamedStatus make_path(const char *name, bool is_private, char path[SHARED_LOCK_PATH_SIZE])
{
    bool is_global = skip_prefix(&name, "Global\\");
    if (!is_global)
        skip_prefix(&name, "Local\\");
    if (!*name)
        return NAMED_BAD_PARAMETER;
    if (strlen(name) > NAME_MAX)
        return NAMED_NAME_TOO_LONG;
    if (strpbrk(name, "/\\"))
        return NAMED_BAD_NAME;
    char scoped[2 * NAME_MAX];
    int length = snprintf(scoped, sizeof scoped, "%ld/%ld/%s", is_private ? (long)geteuid() : -1,
                          is_global ? -1 : (long)getsid(0), name);
    char digest[SHA1_DIGEST_STRING_LENGTH];
    (void)snprintf(path, SHARED_LOCK_PATH_SIZE, "/tmp/.claret-mutex-%s",
                   SHA1Data((uint8_t *)scoped, (size_t)length, digest));
    return NAMED_CREATED;
}

static void take(Thread *self, NamedMutex *mutex)
{
    mutex->users += mutex->depth++ == 0;
    mutex->owner = self;
}

static NamedStatus find_or_open(Thread *self, const char *path, unsigned flags, NamedMutex **result)
{
    for (*result = mutexes; *result; *result = (*result)->next) {
        if (strcmp((*result)->file.path, path) == 0) {
            (*result)->users++;
            return NAMED_EXISTED;
        }
    }
    NamedMutex *mutex = calloc(1, sizeof *mutex);
    if (!mutex)
        return NAMED_OPEN_FAILED;
    SharedLockRequest request = {path, flags & NAMED_CREATE, flags & NAMED_OWNED_IF_CREATED,
                                 flags & NAMED_FOR_THIS_USER};
    SharedLockOpening opening = shared_lock_open(&mutex->file, request);
    if (opening == SHARED_LOCK_ABSENT || opening == SHARED_LOCK_FAILED) {
        free(mutex);
        return opening == SHARED_LOCK_ABSENT ? NAMED_NOT_FOUND : NAMED_OPEN_FAILED;
    }
    mutex->users = 1;
    mutex->next = mutexes;
    mutexes = *result = mutex;
    if (opening == SHARED_LOCK_CREATED && request.holds_if_created)
        take(self, mutex);
    return opening == SHARED_LOCK_CREATED ? NAMED_CREATED : NAMED_EXISTED;
}

NamedStatus named_mutex_open(Thread *self, const char *name, unsigned flags, NamedMutex **mutex)
{
    char path[SHARED_LOCK_PATH_SIZE];
    NamedStatus status = make_path(name, flags & NAMED_FOR_THIS_USER, path);
    if (status != NAMED_CREATED)
        return status;
    ThreadMode former = enter(self);
    status = find_or_open(self, path, flags, mutex);
    leave(self, former);
    return status;
}

static void drop_user(NamedMutex *mutex)
{
    if (--mutex->users)
        return;
    if (mutexes == mutex)
        mutexes = mutex->next;
    for (NamedMutex *other = mutexes; other; other = other->next) {
        if (other->next == mutex)
            other->next = mutex->next;
    }
    shared_lock_close(&mutex->file);
    free(mutex);
}

static void disown(NamedMutex *mutex, bool is_abandoned)
{
    mutex->owner = NULL;
    mutex->depth = 0;
    shared_lock_release(&mutex->file, is_abandoned);
    drop_user(mutex);
}

/* An owner that closes the last handle can no longer release, and so abandons. */
void named_mutex_close(Thread *self, NamedMutex *mutex)
{
    ThreadMode former = enter(self);
    if (mutex->owner == self && mutex->users == 2) {
        mutex->users--;
        disown(mutex, true);
    } else {
        drop_user(mutex);
    }
    leave(self, former);
}

static int32_t try_take(Thread *self, NamedMutex *mutex)
{
    ThreadMode former = enter(self);
    bool was_abandoned = false;
    bool is_ours = mutex->owner ? mutex->owner == self : shared_lock_try(&mutex->file, &was_abandoned);
    if (is_ours)
        take(self, mutex);
    leave(self, former);
    if (!is_ours)
        return WAIT_TIMED_OUT;
    return was_abandoned ? WAIT_ABANDONED : WAIT_SIGNALED;
}

int32_t named_mutex_wait(Thread *self, NamedMutex *mutex, int32_t timeout, Error *err)
{
    Deadline deadline = deadline_after(timeout);
    for (int pause = 1;; pause = MIN(2 * pause, LONGEST_PAUSE_MILLISECONDS)) {
        int32_t result = try_take(self, mutex);
        if (result != WAIT_TIMED_OUT || deadline_passed(deadline))
            return result;
        Deadline next = deadline_after(pause);
        if (thread_park(self, MIN(deadline, next), true) == PARK_INTERRUPTED) {
            thread_interrupted_error(err);
            return WAIT_FAILED;
        }
    }
}

SignalStatus named_mutex_release(Thread *self, NamedMutex *mutex)
{
    ThreadMode former = enter(self);
    bool is_owner = mutex->owner == self;
    if (is_owner && --mutex->depth == 0)
        disown(mutex, false);
    leave(self, former);
    return is_owner ? SIGNAL_DONE : SIGNAL_NOT_OWNER;
}

void named_mutex_abandon_all(Thread *self)
{
    if (!mutexes)
        return;
    ThreadMode former = enter(self);
    for (NamedMutex *mutex = mutexes, *next; mutex; mutex = next) {
        next = mutex->next;
        if (mutex->owner == self)
            disown(mutex, true);
    }
    leave(self, former);
}
