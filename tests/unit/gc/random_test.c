/* A seeded mutator does everything that the collector allows, and a model checks each collection.
 * An argument, if there is one, is another seed. */
#include <stdlib.h>
#include <string.h>

#include "gc/heap.h"
#include "model.h"

static uint64_t random_state = 1;
static uint64_t checked_collections;
static Object *store_room; /* if there is one: a long array that keeps many objects alive */

static uint32_t below(size_t bound)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((random_state >> 33) % bound);
}

static bool one_in(size_t count)
{
    return below(count) == 0;
}

static void check_if_collected(void)
{
    if (gc_collection_count(0) == checked_collections)
        return;
    checked_collections = gc_collection_count(0);
    model_check(fake_statistics().last_full.index == checked_collections);
}

static Object *pick_root(void)
{
    if (store_room && one_in(2))
        return store_room;
    if (one_in(2))
        return model.statics[below(STATIC_SLOTS)];
    if (one_in(2)) {
        uint32_t index = below(STACK_SLOTS);
        return model.stack[index].id ? (Object *)((uint8_t *)fake.stack[index] - model.stack[index].offset) : NULL;
    }
    const ShadowHandle *entry = &model.handles[below(HANDLE_SLOTS)];
    if (!entry->handle || !*entry->handle)
        return NULL;
    return entry->kind == GC_HANDLE_DEPENDENT && one_in(2) ? gc_handle_dependent(entry->handle) : *entry->handle;
}

static Object *pick(void)
{
    Object *object = pick_root();
    while (object && model_shadow(object)->slot_count > 0 && !one_in(5)) {
        Object *next = *model_slot(object, below(model_shadow(object)->slot_count));
        if (!next)
            break;
        object = next;
    }
    return object;
}

static void store_field(Object *holder, Object *value)
{
    if (!holder || model_shadow(holder)->slot_count == 0)
        return;
    uint32_t index = below(model_shadow(holder)->slot_count);
    if (value)
        gc_store(model_slot(holder, index), value);
    else
        *model_slot(holder, index) = NULL;
    model_shadow(holder)->targets[index] = model_id(value);
}

static void store_on_stack(Object *value)
{
    static uint64_t outside_the_heap;
    uint32_t index = below(STACK_SLOTS);
    bool is_byref = one_in(2);
    bool is_pinned = one_in(4);
    ShadowRoot root = {.id = model_id(value)};
    if (value && is_byref)
        root.offset = one_in(3) ? object_size(value) : OBJECT_DATA_OFFSET + below(object_size(value) - 8);
    fake.stack[index] = !value && is_byref ? (void *)&outside_the_heap : (uint8_t *)value + root.offset;
    if (is_byref)
        fake.kinds[index] = is_pinned ? SLOT_PINNED_BYREF : SLOT_BYREF;
    else
        fake.kinds[index] = is_pinned ? SLOT_PINNED_REFERENCE : SLOT_REFERENCE;
    root.pinned_address = is_pinned || !value ? fake.stack[index] : NULL;
    model.stack[index] = root;
}

static void store_in_handle(Object *value)
{
    ShadowHandle *entry = &model.handles[below(HANDLE_SLOTS)];
    if (!entry->handle || entry->kind == GC_HANDLE_DEPENDENT || one_in(2)) {
        gc_handle_free(entry->handle);
        entry->kind = below(GC_HANDLE_KIND_COUNT);
        entry->handle = gc_handle_new(entry->kind, value);
    } else if (one_in(2)) {
        gc_handle_set(entry->handle, value);
    } else {
        gc_handle_compare_exchange(entry->handle, value, *entry->handle);
    }
    entry->target = model_id(value);
    entry->pinned_address = value;
    if (entry->kind == GC_HANDLE_DEPENDENT) {
        Object *dependent = pick();
        gc_handle_set_dependent(entry->handle, dependent);
        entry->dependent = model_id(dependent);
    }
}

static void store_somewhere(Object *value)
{
    if (!one_in(8)) {
        store_field(pick(), value);
    } else if (one_in(2)) {
        store_in_handle(value);
    } else if (!one_in(50)) {
        store_on_stack(value);
    } else {
        uint32_t index = below(STATIC_SLOTS);
        model.statics[index] = value;
        model.static_ids[index] = model_id(value);
    }
}

static size_t choose_length(Shape shape)
{
    size_t bytes = one_in(300) ? below(150000) : below(one_in(20) ? 6000 : 200);
    return bytes / MAX(fake.tables[shape]->flags & TABLE_ELEMENT_SIZE_MASK, 1u);
}

