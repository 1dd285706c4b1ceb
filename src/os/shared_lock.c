#include "os/shared_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The bytes whose locks we use. The file's length is 1 from each taking until a proper release, and otherwise 0. */
typedef enum LockedByte {
    BYTE_GATE,     /* exclusive, while a process arrives or leaves */
    BYTE_PRESENCE, /* shared, by all who have the lock open */
    BYTE_HOLDER,
} LockedByte;

static bool lock_byte(int file, int command, short type, LockedByte byte)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (fcntl(file, command, &range) != 0) {
        if (errno != EINTR)
            return false;
    }
    return true;
}

static bool is_alone(int file)
{
    return lock_byte(file, F_OFD_SETLK, F_WRLCK, BYTE_PRESENCE);
}

static void set_marked(int file, bool is_marked)
{
    (void)!ftruncate(file, is_marked); /* a failure only misreports abandonment */
}

/* O_CREAT on another user's file is refused in a sticky folder, so it comes second. */
static int open_file(SharedLockRequest request)
{
    const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    for (;;) {
        int file = open(request.path, flags);
        if (file >= 0 || errno != ENOENT || !request.creates)
            return file;
        file = open(request.path, flags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
        if (file >= 0 && !request.is_private)
            fchmod(file, DEFFILEMODE);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

/* The file may be some other program's if it has a second name. */
static bool is_trusted(const struct stat *status, bool is_private)
{
    errno = EACCES;
    return S_ISREG(status->st_mode) && status->st_nlink <= 1 && (!is_private || status->st_uid == geteuid());
}

/* Returns inside the gate. Whoever left last may have removed the file meanwhile. */
static int open_and_enter(SharedLockRequest request)
{
    for (;;) {
        int file = open_file(request);
        if (file < 0)
            return file;
        struct stat status;
        bool has_entered = fstat(file, &status) == 0 && is_trusted(&status, request.is_private) &&
                           lock_byte(file, F_OFD_SETLKW, F_WRLCK, BYTE_GATE) && fstat(file, &status) == 0;
        if (has_entered && status.st_nlink)
            return file;
        int reason = errno;
        close(file);
        errno = reason;
        if (!has_entered)
            return -1;
    }
}

/* Unlocking is explicit, since a child between fork and exec shares the locks. */
static void leave_for_good(SharedLock *lock)
{
    if (is_alone(lock->file))
        unlink(lock->path);
    lock_byte(lock->file, F_OFD_SETLK, F_UNLCK, BYTE_PRESENCE);
    lock_byte(lock->file, F_OFD_SETLK, F_UNLCK, BYTE_GATE);
    close(lock->file);
}

SharedLockOpening shared_lock_open(SharedLock *lock, SharedLockRequest request)
{
    (void)snprintf(lock->path, sizeof lock->path, "%s", request.path);
    lock->file = open_and_enter(request);
    if (lock->file < 0)
        return errno == ENOENT && !request.creates ? SHARED_LOCK_ABSENT : SHARED_LOCK_FAILED;
    bool is_new = is_alone(lock->file);
    if (is_new && !request.creates) {
        leave_for_good(lock);
        return SHARED_LOCK_ABSENT;
    }
    if (is_new)
        set_marked(lock->file, request.holds_if_created);
    if (is_new && request.holds_if_created)
        lock_byte(lock->file, F_OFD_SETLK, F_WRLCK, BYTE_HOLDER);
    lock_byte(lock->file, F_OFD_SETLK, F_RDLCK, BYTE_PRESENCE);
    lock_byte(lock->file, F_OFD_SETLK, F_UNLCK, BYTE_GATE);
    return is_new ? SHARED_LOCK_CREATED : SHARED_LOCK_EXISTED;
}

void shared_lock_close(SharedLock *lock)
{
    lock_byte(lock->file, F_OFD_SETLKW, F_WRLCK, BYTE_GATE);
    leave_for_good(lock);
}

bool shared_lock_try(SharedLock *lock, bool *was_abandoned)
{
    if (!lock_byte(lock->file, F_OFD_SETLK, F_WRLCK, BYTE_HOLDER))
        return false;
    *was_abandoned = lseek(lock->file, 0, SEEK_END) > 0;
    set_marked(lock->file, true);
    return true;
}

void shared_lock_release(SharedLock *lock, bool is_abandoned)
{
    set_marked(lock->file, is_abandoned);
    lock_byte(lock->file, F_OFD_SETLK, F_UNLCK, BYTE_HOLDER);
}
