/* Preloaded into claret: the write of an image stops halfway, as DISK says, by "kill" or because the disk is "full". */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write_half(int descriptor, const void *data, size_t size) __asm__("write");

ssize_t write_half(int descriptor, const void *data, size_t size)
{
    static const char magic[] = "claretim";
    if (size < sizeof magic || memcmp(data, magic, strlen(magic)) != 0)
        return syscall(SYS_write, descriptor, data, size);
    syscall(SYS_write, descriptor, data, size / 2);
    const char *disk = getenv("DISK");
    if (disk && strcmp(disk, "kill") == 0)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}
