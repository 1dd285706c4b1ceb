#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

/* Makes room for `count` more bytes and a NUL. */
static void reserve(Text *text, size_t count)
{
    size_t needed = text->length + count + 1;
    if (needed <= text->capacity)
        return;
    text->capacity = MAX(needed, text->capacity ? text->capacity * 2 : FIRST_CAPACITY);
    char *data = arena_allocate(text->arena, text->capacity);
    text->data = text->length ? memcpy(data, text->data, text->length) : data;
}

void text_add_bytes(Text *text, const char *bytes, size_t count)
{
    reserve(text, count);
    if (count)
        memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(Text *text, char character)
{
    text_add_bytes(text, &character, 1);
}

void text_format_list(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    reserve(text, 0);
    size_t room = text->capacity - text->length;
    int count = vsnprintf(text->data + text->length, room, format, arguments);
    ASSERT(count >= 0);
    if ((size_t)count >= room) {
        reserve(text, (size_t)count);
        vsnprintf(text->data + text->length, (size_t)count + 1, format, again);
    }
    va_end(again);
    text->length += (size_t)count;
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text)
{
    if (!text->data)
        return "";
    text->data[text->length] = '\0'; /* the owner may have shortened the text */
    return text->data;
}

bool text_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool text_matches(const char *pattern, const char *string)
{
    /* Only the latest star ever needs to swallow more. */
    const char *after_star = NULL;
    const char *swallowed_to = NULL;
    while (*string) {
        if (*pattern == '*') {
            after_star = ++pattern;
            swallowed_to = string;
        } else if (*pattern == '?' || *pattern == *string) {
            pattern++;
            string++;
        } else if (after_star) {
            pattern = after_star;
            string = ++swallowed_to;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
