/* base/text.h: building UTF-8 text, and converting to and from UTF-16. Ill-formed input becomes U+FFFD. */
#pragma once

#include "base/arena.h"

#include <stdarg.h>

/* Start one as `Text text = {.arena = arena}`. */
typedef struct Text {
    Arena *arena;
    char *data;
    size_t length;
    size_t capacity;
} Text;

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const char *bytes, size_t count);
void text_add_char(Text *text, char character);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_format_list(Text *text, const char *format, va_list arguments);
/* NUL-terminated and never null; valid until the next addition. */
const char *text_string(const Text *text);

/* Reads one code point, which must begin before `end`. */
uint32_t utf8_decode(const uint8_t **cursor, const uint8_t *end);

size_t utf16_length(const uint16_t *terminated);
/* Null gives null. */
char *utf16_string_to_utf8(Arena *arena, const uint16_t *terminated);
/* Both results are NUL-terminated. `length`, which may be null, receives the count without the NUL. */
char *utf16_to_utf8(Arena *arena, const uint16_t *units, size_t count);
uint16_t *utf8_to_utf16(Arena *arena, const char *bytes, size_t count, size_t *length);

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);

/* `*` matches any run of characters and `?` any one. */
bool text_matches(const char *pattern, const char *string);
