/* base/arena.h: memory that is allocated piecemeal and freed at once.
 * Guarantees: blocks are zeroed, aligned to 8 and never move. Running out of memory is fatal.
 * Threads: an arena has one user at a time. */
#pragma once

#include "base/common.h"

enum { ARENA_ALIGNMENT = 8 };

/* Where an arena gets its chunks. `acquire` returns zeroed memory. */
typedef struct ArenaSource {
    void *(*acquire)(const struct ArenaSource *source, size_t size);
    void (*release)(void *chunk, size_t size);
    size_t first_size; /* for an arena that may stay small: chunks double from this size. Otherwise 0 */
} ArenaSource;

typedef struct Arena {
    uint8_t *next;
    uint8_t *end;
    struct ArenaChunk *chunks;
    const ArenaSource *source;
    struct NestedArena *nested;
} Arena;

/* Opening costs nothing, and closed arenas recycle their chunks, so one arena for each job is cheap. */
Arena arena_open(void);
Arena arena_open_from(const ArenaSource *source);
/* One that closes with `outer`, and may also be closed, or replaced by another, before that. */
Arena *arena_open_nested(Arena *outer);
void arena_close(Arena *arena);

/* About how much it has given out, leaving aside blocks that were too large for a chunk. */
size_t arena_filled_size(const Arena *arena);

void *arena_allocate_slow(Arena *arena, size_t size);

static inline void *arena_allocate(Arena *arena, size_t size)
{
    size = align_up(size, ARENA_ALIGNMENT);
    if (UNLIKELY(size > (size_t)(arena->end - arena->next)))
        return arena_allocate_slow(arena, size);
    void *block = arena->next;
    arena->next += size;
    return block;
}

/* The size of T. It does not compile if T needs more alignment than a block has. */
#define ARENA_SIZE_OF(T) sizeof(char[_Alignof(T) <= ARENA_ALIGNMENT ? (ptrdiff_t)sizeof(T) : -1])
#define ARENA_NEW(arena, T) ((T *)arena_allocate(arena, ARENA_SIZE_OF(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_allocate(arena, ARENA_SIZE_OF(T) * (size_t)(count)))

void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_string(Arena *arena, const char *text);
char *arena_substring(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

#ifdef CLARET_SANITIZED
/* Leaves poisoned bytes after each block, so that AddressSanitizer sees an access past its end. */
void *arena_allocate_guarded(Arena *arena, size_t size);
#define arena_allocate(arena, size) arena_allocate_guarded(arena, size)
#endif