static void allocate(void)
{
    Shape shape = one_in(3) ? SHAPE_NODE : below(SHAPE_COUNT);
    unsigned flags = one_in(40) ? GC_NEVER_MOVE : 0;
    flags |= one_in(3000) ? GC_IMMORTAL : 0;
    flags |= shape >= SHAPE_BYTES && shape != SHAPE_GRID && one_in(10) ? GC_UNINITIALIZED : 0;
    Object *object = fake_new(shape, choose_length(shape), flags);
    check_if_collected();
    model_adopt(object, shape, flags);
    store_field(object, pick());
    if (!one_in(4))
        store_somewhere(object);
}

static void move_elements(void)
{
    Object *to = pick();
    Object *from = one_in(3) ? to : pick();
    if (!to || !from || model_shadow(to)->shape != SHAPE_REFERENCES || model_shadow(from)->shape != SHAPE_REFERENCES)
        return;
    uint32_t count = below(MIN(model_shadow(to)->length, model_shadow(from)->length) + 1);
    uint32_t to_index = below(model_shadow(to)->length - count + 1);
    uint32_t from_index = below(model_shadow(from)->length - count + 1);
    gc_move(model_slot(to, to_index), model_slot(from, from_index), count * sizeof(Object *));
    if (count > 0)
        memmove(model_shadow(to)->targets + to_index, model_shadow(from)->targets + from_index, count * sizeof(Id));
}

static void suppress(void)
{
    Object *object = pick();
    if (object && model_shadow(object)->awaits_finalizer) {
        gc_suppress_finalizer(object);
        model_shadow(object)->awaits_finalizer = false;
    }
}

static void mutate(void)
{
    allocate();
    if (one_in(2))
        store_somewhere(one_in(8) ? NULL : pick());
    if (one_in(3))
        move_elements();
    if (one_in(20))
        suppress();
}

static void run(unsigned steps, unsigned steps_per_request)
{
    uint64_t finalized = model.finalized;
    uint64_t moved = fake_statistics().objects_moved;
    for (unsigned step = 0; step < steps; step++) {
        mutate();
        if (one_in(steps_per_request)) {
            fake_collect(one_in(3) ? below(GC_COLLECT_AGGRESSIVE + 1) : GC_COLLECT_NURSERY);
            check_if_collected();
        }
    }
    assert_true(model.finalized > finalized);
    assert_true(fake_statistics().objects_moved > moved);
}

static void survives_collection_at_every_allocation(MAYBE_UNUSED void **state)
{
    options.gc_stress = GC_STRESS_ALLOC;
    GcStatistics before = fake_statistics();
    run(800, 100);
    assert_true(gc_collection_count(0) - before.collections[0] >= 800);
    assert_true(fake_statistics().cycles - before.cycles >= 5);
    options.gc_stress = GC_STRESS_OFF;
}

static void survives_frequent_requests(MAYBE_UNUSED void **state)
{
    run(20000, 150);
}

static void survives_its_own_schedule(MAYBE_UNUSED void **state)
{
    run(250000, 60000);
}

static void survives_a_crowded_heap(MAYBE_UNUSED void **state)
{
    store_room = fake_new(SHAPE_STRUCTS, 10000, GC_IMMORTAL);
    check_if_collected();
    model_adopt(store_room, SHAPE_STRUCTS, GC_IMMORTAL);
    run(250000, 8000);
    assert_true(fake_statistics().now.generations[GC_MAX_GENERATION] > 2 * (size_t)MB);
}

/* The pauses take the steps of each cycle, and the mutator has several turns between them. */
static void survives_cycles_in_steps(MAYBE_UNUSED void **state)
{
    uint64_t cycles = fake_statistics().cycles;
    while (fake_statistics().cycles < cycles + 10) {
        for (int step = 0; step < 300; step++)
            mutate();
        options.gc_stress = GC_STRESS_ALLOC;
        fake_collect(heap.phase == PHASE_IDLE ? GC_COLLECT_CONCURRENT : GC_COLLECT_NURSERY);
        options.gc_stress = GC_STRESS_OFF;
        check_if_collected();
    }
}

static int start(MAYBE_UNUSED void **state)
{
    options.verify_heap = true;
    if (fake_start(0) != 0)
        return -1;
    model_start();
    return 0;
}

int main(int count, char **words)
{
    if (count > 1)
        random_state = strtoull(words[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survives_collection_at_every_allocation),
        cmocka_unit_test(survives_frequent_requests),
        cmocka_unit_test(survives_cycles_in_steps),
        cmocka_unit_test(survives_its_own_schedule),
        cmocka_unit_test(survives_a_crowded_heap),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
