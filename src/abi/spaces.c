#include "abi/spaces.h"

#include "os/clock.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#define MEBIBYTE ((size_t)1 << 20)
#define LOWEST_BASE (16 * MEBIBYTE) /* keeps small integers from looking like types */
#define ADDRESS_LIMIT (2047 * MEBIBYTE)

enum { PAGE_BYTES = 4096, BASE_ALIGNMENT = 64 * 1024, PLACEMENT_ATTEMPTS = 32 };

typedef struct FreeChunk {
    struct FreeChunk *next;
    size_t size;
} FreeChunk;

typedef struct Range {
    const char *contents;
    size_t size;
    uint8_t *start;
    size_t used;
    size_t accessible;
    FreeChunk *free_chunks; /* zero past their headers */
} Range;

static Range ranges[SPACE_COUNT] = {
    [SPACE_LOADER] = {.contents = "types and methods", .size = 640 * MEBIBYTE},
    [SPACE_PROCESS] = {.contents = "statics and call cells", .size = 256 * MEBIBYTE},
    [SPACE_CODE] = {.contents = "compiled code", .size = 512 * MEBIBYTE},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t random_word(void)
{
    uint64_t word;
    return getrandom(&word, sizeof word, GRND_NONBLOCK) == sizeof word ? word : clock_nanoseconds();
}

static uint8_t *reserve_at_random(size_t size)
{
    size_t choices = (ADDRESS_LIMIT - LOWEST_BASE - size) / BASE_ALIGNMENT;
    for (int attempt = 0; attempt < PLACEMENT_ATTEMPTS; attempt++) {
        void *wanted = (void *)(LOWEST_BASE + random_word() % choices * BASE_ALIGNMENT);
        void *base =
            mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
        if (base == wanted)
            return base;
        if (base != MAP_FAILED) /* before Linux 4.17 the address is only a hint */
            munmap(base, size);
    }
    return NULL;
}

bool spaces_start(Error *err)
{
    if (ranges[SPACE_LOADER].start)
        return true;
    size_t total = 0;
    for (Space space = 0; space < SPACE_COUNT; space++)
        total += ranges[space].size;
    uint8_t *next = reserve_at_random(total);
    if (!next)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot reserve %zu MiB of addresses below 2 GiB: %s",
                         total / MEBIBYTE, strerror(errno));
    for (Space space = 0; space < SPACE_COUNT; space++) {
        ranges[space].start = next;
        next += ranges[space].size;
    }
    return true;
}

static void *take_free_chunk(Range *range, size_t size)
{
    for (FreeChunk **link = &range->free_chunks; *link; link = &(*link)->next) {
        FreeChunk *chunk = *link;
        if (chunk->size == size) {
            *link = chunk->next;
            return memset(chunk, 0, sizeof *chunk);
        }
    }
    return NULL;
}

static void *take_fresh_chunk(Range *range, size_t size)
{
    if (size > range->size - range->used)
        fatal("out of memory: the %zu MiB for %s are full", range->size / MEBIBYTE, range->contents);
    if (range->used + size > range->accessible) {
        size_t accessible = align_up(range->used + size, MEBIBYTE);
        if (mprotect(range->start + range->accessible, accessible - range->accessible, PROT_READ | PROT_WRITE) != 0)
            return NULL;
        range->accessible = accessible;
    }
    void *chunk = range->start + range->used;
    range->used += size;
    return chunk;
}

static void *acquire(Range *range, size_t size)
{
    ASSERT(range->start);
    size = align_up(size, PAGE_BYTES);
    pthread_mutex_lock(&lock);
    void *chunk = take_free_chunk(range, size);
    if (!chunk)
        chunk = take_fresh_chunk(range, size);
    pthread_mutex_unlock(&lock);
    return chunk;
}

static void *acquire_loader_chunk(size_t size)
{
    return acquire(&ranges[SPACE_LOADER], size);
}

static void *acquire_process_chunk(size_t size)
{
    return acquire(&ranges[SPACE_PROCESS], size);
}

static void release(void *memory, size_t size)
{
    Range *range = &ranges[(uint8_t *)memory < ranges[SPACE_PROCESS].start ? SPACE_LOADER : SPACE_PROCESS];
    size = align_up(size, PAGE_BYTES);
    if (madvise(memory, size, MADV_DONTNEED) != 0)
        memset(memory, 0, size);
    FreeChunk *chunk = memory;
    pthread_mutex_lock(&lock);
    *chunk = (FreeChunk){range->free_chunks, size};
    range->free_chunks = chunk;
    pthread_mutex_unlock(&lock);
}

Arena space_open_arena(Space space)
{
    static const ArenaSource sources[] = {
        [SPACE_LOADER] = {acquire_loader_chunk, release},
        [SPACE_PROCESS] = {acquire_process_chunk, release},
    };
    ASSERT(space < COUNT_OF(sources));
    return arena_open_from(&sources[space]);
}

Bytes space_range(Space space)
{
    return (Bytes){ranges[space].start, ranges[space].size};
}
