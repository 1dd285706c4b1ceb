#include "base/extents.h"

enum { WORD_BITS = 64 };

/* The first unit in [from, end) that is used, or that is free; else `end`. */
static uint32_t find(const Extents *extents, uint32_t from, uint32_t end, bool is_used)
{
    while (from < end) {
        uint64_t word = extents->used[from / WORD_BITS];
        uint64_t matches = (is_used ? word : ~word) >> from % WORD_BITS;
        if (matches)
            return MIN(from + (uint32_t)__builtin_ctzll(matches), end);
        from += WORD_BITS - from % WORD_BITS;
    }
    return end;
}

static void flip(Extents *extents, uint32_t first, uint32_t count)
{
    for (uint32_t unit = first; unit < first + count; unit++)
        extents->used[unit / WORD_BITS] ^= (uint64_t)1 << unit % WORD_BITS;
}

uint32_t extents_take(Extents *extents, uint32_t count)
{
    uint32_t *hint = &extents->hints[MIN(count, (uint32_t)EXTENT_HINTS) - 1];
    uint32_t first = 0;
    uint32_t end = *hint;
    do {
        first = find(extents, end, extents->capacity, false);
        if (count > extents->capacity - first)
            return NO_EXTENT;
        end = find(extents, first, first + count, true);
    } while (end - first < count);
    flip(extents, first, count);
    if (count <= EXTENT_HINTS)
        *hint = end;
    return first;
}

void extents_give_back(Extents *extents, uint32_t first, uint32_t count)
{
    flip(extents, first, count);
    for (uint32_t i = 0; i < EXTENT_HINTS; i++) /* the run may join a shorter one just below it */
        extents->hints[i] = MIN(extents->hints[i], first - MIN(first, i));
}
