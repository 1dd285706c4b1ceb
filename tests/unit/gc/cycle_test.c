/* Concurrent full collections, and nursery collections in a team. The verifier checks every pause. */
#include <stdlib.h>

#include "fake_runtime.h"
#include "gc/heap.h"

enum { MOST_PAUSES = 100000 };

static void collect_until(Phase phase)
{
    for (int pauses = 0; heap.phase != phase; pauses++) {
        assert_true(pauses < MOST_PAUSES);
        fake_collect(GC_COLLECT_NURSERY);
    }
}

static void run_cycle(void)
{
    uint64_t cycles = fake_statistics().cycles;
    fake_collect(GC_COLLECT_CONCURRENT);
    collect_until(PHASE_IDLE);
    assert_int_equal(fake_statistics().cycles, cycles + 1);
}

static void make_old(void)
{
    fake_collect(GC_COLLECT_NURSERY);
    fake_collect(GC_COLLECT_NURSERY);
}

static void build_list(unsigned slot, uint64_t length)
{
    for (uint64_t value = 1; value <= length; value++)
        fake_push_node(slot, value);
}

static uint64_t length_of(const Object *list)
{
    uint64_t length = 0;
    for (; list; list = ((const Node *)list)->left)
        length++;
    return length;
}

static size_t old_bytes(void)
{
    return fake_statistics().now.generations[GC_MAX_GENERATION];
}

static void a_cycle_frees_what_is_dead(MAYBE_UNUSED void **state)
{
    build_list(0, 20000);
    build_list(1, 30000);
    fake.stack[2] = fake_new(SHAPE_REFERENCES, 20000, 0);
    make_old();
    fake.stack[1] = fake.stack[2] = NULL;
    run_cycle();
    GcStatistics statistics = fake_statistics();
    assert_int_equal(length_of(fake.stack[0]), 20000);
    assert_int_equal(gc_sizes_total(&statistics.now), 20000 * sizeof(Node));
    assert_int_equal(gc_sizes_total(&statistics.last_cycle.after), 20000 * sizeof(Node));
}

/* The far end of a list moves to its head, which the marker has passed, and its old place is cleared with no barrier.
 */
static void an_object_cannot_hide_from_the_marker(MAYBE_UNUSED void **state)
{
    build_list(0, 20000);
    make_old();
    options.gc_stress = GC_STRESS_ALLOC;
    fake_collect(GC_COLLECT_CONCURRENT);
    Node *head = fake.stack[0];
    Node *node = head;
    while (node->value > 10)
        node = (Node *)node->left;
    assert_true(heap_is_marked(&head->header) && !heap_is_marked(node->left));
    gc_store(&head->right, node->left);
    node->left = NULL;
    collect_until(PHASE_IDLE);
    assert_int_equal(length_of(((Node *)fake.stack[0])->right), 9);
    assert_int_equal(old_bytes(), 20000 * sizeof(Node));
}

/* Under stress the marker is still busy at the next pause, so it is left the card to read for itself. */
static void a_new_fixed_object_keeps_its_targets(MAYBE_UNUSED void **state)
{
    build_list(0, 20000);
    make_old();
    options.gc_stress = GC_STRESS_ALLOC;
    fake_collect(GC_COLLECT_CONCURRENT);
    Node *holder = (Node *)fake_new(SHAPE_NODE, 0, GC_NEVER_MOVE);
    fake.stack[1] = holder;
    Node *node = fake.stack[0];
    while (node->value > 10)
        node = (Node *)node->left;
    assert_false(heap_is_marked(node->left));
    gc_store(&holder->left, node->left);
    node->left = NULL;
    collect_until(PHASE_IDLE);
    assert_int_equal(length_of(holder->left), 9);
}

static void a_dead_object_on_a_dirty_card_keeps_nothing(MAYBE_UNUSED void **state)
{
    build_list(0, 1000);
    make_old();
    gc_mark_card(&((Node *)fake.stack[0])->left);
    fake.stack[0] = NULL;
    run_cycle();
    assert_int_equal(old_bytes(), 0);
}

