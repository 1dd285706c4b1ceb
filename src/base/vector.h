/* base/vector.h: growable arrays in an arena. A zeroed vector is empty. Growth moves the items. */
#pragma once

#include "base/arena.h"

#define VECTOR(T)          \
    struct {               \
        T *items;          \
        uint32_t count;    \
        uint32_t capacity; \
    }

/* Returns a copy of the items with more room, and updates `capacity`. */
void *vector_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size);

/* The value must not itself push to the same vector. */
#define VECTOR_PUSH(arena, vector, ...)                                                                           \
    do {                                                                                                          \
        if ((vector)->count == (vector)->capacity)                                                                \
            (vector)->items = vector_grow(arena, (vector)->items, &(vector)->capacity, sizeof(*(vector)->items)); \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                                         \
        (vector)->count++;                                                                                        \
    } while (0)

#define VECTOR_POP(vector) ((vector)->items[--(vector)->count])

/* `item` points at each item in turn. The body must not push. */
#define VECTOR_EACH(item, vector) \
    for (__typeof__(*(vector)->items) *item = (vector)->items; item != (vector)->items + (vector)->count; item++)
