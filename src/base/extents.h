/* base/extents.h: hands out runs of numbered units, and takes them back. The lowest run that fits is chosen, so what is
 * in use stays dense. It touches none of the memory that the units stand for.
 * Threads: one user at a time. */
#pragma once

#include "base/common.h"

enum { EXTENT_HINTS = 64 };

#define NO_EXTENT UINT32_MAX

/* Valid when `used` and `capacity` are set and all else is zero. */
typedef struct Extents {
    uint64_t *used; /* a bit for each unit */
    uint32_t capacity;
    uint32_t hints[EXTENT_HINTS]; /* no free run of more than i units starts below hints[i] */
} Extents;

/* The first of `count` adjacent units, or NO_EXTENT. `count` is not 0. */
uint32_t extents_take(Extents *extents, uint32_t count);
void extents_give_back(Extents *extents, uint32_t first, uint32_t count);