/* Each of these holds more than one try at closing may mark. */
static void closing_goes_on_in_later_pauses(MAYBE_UNUSED void **state)
{
    enum { LENGTH = 5000 };
    for (unsigned slot = 0; slot < 4; slot++)
        build_list(slot, LENGTH);
    Node *finalizable = (Node *)fake_new(SHAPE_FINALIZABLE, 0, 0);
    gc_store(&finalizable->left, fake.stack[2]);
    fake.stack[2] = finalizable;
    make_old();
    GcHandle strong = gc_handle_new(GC_HANDLE_STRONG, fake.stack[0]);
    GcHandle dependent = gc_handle_new_dependent(((Node *)fake.stack[0])->left, fake.stack[1]);
    GcHandle weak = gc_handle_new(GC_HANDLE_WEAK, fake.stack[2]);
    GcHandle resurrecting = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, fake.stack[2]);
    GcHandle dead = gc_handle_new_dependent(((Node *)fake.stack[3])->left, fake.stack[3]);
    memset(fake.stack, 0, sizeof fake.stack);
    options.gc_stress = GC_STRESS_ALLOC;
    run_cycle();
    assert_int_equal(length_of(*strong), LENGTH);
    assert_int_equal(length_of(gc_handle_dependent(dependent)), LENGTH);
    assert_null(*weak);
    assert_null(*dead);
    assert_int_equal(length_of(*resurrecting), LENGTH + 1);
    assert_ptr_equal(gc_next_finalizable(), *resurrecting);
    assert_int_equal(old_bytes(), (3 * LENGTH + 1) * sizeof(Node));
    GcHandle handles[] = {strong, dependent, weak, resurrecting, dead};
    for (size_t index = 0; index < COUNT_OF(handles); index++)
        gc_handle_free(handles[index]);
}

/* The owner is dead and nothing revives it, so it must be gone by the time that its part can be finalized. */
static void no_handle_leads_to_the_owner_of_a_finalized_object(MAYBE_UNUSED void **state)
{
    static const GcHandleKind kinds[] = {GC_HANDLE_WEAK_RESURRECTING, GC_HANDLE_DEPENDENT};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        options.gc_stress = GC_STRESS_OFF;
        build_list(0, 5000);
        Node *part = (Node *)fake_new(SHAPE_FINALIZABLE, 0, 0);
        gc_store(&part->left, fake.stack[0]);
        fake.stack[0] = part;
        fake_push_node(0, 0);
        make_old();
        GcHandle owner = gc_handle_new(kinds[index], fake.stack[0]);
        fake.stack[0] = NULL;
        options.gc_stress = GC_STRESS_ALLOC;
        for (fake_collect(GC_COLLECT_CONCURRENT); !gc_next_finalizable(); fake_collect(GC_COLLECT_NURSERY))
            assert_int_equal(heap.phase, PHASE_MARKING);
        assert_null(*owner);
        gc_handle_free(owner);
        collect_until(PHASE_IDLE);
    }
}

static void a_sparse_heap_is_evacuated_in_small_steps(MAYBE_UNUSED void **state)
{
    enum { LENGTH = 200000, KEPT_ONE_IN = 4 };
    build_list(0, LENGTH);
    make_old();
    for (Node *node = fake.stack[0]; node; node = (Node *)node->left) {
        for (int dropped = 1; dropped < KEPT_ONE_IN; dropped++)
            gc_store(&node->left, ((Node *)node->left)->left);
    }
    run_cycle();
    size_t sparse_blocks = heap.used_blocks;
    gc_set_latency(GC_LATENCY_SUSTAINED);
    fake_collect(GC_COLLECT_CONCURRENT);
    while (heap.phase != PHASE_IDLE) {
        uint64_t moved = fake_statistics().bytes_moved;
        fake_collect(GC_COLLECT_NURSERY);
        assert_true(fake_statistics().bytes_moved - moved < MB / 3);
    }
    assert_int_equal(length_of(fake.stack[0]), LENGTH / KEPT_ONE_IN);
    assert_true(heap.used_blocks < sparse_blocks / 3);
}

