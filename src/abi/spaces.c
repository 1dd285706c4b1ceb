#include "abi/spaces.h"

#include "os/clock.h"
#include "os/memory.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#define MEBIBYTE ((size_t)1 << 20)
#define ADDRESS_LIMIT (2047 * MEBIBYTE)

enum { CHUNK_UNIT = 4096, BASE_ALIGNMENT = 64 * 1024, SEARCH_STEP = 64 };

typedef struct FreeChunk {
    struct FreeChunk *next;
    size_t size;
} FreeChunk;

typedef struct Range {
    const char *contents;
    size_t size;
    uint8_t *start;
    _Atomic size_t used;
    size_t accessible;
    FreeChunk *free_chunks; /* zero past their headers */
} Range;

static Range ranges[SPACE_COUNT] = {
    [SPACE_LOADER] = {.contents = "types and methods", .size = 640 * MEBIBYTE},
    [SPACE_PROCESS] = {.contents = "statics and call cells", .size = 256 * MEBIBYTE},
    [SPACE_COLLECTIBLE] = {.contents = "collectible types and methods", .size = 256 * MEBIBYTE},
    [SPACE_CODE] = {.contents = "compiled code", .size = 512 * MEBIBYTE},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t random_word(void)
{
    uint64_t word;
    return getrandom(&word, sizeof word, GRND_NONBLOCK) == sizeof word ? word : clock_nanoseconds();
}

/* Searches downwards and wraps around, from a random base or else from the highest. */
static uint8_t *reserve(size_t size, bool is_random)
{
    size_t choices = (ADDRESS_LIMIT - SPACES_LOWEST_ADDRESS - size) / BASE_ALIGNMENT;
    size_t choice = is_random ? random_word() % choices : 0;
    for (size_t tried = 0; tried < choices; tried += SEARCH_STEP) {
        void *wanted = (void *)(ADDRESS_LIMIT - size - (choice + tried) % choices * BASE_ALIGNMENT);
        void *base =
            mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
        if (base == wanted)
            return base;
        if (base != MAP_FAILED) /* before Linux 4.17 the address is only a hint */
            munmap(base, size);
    }
    return NULL;
}

static bool reserve_together(void)
{
    size_t total = 0;
    for (Space space = 0; space < SPACE_COUNT; space++)
        total += ranges[space].size;
    uint8_t *next = reserve(total, true);
    if (!next)
        return false;
    for (Space space = 0; space < SPACE_COUNT; space++) {
        ranges[space].start = next;
        next += ranges[space].size;
    }
    return true;
}

/* The C heap of a program that is not position-independent starts anywhere in the first GiB, and so may split the
 * free addresses in two. The spaces still fit around it if they are packed, the largest first. */
static bool reserve_apart(Error *err)
{
    static const Space by_size[SPACE_COUNT] = {SPACE_LOADER, SPACE_CODE, SPACE_PROCESS, SPACE_COLLECTIBLE};
    for (size_t index = 0; index < SPACE_COUNT; index++) {
        Range *range = &ranges[by_size[index]];
        range->start = range->start ? range->start : reserve(range->size, false);
        if (!range->start)
            return error_set(err, ERR_OUT_OF_MEMORY, "cannot reserve %zu MiB of addresses below 2 GiB for %s: %s",
                             range->size / MEBIBYTE, range->contents, strerror(errno));
    }
    return true;
}

bool spaces_start(Error *err)
{
    return (!ranges[SPACE_LOADER].start && reserve_together()) || reserve_apart(err);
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
    size = align_up(size, CHUNK_UNIT);
    pthread_mutex_lock(&lock);
    void *chunk = take_free_chunk(range, size);
    if (!chunk)
        chunk = take_fresh_chunk(range, size);
    pthread_mutex_unlock(&lock);
    return chunk;
}

static void *acquire_loader_chunk(MAYBE_UNUSED const ArenaSource *source, size_t size)
{
    return acquire(&ranges[SPACE_LOADER], size);
}

static void *acquire_process_chunk(MAYBE_UNUSED const ArenaSource *source, size_t size)
{
    return acquire(&ranges[SPACE_PROCESS], size);
}

static void release(void *memory, size_t size)
{
    bool is_loader_data = (uintptr_t)memory - (uintptr_t)ranges[SPACE_LOADER].start < ranges[SPACE_LOADER].size;
    Range *range = &ranges[is_loader_data ? SPACE_LOADER : SPACE_PROCESS];
    size = align_up(size, CHUNK_UNIT);
    memory_discard(memory, size);
    FreeChunk *chunk = memory;
    pthread_mutex_lock(&lock);
    *chunk = (FreeChunk){range->free_chunks, size};
    range->free_chunks = chunk;
    pthread_mutex_unlock(&lock);
}

Arena space_open_arena(Space space)
{
    static const ArenaSource sources[] = {
        [SPACE_LOADER] = {.acquire = acquire_loader_chunk, .release = release},
        [SPACE_PROCESS] = {.acquire = acquire_process_chunk, .release = release},
    };
    ASSERT(space < COUNT_OF(sources));
    return arena_open_from(&sources[space]);
}

bool space_is_in_use(uintptr_t address)
{
    return address - (uintptr_t)ranges[SPACE_LOADER].start < ranges[SPACE_LOADER].used ||
           address - (uintptr_t)ranges[SPACE_PROCESS].start < ranges[SPACE_PROCESS].used;
}

Bytes space_range(Space space)
{
    return (Bytes){ranges[space].start, ranges[space].size};
}
