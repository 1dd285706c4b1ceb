#include "base/map.h"
#include "base/vector.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void recycled_arenas_give_zeroed_separate_blocks(MAYBE_UNUSED void **state)
{
    unsigned seed = 1;
    for (int round = 0; round < 40; round++) {
        Arena arena = arena_open();
        for (int count = rand_r(&seed) % 200; count > 0; count--) {
            size_t size = (size_t)rand_r(&seed) % (count % 16 ? 600 : 90000);
            uint8_t *block = arena_allocate(&arena, size);
            assert_non_null(block);
            assert_int_equal((uintptr_t)block % 8, 0);
            assert_true(size == 0 || (block[0] == 0 && memcmp(block, block + 1, size - 1) == 0));
            memset(block, 0xFF, size);
        }
        arena_close(&arena);
    }
}

static void a_huge_arena_gives_zeroed_separate_blocks(MAYBE_UNUSED void **state)
{
    enum { SIZE = 5000, COUNT = 4500 };
    for (int round = 0; round < 2; round++) {
        Arena arena = arena_open();
        for (int count = 0; count < COUNT; count++) {
            uint8_t *block = arena_allocate(&arena, SIZE);
            assert_true(block[0] == 0 && memcmp(block, block + 1, SIZE - 1) == 0);
            memset(block, 0xFF, SIZE);
        }
        arena_close(&arena);
    }
}

static void huge_blocks_are_zeroed_to_their_ends(MAYBE_UNUSED void **state)
{
    enum { HUGE_PAGE = 2 * 1024 * 1024 };
    static const size_t sizes[] = {HUGE_PAGE - 32, HUGE_PAGE - 24, HUGE_PAGE, HUGE_PAGE + 4096, 2 * HUGE_PAGE + 8};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Arena arena = arena_open();
        uint8_t *block = arena_allocate(&arena, sizes[i]);
        assert_true(block[0] == 0 && memcmp(block, block + 1, sizes[i] - 1) == 0);
        memset(block, 0xFF, sizes[i]);
        arena_close(&arena);
    }
}

static int chunk_count;

static void *acquire_counted(MAYBE_UNUSED const ArenaSource *source, size_t size)
{
    chunk_count++;
    return calloc(1, size);
}

static void release_counted(void *chunk, MAYBE_UNUSED size_t size)
{
    chunk_count--;
    free(chunk);
}

static void a_nested_arena_closes_early_or_with_the_outer_one(MAYBE_UNUSED void **state)
{
    static const ArenaSource counted = {.acquire = acquire_counted, .release = release_counted};
    Arena outer = arena_open_from(&counted);
    Arena *early = arena_open_nested(&outer);
    Arena *late = arena_open_nested(&outer);
    const char *kept = arena_string(late, "kept");
    arena_string(early, "dropped");
    assert_int_equal(chunk_count, 3);
    arena_close(early);
    assert_int_equal(chunk_count, 2);
    assert_string_equal(kept, "kept");
    arena_string(early, "again");
    arena_close(&outer);
    assert_int_equal(chunk_count, 0);
}

static void vectors_keep_their_items_as_they_grow(MAYBE_UNUSED void **state)
{
    Arena arena = arena_open();
    VECTOR(int) numbers = {0};
    for (int number = 0; number < 1000; number++)
        VECTOR_PUSH(&arena, &numbers, number);
    int expected = 0;
    VECTOR_EACH(number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 1000);
    arena_close(&arena);
}

static void putting_a_key_again_replaces_its_value(MAYBE_UNUSED void **state)
{
    Arena arena = arena_open();
    Map map = {.count = 0};
    int values[2];
    for (uint64_t key = 0; key < 200; key++)
        map_put(&arena, &map, key % 100 << 24, &values[key / 100]);
    assert_int_equal(map.count, 100);
    assert_ptr_equal(map_get(&map, 0), &values[1]);
    assert_ptr_equal(map_get(&map, 99 << 24), &values[1]);
    assert_null(map_get(&map, 1));
    arena_close(&arena);
}

static bool is_same(const void *value, const void *key)
{
    return value == key;
}

static void a_map_with_colliding_hashes_agrees_with_an_array(MAYBE_UNUSED void **state)
{
    enum { KEYS = 300, HASHES = 37 };
    Arena arena = arena_open();
    Map map = {.count = 0};
    bool present[KEYS] = {0};
    unsigned seed = 2;
    for (int step = 0; step < 20000; step++) {
        unsigned key = (unsigned)rand_r(&seed) % KEYS;
        assert_int_equal(map_find(&map, key % HASHES, is_same, &present[key]) != NULL, present[key]);
        if (present[key])
            map_remove(&map, key % HASHES, &present[key]);
        else
            map_add(&arena, &map, key % HASHES, &present[key]);
        present[key] = !present[key];
    }
    uint32_t cursor = 0;
    uint32_t visited = 0;
    for (const bool *value = map_next(&map, &cursor); value; value = map_next(&map, &cursor), visited++)
        assert_true(*value);
    assert_int_equal(visited, map.count);
    arena_close(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recycled_arenas_give_zeroed_separate_blocks),
        cmocka_unit_test(a_huge_arena_gives_zeroed_separate_blocks),
        cmocka_unit_test(huge_blocks_are_zeroed_to_their_ends),
        cmocka_unit_test(a_nested_arena_closes_early_or_with_the_outer_one),
        cmocka_unit_test(vectors_keep_their_items_as_they_grow),
        cmocka_unit_test(putting_a_key_again_replaces_its_value),
        cmocka_unit_test(a_map_with_colliding_hashes_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