static void a_blocking_collection_ends_a_cycle_in_any_phase(MAYBE_UNUSED void **state)
{
    build_list(0, 20000);
    for (Phase phase = PHASE_MARKING; phase <= PHASE_EVACUATING; phase++) {
        options.gc_stress = GC_STRESS_OFF;
        build_list(1, 20000);
        make_old();
        options.gc_stress = GC_STRESS_ALLOC;
        fake_collect(GC_COLLECT_CONCURRENT);
        collect_until(phase);
        fake.stack[1] = NULL;
        fake_collect(GC_COLLECT_ALL);
        assert_int_equal(heap.phase, PHASE_IDLE);
        assert_int_equal(old_bytes(), 20000 * sizeof(Node));
    }
}

/* Both references of a node lead to random earlier ones, so the members of a team race for them. */
static void a_team_copies_each_object_once(MAYBE_UNUSED void **state)
{
    enum { WIDTH = 40000, ROUNDS = 12 };
    uint64_t random = 1;
    uint64_t shared = fake_statistics().shared_collections;
    fake.stack[0] = fake_new(SHAPE_REFERENCES, WIDTH, GC_NEVER_MOVE);
    Node **nodes = (Node **)array_data(fake.stack[0]);
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t index = 0; index < WIDTH; index++) {
            random = random * 6364136223846793005u + 1442695040888963407u;
            Node *node = (Node *)fake_new(SHAPE_NODE, 0, 0);
            node->value = index ? (random >> 33) % index : 0;
            gc_store((Object **)&nodes[index], &node->header);
            gc_store(&node->left, &nodes[node->value]->header);
            gc_store(&node->right, &nodes[node->value / 2]->header);
        }
    }
    for (uint32_t index = 0; index < WIDTH; index++) {
        assert_ptr_equal(nodes[index]->left, nodes[nodes[index]->value]);
        assert_ptr_equal(nodes[index]->right, nodes[nodes[index]->value / 2]);
    }
    assert_true(fake_statistics().shared_collections > shared);
}

static void batch_latency_has_no_cycles(MAYBE_UNUSED void **state)
{
    options.verify_heap = false;
    for (GcLatency latency = GC_LATENCY_BATCH; latency <= GC_LATENCY_INTERACTIVE; latency++) {
        gc_set_latency(latency);
        GcStatistics before = fake_statistics();
        while (gc_collection_count(GC_MAX_GENERATION) == before.collections[GC_MAX_GENERATION])
            fake_push_node(0, 0);
        assert_int_equal(fake_statistics().cycles - before.cycles, latency == GC_LATENCY_INTERACTIVE);
        fake_reset(NULL);
    }
}

static int reset(void **state)
{
    options.gc_stress = GC_STRESS_OFF;
    gc_set_latency(GC_LATENCY_INTERACTIVE);
    return fake_reset(state);
}

static int start(MAYBE_UNUSED void **state)
{
    setenv("DOTNET_PROCESSOR_COUNT", "4", true);
    options.verify_heap = true;
    return fake_start(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_cycle_frees_what_is_dead, reset),
        cmocka_unit_test_teardown(a_dead_object_on_a_dirty_card_keeps_nothing, reset),
        cmocka_unit_test_teardown(a_sparse_heap_is_evacuated_in_small_steps, reset),
        cmocka_unit_test_teardown(a_team_copies_each_object_once, reset),
        cmocka_unit_test_teardown(an_object_cannot_hide_from_the_marker, reset),
        cmocka_unit_test_teardown(a_new_fixed_object_keeps_its_targets, reset),
        cmocka_unit_test_teardown(closing_goes_on_in_later_pauses, reset),
        cmocka_unit_test_teardown(no_handle_leads_to_the_owner_of_a_finalized_object, reset),
        cmocka_unit_test_teardown(a_blocking_collection_ends_a_cycle_in_any_phase, reset),
        cmocka_unit_test_teardown(batch_latency_has_no_cycles, reset),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
