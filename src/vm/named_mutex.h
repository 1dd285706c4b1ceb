/* vm/named_mutex.h: mutexes that processes share by name.
 * Each is a small file in /tmp, and the kernel's locks on it say who has it open and who owns it. So a process that
 * dies leaves nothing locked, and the next owner learns that the mutex was abandoned.
 * Guarantees: a name lasts for as long as any process has it open. Waiting is by polling, and is not fair.
 * Threads: any. Whatever may block on another process is MAY_GC, and does so in MODE_NATIVE. */
#pragma once

#include "vm/wait.h"

typedef struct NamedMutex NamedMutex;

/* Win32's codes. */
typedef enum NamedStatus {
    NAMED_CREATED = 0,
    NAMED_NOT_FOUND = 2,
    NAMED_BAD_PARAMETER = 87,
    NAMED_OPEN_FAILED = 110, /* errno says why */
    NAMED_BAD_NAME = 123,
    NAMED_EXISTED = 183,
    NAMED_NAME_TOO_LONG = 206,
} NamedStatus;

enum { NAMED_CREATE = 1, NAMED_OWNED_IF_CREATED = 2, NAMED_FOR_THIS_USER = 4 };

/* `name` may start with "Global\", or with "Local\" or nothing for this session alone. Sets `*mutex` if the status is
 * NAMED_CREATED or NAMED_EXISTED. */
MAY_GC NamedStatus named_mutex_open(Thread *self, const char *name, unsigned flags, NamedMutex **mutex);
MAY_GC void named_mutex_close(Thread *self, NamedMutex *mutex);

/* As wait_for does, for one object. */
MAY_GC int32_t named_mutex_wait(Thread *self, NamedMutex *mutex, int32_t timeout, Error *err);
MAY_GC SignalStatus named_mutex_release(Thread *self, NamedMutex *mutex);

/* A thread calls this as it ends. */
MAY_GC void named_mutex_abandon_all(Thread *self);
