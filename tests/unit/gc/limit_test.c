#include <string.h>

#include "fake_runtime.h"

enum { LIMIT = 32 * MB };

/* Returns the bytes that fitted. */
static size_t fill_heap(void)
{
    Error err;
    for (size_t size = 0;; size += sizeof(Node)) {
        Node *node = (Node *)gc_allocate(&fake.mutator, fake.tables[SHAPE_NODE], 0, 0, &err);
        if (!node) {
            assert_int_equal(err.kind, ERR_OUT_OF_MEMORY);
            return size;
        }
        gc_store(&node->left, fake.stack[0]);
        fake.stack[0] = node;
    }
}

static void running_out_is_an_error_that_passes(MAYBE_UNUSED void **state)
{
    for (int round = 0; round < 2; round++) {
        assert_in_range(fill_heap(), LIMIT - MB, LIMIT + MB);
        fake_new(SHAPE_WIDE, 0, 0); /* there is room for the exception */
        fake.stack[0] = NULL;
        fake_new(SHAPE_BYTES, LIMIT / 2, 0);
    }
}

static void impossible_sizes_fail(MAYBE_UNUSED void **state)
{
    const size_t lengths[] = {LIMIT, ARRAY_MAX_LENGTH, (size_t)ARRAY_MAX_LENGTH + 1, SIZE_MAX};
    for (size_t index = 0; index < COUNT_OF(lengths); index++) {
        Error err;
        assert_null(gc_allocate(&fake.mutator, fake.tables[SHAPE_STRUCTS], lengths[index], 0, &err));
        assert_int_equal(err.kind, ERR_OUT_OF_MEMORY);
    }
}

static void garbage_never_reaches_the_limit(MAYBE_UNUSED void **state)
{
    for (unsigned count = 0; count < 4000000; count++) {
        if (count % 100000 == 0)
            fake.stack[count / 100000 % 4] = NULL;
        fake_push_node(count / 100000 % 4, count);
    }
    assert_true(fake_statistics().now.committed <= LIMIT + LIMIT / 4);
}

static void a_bad_setting_is_named(MAYBE_UNUSED void **state)
{
    Error err;
    assert_false(gc_start(&(GcCallbacks){0}, MB, &err));
    assert_non_null(strstr(err.message, "too small"));
}

static int start(MAYBE_UNUSED void **state)
{
    return fake_start(LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(running_out_is_an_error_that_passes, fake_reset),
        cmocka_unit_test_teardown(garbage_never_reaches_the_limit, fake_reset),
        cmocka_unit_test_teardown(impossible_sizes_fail, fake_reset),
        cmocka_unit_test(a_bad_setting_is_named),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
