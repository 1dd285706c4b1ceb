/* Open addressing with linear probing. A table is never full, so every probe ends at an empty entry. */
#include "base/map.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 8 };

typedef struct MapEntry {
    uint64_t key;          /* the hash, or the word itself */
    _Atomic(void *) value; /* null if the entry is empty; stored after the key */
} MapEntry;

typedef struct MapTable {
    uint32_t mask;
    MapEntry entries[];
} MapTable;

static inline uint32_t home_of(const MapTable *table, uint64_t key)
{
    return (uint32_t)((key * 0x9E3779B97F4A7C15u) >> 32) & table->mask;
}

static inline uint32_t after(const MapTable *table, uint32_t index)
{
    return (index + 1) & table->mask;
}

static inline void *value_at(const MapTable *table, uint32_t index)
{
    return atomic_load_explicit(&table->entries[index].value, memory_order_acquire);
}

static inline void set_entry(MapTable *table, uint32_t index, uint64_t key, void *value)
{
    table->entries[index].key = key;
    atomic_store_explicit(&table->entries[index].value, value, memory_order_release);
}

static inline MapTable *table_of(const Map *map)
{
    return atomic_load_explicit(&map->table, memory_order_acquire);
}

static inline void *search(const Map *map, uint64_t hash, MapMatch match, const void *key)
{
    const MapTable *table = table_of(map);
    if (!table)
        return NULL;
    for (uint32_t index = home_of(table, hash);; index = after(table, index)) {
        void *value = value_at(table, index);
        if (!value || (table->entries[index].key == hash && (!match || match(value, key))))
            return value;
    }
}

void *map_find(const Map *map, uint64_t hash, MapMatch match, const void *key)
{
    return search(map, hash, match, key);
}

void *map_get(const Map *map, uint64_t key)
{
    return search(map, key, NULL, NULL);
}

static void insert(MapTable *table, uint64_t key, void *value)
{
    uint32_t index = home_of(table, key);
    while (value_at(table, index))
        index = after(table, index);
    set_entry(table, index, key, value);
}

static MapTable *table_with_room(Arena *arena, Map *map)
{
    MapTable *old = table_of(map);
    size_t old_capacity = old ? (size_t)old->mask + 1 : 0;
    if (map->count < old_capacity / 4 * 3)
        return old;
    size_t capacity = old ? old_capacity * 2 : FIRST_CAPACITY;
    MapTable *table = arena_allocate(arena, sizeof *table + capacity * sizeof(MapEntry));
    table->mask = (uint32_t)(capacity - 1);
    for (uint32_t index = 0; index < old_capacity; index++) {
        void *value = value_at(old, index);
        if (value)
            insert(table, old->entries[index].key, value);
    }
    atomic_store_explicit(&map->table, table, memory_order_release);
    return table;
}

void map_add(Arena *arena, Map *map, uint64_t hash, void *value)
{
    ASSERT(value);
    insert(table_with_room(arena, map), hash, value);
    map->count++;
}

void map_put(Arena *arena, Map *map, uint64_t key, void *value)
{
    ASSERT(value);
    MapTable *table = table_of(map);
    for (uint32_t index = table ? home_of(table, key) : 0; table && value_at(table, index);
         index = after(table, index)) {
        if (table->entries[index].key == key) {
            atomic_store_explicit(&table->entries[index].value, value, memory_order_release);
            return;
        }
    }
    map_add(arena, map, key, value);
}

/* Pulls back each later entry whose probe passes the hole, so that no tombstones are needed. */
static void close_hole(MapTable *table, uint32_t hole)
{
    for (uint32_t index = after(table, hole); value_at(table, index); index = after(table, index)) {
        uint64_t key = table->entries[index].key;
        uint32_t displacement = (index - home_of(table, key)) & table->mask;
        if (displacement >= ((index - hole) & table->mask)) {
            set_entry(table, hole, key, value_at(table, index));
            hole = index;
        }
    }
    set_entry(table, hole, 0, NULL);
}

void map_remove(Map *map, uint64_t hash, const void *value)
{
    MapTable *table = table_of(map);
    if (!table)
        return;
    for (uint32_t index = home_of(table, hash); value_at(table, index); index = after(table, index)) {
        if (table->entries[index].key == hash && value_at(table, index) == value) {
            close_hole(table, index);
            map->count--;
            return;
        }
    }
}

void *map_next(const Map *map, uint32_t *cursor)
{
    const MapTable *table = table_of(map);
    while (table && *cursor <= table->mask) {
        void *value = value_at(table, (*cursor)++);
        if (value)
            return value;
    }
    return NULL;
}

uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

uint64_t hash_string(const char *text)
{
    return hash_bytes(text, strlen(text));
}
