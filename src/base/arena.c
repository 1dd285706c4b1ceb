#include "base/arena.h"

#include "base/poison.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = (IS_SANITIZED ? 8 : 64) * 1024, /* without spares, each brief arena zeroes and poisons a chunk */
    HUGE_CHUNK_SIZE = 2 * 1024 * 1024,
    LEAST_HUGE_ARENA = 2 * HUGE_CHUNK_SIZE, /* huge pages spare faults and TLB misses, and now waste at most a third */
    WASTE_FRACTION = 4, /* a chunk with more room than this is not abandoned for a block that does not fit */
    SPARE_CHUNK_LIMIT = IS_SANITIZED ? 0 : 64, /* the sanitizer must see what is freed */
};

/* The first of an arena's chunks is the one being filled. */
typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;   /* with this header */
    size_t before; /* the size of the chunks that were filled before it */
} ArenaChunk;

typedef struct NestedArena {
    struct NestedArena *next;
    Arena arena;
} NestedArena;

/* Chunks of CHUNK_SIZE from this thread's closed arenas, zero past their headers. */
static _Thread_local struct {
    ArenaChunk *chunks;
    uint32_t count;
    bool freed_at_exit;
} spares;

static pthread_key_t thread_exit_key;

/* Many arenas use a page or two of their chunk, and calloc would touch all of it. */
static bool is_mapped(size_t size)
{
    return (size == CHUNK_SIZE || size >= HUGE_CHUNK_SIZE) && !IS_SANITIZED;
}

static void *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* The kernel gives a huge page only to an aligned range, so a part at the end may have small ones. */
static void *map_huge(size_t size)
{
    size_t span = align_up(size, HUGE_CHUNK_SIZE);
    uint8_t *wide = map(span + HUGE_CHUNK_SIZE);
    if (!wide)
        return NULL;
    size_t lead = align_up((uintptr_t)wide, HUGE_CHUNK_SIZE) - (uintptr_t)wide;
    size_t kept = align_up(size, (size_t)sysconf(_SC_PAGESIZE));
    if (lead)
        munmap(wide, lead);
    munmap(wide + lead + kept, span + HUGE_CHUNK_SIZE - lead - kept);
    madvise(wide + lead, size, MADV_HUGEPAGE);
    return wide + lead;
}

static void *take_zeroed(size_t size)
{
    if (!is_mapped(size))
        return calloc(1, size);
    return size == CHUNK_SIZE ? map(size) : map_huge(size);
}

static void give_back(ArenaChunk *chunk)
{
    if (is_mapped(chunk->size))
        munmap(chunk, chunk->size);
    else
        free(chunk);
}

static void free_spares(MAYBE_UNUSED void *unused)
{
    while (spares.chunks) {
        ArenaChunk *chunk = spares.chunks;
        spares.chunks = chunk->next;
        give_back(chunk);
    }
    spares.count = 0;
    spares.freed_at_exit = false;
}

static void create_thread_exit_key(void)
{
    ASSERT(pthread_key_create(&thread_exit_key, free_spares) == 0);
}

static void keep_spare(ArenaChunk *chunk, size_t used)
{
    if (UNLIKELY(!spares.freed_at_exit)) {
        static pthread_once_t created = PTHREAD_ONCE_INIT;
        pthread_once(&created, create_thread_exit_key);
        spares.freed_at_exit = pthread_setspecific(thread_exit_key, &spares) == 0;
    }
    memset(chunk + 1, 0, used - sizeof *chunk);
    chunk->next = spares.chunks;
    spares.chunks = chunk;
    spares.count++;
}

static ArenaChunk *acquire_chunk(const Arena *arena, size_t size)
{
    if (!arena->source && size == CHUNK_SIZE && spares.chunks) {
        ArenaChunk *spare = spares.chunks;
        spares.chunks = spare->next;
        spares.count--;
        return spare;
    }
    int saved_errno = errno;
    ArenaChunk *chunk = arena->source ? arena->source->acquire(arena->source, size) : take_zeroed(size);
    if (!chunk)
        fatal("out of memory: cannot allocate %zu bytes", size);
    /* An arena that has filled one chunk will likely fill the next, and one request costs less than a fault for each
     * page. A kernel before 5.14 refuses it, and takes the faults. */
    if (size == CHUNK_SIZE && arena->chunks && !IS_SANITIZED)
        madvise(chunk, size, MADV_POPULATE_WRITE);
    errno = saved_errno;
    chunk->size = size;
    POISON(chunk + 1, size - sizeof *chunk);
    return chunk;
}

