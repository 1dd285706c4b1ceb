#include "base/any_case.h"

#include "base/map.h"
#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wctype.h>

enum { ASCII_END = 0x80 };

static locale_t unicode;

static void open_locale(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static uint32_t upper_beyond_ascii(uint32_t point)
{
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    pthread_once(&opened, open_locale);
    uint32_t upper = unicode ? towupper_l(point, unicode) : point;
    return upper < ASCII_END ? point : upper;
}

static uint32_t next_upper(const uint8_t **cursor)
{
    enum { LONGEST_SEQUENCE = 4 };
    if (**cursor >= ASCII_END)
        return upper_beyond_ascii(utf8_decode(cursor, *cursor + strnlen((const char *)*cursor, LONGEST_SEQUENCE)));
    uint32_t letter = *(*cursor)++;
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
}

int any_case_compare(const char *first, const char *second)
{
    const uint8_t *left = (const uint8_t *)first;
    const uint8_t *right = (const uint8_t *)second;
    for (;;) {
        uint32_t letter = next_upper(&left);
        int difference = (int)letter - (int)next_upper(&right);
        if (difference != 0 || letter == 0)
            return difference;
    }
}

uint64_t any_case_hash(const char *name)
{
    uint64_t hash = 0;
    for (const uint8_t *cursor = (const uint8_t *)name; *cursor;)
        hash = hash_combine(hash, next_upper(&cursor));
    return hash;
}
