/* metadata/bytes.h: little-endian values at any alignment. The caller has checked the bounds. */
#pragma once

#include "base/common.h"

#include <string.h>

static inline uint16_t load_u16(const uint8_t *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load_u32(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load_u64(const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* The `size` bytes at `offset`, or null data if they are not all inside `whole`. */
static inline Bytes bytes_slice(Bytes whole, size_t offset, size_t size)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset)
        return (Bytes){0};
    return (Bytes){whole.data + offset, size};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_spell(Bytes bytes, const char *text)
{
    return bytes_equal(bytes, (Bytes){(const uint8_t *)text, strlen(text)});
}