static void release_chunk(const Arena *arena, ArenaChunk *chunk)
{
    bool is_being_filled = (uint8_t *)chunk + chunk->size == arena->end;
    UNPOISON(chunk, chunk->size);
    if (arena->source)
        arena->source->release(chunk, chunk->size);
    else if (chunk->size != CHUNK_SIZE || spares.count == SPARE_CHUNK_LIMIT)
        give_back(chunk);
    else
        keep_spare(chunk, is_being_filled ? (size_t)(arena->next - (uint8_t *)chunk) : chunk->size);
}

Arena arena_open(void)
{
    return arena_open_from(NULL);
}

Arena arena_open_from(const ArenaSource *source)
{
    /* Not null, so that even an empty block has an address. */
    static uint64_t no_room;
    return (Arena){.next = (uint8_t *)&no_room, .end = (uint8_t *)&no_room, .source = source};
}

Arena *arena_open_nested(Arena *outer)
{
    NestedArena *nested = ARENA_NEW(outer, NestedArena);
    *nested = (NestedArena){outer->nested, arena_open_from(outer->source)};
    outer->nested = nested;
    return &nested->arena;
}

void arena_close(Arena *arena)
{
    for (NestedArena *nested = arena->nested; nested; nested = nested->next)
        arena_close(&nested->arena);
    ArenaChunk *chunk = arena->chunks;
    while (chunk) {
        ArenaChunk *next = chunk->next;
        release_chunk(arena, chunk);
        chunk = next;
    }
    *arena = arena_open_from(arena->source);
}

static void *allocate_large(Arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX)
        fatal("out of memory: cannot allocate %zu bytes", size);
    ArenaChunk *chunk = acquire_chunk(arena, sizeof *chunk + size);
    chunk->before = 0;
    ArenaChunk **link = arena->chunks ? &arena->chunks->next : &arena->chunks;
    chunk->next = *link;
    *link = chunk;
    return chunk + 1;
}

size_t arena_filled_size(const Arena *arena)
{
    return arena->chunks ? arena->chunks->before + arena->chunks->size : 0;
}

static size_t next_chunk_size(const Arena *arena)
{
    if (!arena->source && !IS_SANITIZED && arena_filled_size(arena) >= LEAST_HUGE_ARENA)
        return HUGE_CHUNK_SIZE;
    if (!arena->source || !arena->source->first_size)
        return CHUNK_SIZE;
    return arena->chunks ? MIN(2 * arena->chunks->size, (size_t)CHUNK_SIZE) : arena->source->first_size;
}

void *arena_allocate_slow(Arena *arena, size_t size)
{
    size_t chunk_size = next_chunk_size(arena);
    /* A large block stays out of huge chunks, where even the part of it that is never touched would take memory. Only
     * one that fills huge pages by itself gets them. */
    size_t usual_size = MIN(chunk_size, (size_t)CHUNK_SIZE);
    bool is_large = size > usual_size - sizeof(ArenaChunk);
    bool has_room_worth_keeping = (size_t)(arena->end - arena->next) > usual_size / WASTE_FRACTION;
    if (is_large || has_room_worth_keeping)
        return allocate_large(arena, size);
    ArenaChunk *chunk = acquire_chunk(arena, chunk_size);
    chunk->before = arena_filled_size(arena);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->next = (uint8_t *)(chunk + 1) + size;
    arena->end = (uint8_t *)chunk + chunk_size;
    return chunk + 1;
}

#ifdef CLARET_SANITIZED
void *arena_allocate_guarded(Arena *arena, size_t size)
{
    enum { GUARD_SIZE = 16 };
    void *block = (arena_allocate)(arena, MIN(size, (size_t)PTRDIFF_MAX) + GUARD_SIZE);
    UNPOISON(block, size);
    return block;
}
#endif

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_substring(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_allocate(arena, length + 1), text, length);
}

char *arena_string(Arena *arena, const char *text)
{
    return arena_substring(arena, text, strlen(text));
}

char *arena_format(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text.data;
}
