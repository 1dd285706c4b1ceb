#include "os/code_memory.h"

#include "os/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint8_t *executable;
static int protection;
static int backing_file = -1; /* only under an emulator */

/* perf consults a perf map only for anonymous memory, so that is the first choice. */
static void *map_anonymous_views(void *address, size_t size)
{
    void *writable = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (writable == MAP_FAILED)
        return NULL;
    /* An old size of zero maps the same pages again. */
    if (mremap(writable, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) == address &&
        mprotect(address, size, protection) == 0 && madvise(writable, size, MADV_DONTFORK) == 0)
        return writable;
    munmap(writable, size);
    return NULL;
}

static bool map_executable(size_t offset, size_t size)
{
    void *address = (void *)(executable + offset);
    return mmap(address, size, protection, MAP_SHARED | MAP_FIXED, backing_file, (off_t)offset) == address;
}

static void *map_file_views(size_t size)
{
    backing_file = memfd_create("claret-code", MFD_CLOEXEC);
    if (backing_file < 0 || ftruncate(backing_file, (off_t)size) != 0 || !map_executable(0, size))
        return NULL;
    void *writable = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, backing_file, 0);
    if (writable == MAP_FAILED)
        return NULL;
    madvise(writable, size, MADV_DONTFORK);
    return writable;
}

void *code_memory_map(void *address, size_t size, bool is_guarded)
{
    int saved_errno = errno;
    executable = address;
    protection = PROT_READ | PROT_EXEC | (is_guarded ? code_memory_guard_protection() : 0);
    void *writable = map_anonymous_views(address, size);
    if (!writable)
        writable = map_file_views(size); /* emulators lack that use of mremap */
    code_memory_prepare();
    errno = saved_errno;
    return writable;
}

/* An emulator does not see stores through the other view, and keeps its translation until the page is mapped anew. */
static void map_again(Bytes code)
{
    int saved_errno = errno;
    size_t offset = (size_t)(code.data - executable);
    size_t lead = offset % MEMORY_PAGE_SIZE;
    if (!map_executable(offset - lead, align_up(lead + code.size, MEMORY_PAGE_SIZE)))
        fatal("cannot map the pages of compiled code again");
    errno = saved_errno;
}

void code_memory_publish(Bytes code, bool was_used)
{
    if (was_used && backing_file >= 0)
        map_again(code);
    code_memory_synchronize(code);
}
