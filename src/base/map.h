/* base/map.h: hash tables of pointers, in an arena. A zeroed map is empty.
 * The caller hashes and compares, so a key can be any part of the value.
 * Threads: writers exclude one another. map_find and map_get need no lock beside map_add and map_put, because a
 * full table is replaced rather than changed; they do need one beside map_remove. */
#pragma once

#include "base/arena.h"

typedef struct Map {
    uint32_t count; /* first, since clang 14 refuses {0} for an atomic pointer */
    _Atomic(struct MapTable *) table;
} Map;

typedef bool (*MapMatch)(const void *value, const void *key);

void *map_find(const Map *map, uint64_t hash, MapMatch match, const void *key);
/* `value` is not null, and nothing equal to it is in the map. */
void map_add(Arena *arena, Map *map, uint64_t hash, void *value);
void map_remove(Map *map, uint64_t hash, const void *value);

/* The same table keyed by one word, such as a pointer or a token. A map is used in one way only. */
void *map_get(const Map *map, uint64_t key);
void map_put(Arena *arena, Map *map, uint64_t key, void *value); /* adds or replaces; `value` is not null */

/* Yields each value, then NULL. `cursor` starts at 0. */
void *map_next(const Map *map, uint32_t *cursor);

uint64_t hash_bytes(const void *data, size_t size);
uint64_t hash_string(const char *text);

static inline uint64_t hash_combine(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 32);
}
