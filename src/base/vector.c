#include "base/vector.h"

#include <string.h>

enum { FIRST_CAPACITY = 4 };

void *vector_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size)
{
    size_t old_capacity = *capacity;
    ASSERT(old_capacity <= UINT32_MAX / 2);
    *capacity = old_capacity ? *capacity * 2 : FIRST_CAPACITY;
    void *grown = arena_allocate(arena, *capacity * item_size);
    return old_capacity ? memcpy(grown, items, old_capacity * item_size) : grown;
}
