/* base/common.h: the attributes, assertions and small arithmetic that every module uses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define MAYBE_UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Marks a function after which every raw `Object *` of the caller is stale. */
#define MAY_GC

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Prints on stderr, where stdio might wait for another thread. Takes no lock and allocates nothing. */
void print_unlocked(const char *format, ...) PRINTF_LIKE(1);

/* Prints "claret: " and the message on stderr, then aborts. Takes no lock and allocates nothing. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);

/* Assertions are for our own bugs, and stay on in the release build. Bad input is an Error. */
#define ASSERT(condition) \
    (LIKELY(condition) ? (void)0 : fatal("internal error at %s:%d: %s", __FILE__, __LINE__, #condition))
#define UNREACHABLE() fatal("internal error at %s:%d: unreachable", __FILE__, __LINE__)

/* `alignment` is a power of two. */
static inline size_t align_up(size_t value, size_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline bool fits_int32(int64_t value)
{
    return value == (int32_t)value;
}

/* A view of bytes that someone else owns. */
typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;
