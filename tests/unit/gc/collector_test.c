#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_runtime.h"
#include "gc/watch.h"

static void generations_count_collections(MAYBE_UNUSED void **state)
{
    fake_push_node(0, 7);
    assert_int_equal(gc_generation(fake.stack[0]), 0);
    fake_collect(GC_COLLECT_NEW);
    fake_collect(GC_COLLECT_NEW);
    assert_int_equal(gc_generation(fake.stack[0]), 1);
    uint64_t full_collections = gc_collection_count(2);
    fake_collect(GC_COLLECT_NURSERY);
    assert_int_equal(gc_generation(fake.stack[0]), 2);
    assert_int_equal(gc_collection_count(2), full_collections);
    assert_int_equal(gc_generation(fake_new(SHAPE_BYTES, 50000, 0)), 0);
    assert_int_equal(gc_generation(fake_new(SHAPE_BYTES, 85000, 0)), 2);
}

static void a_long_list_needs_no_recursion(MAYBE_UNUSED void **state)
{
    enum { LENGTH = 10000000 };
    for (uint64_t value = 1; value <= LENGTH; value++)
        fake_push_node(0, value);
    fake_collect(GC_COLLECT_ALL);
    uint64_t expected = LENGTH;
    for (const Node *node = fake.stack[0]; node && node->value == expected; node = (Node *)node->left)
        expected--;
    assert_int_equal(expected, 0);
    assert_true(fake_statistics().nursery_budget > 4 * (size_t)MB);
}

static void an_idle_nursery_shrinks(MAYBE_UNUSED void **state)
{
    for (int count = 0; count < 20000 && fake_statistics().nursery_budget > 4 * (size_t)MB; count++)
        fake_new(SHAPE_BYTES, MB, GC_UNINITIALIZED);
    assert_int_equal(fake_statistics().nursery_budget, 4 * MB);
}

static void a_sparse_heap_is_compacted(MAYBE_UNUSED void **state)
{
    enum { LENGTH = 1000000, KEPT_ONE_IN = 20 };
    for (uint64_t value = 0; value < LENGTH; value++)
        fake_push_node(0, value);
    fake_collect(GC_COLLECT_ALL);
    fake_collect(GC_COLLECT_ALL);
    for (Node *node = fake.stack[0]; node; node = (Node *)node->left) {
        for (int dropped = 1; dropped < KEPT_ONE_IN && node->left; dropped++)
            gc_store(&node->left, ((Node *)node->left)->left);
    }
    fake_collect(GC_COLLECT_AGGRESSIVE);
    GcSizes sizes = fake_statistics().now;
    assert_int_equal(gc_sizes_total(&sizes), LENGTH / KEPT_ONE_IN * sizeof(Node));
    assert_true(sizes.committed < 2 * (size_t)MB);
}

static void dead_memory_goes_back_to_the_system(MAYBE_UNUSED void **state)
{
    enum { SIZE = 128 * MB };
    uint8_t *start = (uint8_t *)fake_new(SHAPE_BYTES, SIZE, 0);
    uint8_t *last_page = start + SIZE - 4096 - (uintptr_t)start % 4096;
    unsigned char is_resident = 0;
    *last_page = 1;
    fake_collect(GC_COLLECT_ALL);
    assert_int_equal(mincore(last_page, 1, &is_resident), 0);
    assert_int_equal(is_resident & 1, 0);
}

static void large_arrays_start_on_cache_lines_of_their_own(MAYBE_UNUSED void **state)
{
    enum { LINE = 64, SETS = 64 };
    uint64_t sets = 0;
    for (unsigned row = 0; row < SETS; row++) {
        uintptr_t elements = (uintptr_t)array_data((Array *)fake_new(SHAPE_BYTES, 65536, 0));
        assert_int_equal(elements % LINE, 0);
        sets |= (uint64_t)1 << elements / LINE % SETS;
    }
    assert_true(__builtin_popcountll(sets) > SETS / 2);
}

static void the_room_before_a_large_object_is_no_part_of_it(MAYBE_UNUSED void **state)
{
    for (unsigned slot = 0; slot < STACK_SLOTS; slot++) {
        uint8_t *object = (uint8_t *)fake_new(SHAPE_BYTES, 40000, 0);
        assert_ptr_equal(gc_object_at(object), object);
        assert_null(gc_object_at(object - 1));
    }
}

