/* The conversions of base/text.h. */
#include "base/text.h"

enum {
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_END = 0xE000,
    REPLACEMENT = 0xFFFD,
    FIRST_SUPPLEMENTARY = 0x10000,
};

size_t utf16_length(const uint16_t *terminated)
{
    size_t length = 0;
    while (terminated[length])
        length++;
    return length;
}

static uint32_t decode_utf16(const uint16_t **cursor, const uint16_t *end)
{
    uint32_t unit = *(*cursor)++;
    if (unit < HIGH_SURROGATE || unit >= SURROGATE_END)
        return unit;
    if (unit >= LOW_SURROGATE || *cursor == end || **cursor < LOW_SURROGATE || **cursor >= SURROGATE_END)
        return REPLACEMENT;
    uint32_t low = *(*cursor)++;
    return FIRST_SUPPLEMENTARY + ((unit - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
}

static unsigned utf8_size(uint32_t point)
{
    return 1u + (point >= 0x80) + (point >= 0x800) + (point >= FIRST_SUPPLEMENTARY);
}

static char *encode_utf8(char *out, uint32_t point)
{
    static const uint8_t lead_marks[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned trailing = utf8_size(point) - 1;
    *out++ = (char)(lead_marks[trailing] | point >> (6 * trailing));
    while (trailing--)
        *out++ = (char)(0x80 | (point >> (6 * trailing) & 0x3F));
    return out;
}

char *utf16_to_utf8(Arena *arena, const uint16_t *units, size_t count)
{
    const uint16_t *end = units + count;
    size_t size = 0;
    for (const uint16_t *cursor = units; cursor != end;)
        size += utf8_size(decode_utf16(&cursor, end));
    char *bytes = arena_allocate(arena, size + 1);
    char *out = bytes;
    for (const uint16_t *cursor = units; cursor != end;)
        out = encode_utf8(out, decode_utf16(&cursor, end));
    return bytes;
}

char *utf16_string_to_utf8(Arena *arena, const uint16_t *terminated)
{
    return terminated ? utf16_to_utf8(arena, terminated, utf16_length(terminated)) : NULL;
}

/* Follows table 3-7 of the Unicode standard. An ill-formed sequence ends before the first byte that cannot belong. */
uint32_t utf8_decode(const uint8_t **cursor, const uint8_t *end)
{
    uint8_t lead = *(*cursor)++;
    if (lead < 0x80)
        return lead;
    if (lead < 0xC2 || lead > 0xF4)
        return REPLACEMENT;
    unsigned trailing = 1u + (lead >= 0xE0) + (lead >= 0xF0);
    uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    uint32_t point = lead & (0x3Fu >> trailing);
    for (; trailing; trailing--) {
        if (*cursor == end || **cursor < lowest || **cursor > highest)
            return REPLACEMENT;
        point = point << 6 | (*(*cursor)++ & 0x3F);
        lowest = 0x80;
        highest = 0xBF;
    }
    return point;
}

uint16_t *utf8_to_utf16(Arena *arena, const char *bytes, size_t count, size_t *length)
{
    uint16_t *units = ARENA_ARRAY(arena, uint16_t, count + 1);
    uint16_t *out = units;
    const uint8_t *end = (const uint8_t *)bytes + count;
    for (const uint8_t *cursor = (const uint8_t *)bytes; cursor != end;) {
        uint32_t point = utf8_decode(&cursor, end);
        if (point >= FIRST_SUPPLEMENTARY) {
            *out++ = (uint16_t)(HIGH_SURROGATE + ((point - FIRST_SUPPLEMENTARY) >> 10));
            point = LOW_SURROGATE + (point & 0x3FF);
        }
        *out++ = (uint16_t)point;
    }
    if (length)
        *length = (size_t)(out - units);
    return units;
}
