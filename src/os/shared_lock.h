/* os/shared_lock.h: a lock that processes share through a file, and that the kernel frees when its holder dies.
 * Guarantees: the lock exists while some process has it open; a file that nobody has open counts as absent.
 * Threads: a SharedLock has one user at a time. Opening and closing may wait briefly for another process. */
#pragma once

#include "base/common.h"

enum { SHARED_LOCK_PATH_SIZE = 96 };

typedef struct SharedLock {
    int file;
    char path[SHARED_LOCK_PATH_SIZE];
} SharedLock;

typedef struct SharedLockRequest {
    const char *path;
    bool creates;
    bool holds_if_created;
    bool is_private; /* the file must belong to this user, and others may not open it */
} SharedLockRequest;

typedef enum SharedLockOpening {
    SHARED_LOCK_CREATED,
    SHARED_LOCK_EXISTED,
    SHARED_LOCK_ABSENT,
    SHARED_LOCK_FAILED, /* errno says why */
} SharedLockOpening;

SharedLockOpening shared_lock_open(SharedLock *lock, SharedLockRequest request);
void shared_lock_close(SharedLock *lock);

/* Never waits. `was_abandoned` says whether the last holder died, or said so when it let go. */
MUST_USE bool shared_lock_try(SharedLock *lock, bool *was_abandoned);
void shared_lock_release(SharedLock *lock, bool is_abandoned);