static void a_resurrected_object_can_be_finalized_again(MAYBE_UNUSED void **state)
{
    Object *object = fake_new(SHAPE_FINALIZABLE, 0, 0);
    GcHandle weak = gc_handle_new(GC_HANDLE_WEAK, object);
    GcHandle tracking = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, object);
    unsigned wakes = fake.finalizer_wakes;
    for (int round = 0; round < 3; round++) /* the queue keeps it alive meanwhile */
        fake_collect(round == 2 ? GC_COLLECT_ALL : GC_COLLECT_NURSERY);
    assert_int_equal(fake.finalizer_wakes, wakes + 1);
    assert_null(*weak);
    assert_non_null(*tracking);
    assert_ptr_equal(gc_next_finalizable(), *tracking);

    gc_reregister_finalizer(*tracking);
    gc_suppress_finalizer(*tracking);
    gc_reregister_finalizer(*tracking);
    fake_collect(GC_COLLECT_ALL);
    assert_ptr_equal(gc_next_finalizable(), *tracking);
    assert_null(gc_next_finalizable());
    fake_collect(GC_COLLECT_ALL);
    assert_null(*tracking);
}

static void a_queued_object_can_still_be_suppressed(MAYBE_UNUSED void **state)
{
    GcHandle tracking = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, fake_new(SHAPE_FINALIZABLE, 0, 0));
    fake_collect(GC_COLLECT_ALL);
    assert_int_equal(gc_pending_finalizers(), 1);
    gc_suppress_finalizer(*tracking);
    assert_null(gc_next_finalizable());
}

static void a_chain_of_dependents_lives_and_dies_with_its_head(MAYBE_UNUSED void **state)
{
    enum { LENGTH = 50000 };
    fake.stack[0] = fake_new(SHAPE_LEAF, 0, 0);
    GcHandle tail = gc_handle_new(GC_HANDLE_WEAK, fake.stack[0]);
    for (int link = 0; link < LENGTH; link++) { /* against the order of the table */
        Object *head = fake_new(SHAPE_LEAF, 0, 0);
        gc_handle_new_dependent(head, fake.stack[0]);
        fake.stack[0] = head;
    }
    fake_collect(GC_COLLECT_ALL);
    assert_non_null(*tail);
    fake.stack[0] = NULL;
    fake_collect(GC_COLLECT_ALL);
    assert_null(*tail);
}

static void removed_roots_keep_nothing(MAYBE_UNUSED void **state)
{
    Object *field = fake_new(SHAPE_LEAF, 0, 0);
    GcHandle weak = gc_handle_new(GC_HANDLE_WEAK, field);
    GcRoots *roots = gc_add_roots(&field, fake_slot_map(1, &(SlotRun){0, 1}));
    fake_collect(GC_COLLECT_ALL);
    assert_ptr_equal(*weak, field);
    gc_remove_roots(roots);
    fake_collect(GC_COLLECT_ALL);
    assert_null(*weak);
}

static void allocated_bytes_are_exact(MAYBE_UNUSED void **state)
{
    uint64_t before = gc_bytes_allocated_by(&fake.mutator);
    for (int count = 0; count < 300000; count++)
        fake_new(SHAPE_NODE, 0, count % 1000 == 0 ? GC_NEVER_MOVE : 0);
    fake_new(SHAPE_BYTES, 100000, 0);
    assert_int_equal(gc_bytes_allocated_by(&fake.mutator) - before, 300000 * sizeof(Node) + sizeof(Array) + 100000);
}

