#include "os/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static void *map(void *address, size_t size, int protection, int flags, int file)
{
    int saved_errno = errno;
    void *mapped = mmap(address, size, protection, flags, file, 0);
    errno = saved_errno;
    return mapped == MAP_FAILED ? NULL : mapped;
}

static bool advise(void *address, size_t size, int advice)
{
    int saved_errno = errno;
    int status = madvise(address, size, advice);
    errno = saved_errno;
    return status == 0;
}

void *memory_map(size_t size)
{
    return map(NULL, size, PROT_READ | PROT_WRITE, ANONYMOUS, -1);
}

void *memory_reserve(size_t size, size_t alignment)
{
    size_t slack = alignment > MEMORY_PAGE_SIZE ? alignment : 0;
    uint8_t *start = map(NULL, size + slack, PROT_NONE, ANONYMOUS, -1);
    if (!start || !slack)
        return start;
    size_t before = align_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (before)
        memory_unmap(start, before);
    memory_unmap(start + before + size, slack - before);
    return start + before;
}

bool memory_reserve_at(void *address, size_t size)
{
    void *mapped = map(address, size, PROT_NONE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
    if (mapped && mapped != address) /* old kernels take the address as a hint */
        memory_unmap(mapped, size);
    return mapped == address;
}

bool memory_protect(void *address, size_t size, MemoryAccess access)
{
    static const int protections[] = {
        [MEMORY_NONE] = PROT_NONE,
        [MEMORY_READ] = PROT_READ,
        [MEMORY_READ_WRITE] = PROT_READ | PROT_WRITE,
        [MEMORY_READ_EXECUTE] = PROT_READ | PROT_EXEC,
    };
    int saved_errno = errno;
    int status = mprotect(address, size, protections[access]);
    errno = saved_errno;
    return status == 0;
}

void memory_unmap(void *address, size_t size)
{
    int status = munmap(address, size);
    ASSERT(status == 0);
}

void memory_discard(void *address, size_t size)
{
    uint8_t *start = address;
    size_t head = MIN(align_up((uintptr_t)start, MEMORY_PAGE_SIZE) - (uintptr_t)start, size);
    size_t tail = (size - head) % MEMORY_PAGE_SIZE;
    /* The kernel refuses for pages that the program has locked, and callers rely on the zeros. */
    if (!advise(start + head, size - head - tail, MADV_DONTNEED))
        head = size - tail;
    __builtin_memset(start, 0, head);
    __builtin_memset(start + size - tail, 0, tail);
}

void memory_populate(void *address, size_t size)
{
    advise(address, size, MADV_POPULATE_WRITE);
}

void memory_prefer_huge_pages(void *address, size_t size)
{
    advise(address, size, MADV_HUGEPAGE);
}
