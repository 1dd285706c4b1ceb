#include "abi/spaces.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static bool starts_despite(uintptr_t obstacle)
{
    Error err;
    return mmap((void *)obstacle, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED &&
           spaces_start(&err);
}

/* Runs first, since a process reserves its spaces only once. */
static void the_spaces_fit_around_a_low_c_heap(MAYBE_UNUSED void **state)
{
    for (uintptr_t mebibytes = 32; mebibytes <= 1200; mebibytes += (uintptr_t)32 * WORK_DIVISOR) {
        pid_t child = fork();
        if (child == 0)
            _exit(starts_despite(mebibytes << 20) ? EXIT_SUCCESS : EXIT_FAILURE);
        int status = -1;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
    }
}

static void every_space_lies_below_2_gib(MAYBE_UNUSED void **state)
{
    Error err;
    assert_true(spaces_start(&err));
    for (Space space = 0; space < SPACE_COUNT; space++)
        assert_true(fits_int32((intptr_t)(space_range(space).data + space_range(space).size)));
}

static void a_closed_arenas_memory_comes_back_zeroed(MAYBE_UNUSED void **state)
{
    enum { SIZE = 3 << 20 };
    Error err;
    assert_true(spaces_start(&err));
    Arena arena = space_open_arena(SPACE_PROCESS);
    uint8_t *first = memset(arena_allocate(&arena, SIZE), 0xFF, SIZE);
    Bytes range = space_range(SPACE_PROCESS);
    assert_in_range((uintptr_t)first, (uintptr_t)range.data, (uintptr_t)range.data + range.size - SIZE);
    arena_close(&arena);
    const uint8_t *second = arena_allocate(&arena, SIZE);
    assert_ptr_equal(second, first);
    assert_true(second[0] == 0 && memcmp(second, second + 1, SIZE - 1) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_spaces_fit_around_a_low_c_heap),
        cmocka_unit_test(every_space_lies_below_2_gib),
        cmocka_unit_test(a_closed_arenas_memory_comes_back_zeroed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