static void collections_can_be_postponed_and_hastened(MAYBE_UNUSED void **state)
{
    assert_true(gc_postpone_collections(&fake.mutator, 100 * (size_t)MB));
    GcStatistics before = fake_statistics();
    for (int count = 0; count < 100; count++)
        fake_new(SHAPE_BYTES, MB - sizeof(Array), GC_UNINITIALIZED);
    assert_int_equal(gc_collection_count(0), before.collections[0]);
    gc_add_pressure(&fake.mutator, 500 * (int64_t)MB);
    assert_int_equal(gc_collection_count(2), before.collections[2] + 1);
    gc_add_pressure(&fake.mutator, -500 * (int64_t)MB);
    /* That peak is forgotten. */
    gc_add_pressure(&fake.mutator, 400 * (int64_t)MB);
    assert_int_equal(gc_collection_count(2), before.collections[2] + 2);
    gc_add_pressure(&fake.mutator, -400 * (int64_t)MB);
}

static void assert_verifier_reports(void (*corrupt)(void), const char *expected)
{
    int pipe_ends[2];
    assert_int_equal(pipe(pipe_ends), 0);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(pipe_ends[1], STDERR_FILENO);
        options.verify_heap = true;
        corrupt();
        fake_collect(GC_COLLECT_NURSERY);
        _exit(0);
    }
    close(pipe_ends[1]);
    int status = 0;
    char message[512] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    assert_true(read(pipe_ends[0], message, sizeof message - 1) > 0);
    assert_non_null(strstr(message, expected));
    close(pipe_ends[0]);
}

static void store_without_barrier(void)
{
    Node *old = (Node *)fake_new(SHAPE_NODE, 0, GC_IMMORTAL);
    old->left = fake_new(SHAPE_LEAF, 0, 0);
}

static void keep_unreported_reference(void)
{
    Object *stale = fake_new(SHAPE_LEAF, 0, 0);
    fake_collect(GC_COLLECT_NURSERY);
    fake.stack[0] = stale;
}

static void overrun_array(void)
{
    Array *bytes = (Array *)fake_new(SHAPE_BYTES, 8, 0);
    fake_new(SHAPE_LEAF, 0, 0);
    memset(array_data(bytes), 0xFF, 12);
}

static void the_verifier_names_faults(MAYBE_UNUSED void **state)
{
    assert_verifier_reports(store_without_barrier, "no barrier");
    assert_verifier_reports(keep_unreported_reference, "not an object");
    assert_verifier_reports(overrun_array, "no type");
}

static void stress_moves_and_poisons(MAYBE_UNUSED void **state)
{
    options.gc_stress = GC_STRESS_ALLOC;
    const Node *stale = fake_push_node(0, 7);
    assert_ptr_equal(fake.mutator.allocation_end, fake.mutator.allocation_next);
    fake_new(SHAPE_LEAF, 0, 0);
    assert_int_equal(((Node *)fake.stack[0])->value, 7);
    assert_int_not_equal(stale->value, 7);
    options.gc_stress = GC_STRESS_OFF;
}

static int start(MAYBE_UNUSED void **state)
{
    gc_set_latency(GC_LATENCY_BATCH); /* so that nothing depends on the clock or on another thread */
    return fake_start(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(generations_count_collections, fake_reset),
        cmocka_unit_test_teardown(the_verifier_names_faults, fake_reset),
        cmocka_unit_test_teardown(a_long_list_needs_no_recursion, fake_reset),
        cmocka_unit_test_teardown(an_idle_nursery_shrinks, fake_reset),
        cmocka_unit_test_teardown(a_sparse_heap_is_compacted, fake_reset),
        cmocka_unit_test_teardown(dead_memory_goes_back_to_the_system, fake_reset),
        cmocka_unit_test_teardown(large_arrays_start_on_cache_lines_of_their_own, fake_reset),
        cmocka_unit_test_teardown(the_room_before_a_large_object_is_no_part_of_it, fake_reset),
        cmocka_unit_test_teardown(a_resurrected_object_can_be_finalized_again, fake_reset),
        cmocka_unit_test_teardown(a_queued_object_can_still_be_suppressed, fake_reset),
        cmocka_unit_test_teardown(a_chain_of_dependents_lives_and_dies_with_its_head, fake_reset),
        cmocka_unit_test_teardown(removed_roots_keep_nothing, fake_reset),
        cmocka_unit_test_teardown(allocated_bytes_are_exact, fake_reset),
        cmocka_unit_test_teardown(collections_can_be_postponed_and_hastened, fake_reset),
        cmocka_unit_test_teardown(stress_moves_and_poisons, fake_reset),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
