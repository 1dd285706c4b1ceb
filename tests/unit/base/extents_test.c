#include "base/extents.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { CAPACITY = 1000, HOLDERS = 40, STEPS = 20000 };

static uint32_t lowest_free_run(const bool *is_used, uint32_t count)
{
    uint32_t length = 0;
    for (uint32_t unit = 0; unit < CAPACITY; unit++) {
        length = is_used[unit] ? 0 : length + 1;
        if (length == count)
            return unit + 1 - count;
    }
    return NO_EXTENT;
}

static void the_lowest_run_that_fits_is_taken(MAYBE_UNUSED void **state)
{
    uint64_t bits[CAPACITY / 64 + 1] = {0};
    Extents extents = {.used = bits, .capacity = CAPACITY};
    bool is_used[CAPACITY] = {false};
    uint32_t firsts[HOLDERS] = {0};
    uint32_t counts[HOLDERS] = {0};
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        int holder = rand_r(&seed) % HOLDERS;
        if (counts[holder]) {
            extents_give_back(&extents, firsts[holder], counts[holder]);
            memset(is_used + firsts[holder], false, counts[holder]);
            counts[holder] = 0;
            continue;
        }
        uint32_t count = 1 + (uint32_t)rand_r(&seed) % (step % 2 ? 4 : 3 * EXTENT_HINTS);
        firsts[holder] = extents_take(&extents, count);
        assert_int_equal(firsts[holder], lowest_free_run(is_used, count));
        if (firsts[holder] != NO_EXTENT) {
            counts[holder] = count;
            memset(is_used + firsts[holder], true, count);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_lowest_run_that_fits_is_taken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
