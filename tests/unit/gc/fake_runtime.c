#include "fake_runtime.h"

#include <string.h>

FakeRuntime fake;

static Arena types;

static void do_nothing(MAYBE_UNUSED Mutator *self)
{
}

/* Twice, which the collector has to tolerate. */
static void visit_stack(GcRootVisitor visit, void *context)
{
    for (unsigned index = 0; index < 2 * STACK_SLOTS; index++)
        visit(context, &fake.stack[index % STACK_SLOTS], fake.kinds[index % STACK_SLOTS]);
}

static void count_wake(void)
{
    fake.finalizer_wakes++;
}

const SlotMap *fake_slot_map(uint32_t run_count, const SlotRun *runs)
{
    SlotMap *map = arena_allocate(&types, sizeof(SlotMap) + run_count * sizeof(SlotRun));
    map->run_count = run_count;
    memcpy(map->runs, runs, run_count * sizeof(SlotRun));
    return map;
}

static void define_types(void)
{
    static const struct {
        uint32_t flags;
        uint32_t base_size;
        uint32_t run_count;
        SlotRun runs[3];
    } shapes[SHAPE_COUNT] = {
        [SHAPE_LEAF] = {0, 24, 0, {{0, 0}}},
        [SHAPE_NODE] = {0, 40, 1, {{0, 2}}},
        [SHAPE_WIDE] = {0, 1216, 3, {{8, 1}, {520, 3}, {1192, 1}}},
        [SHAPE_FINALIZABLE] = {TABLE_HAS_FINALIZER, 40, 1, {{0, 2}}},
        [SHAPE_CRITICAL] = {TABLE_HAS_FINALIZER, 40, 1, {{0, 2}}},
        [SHAPE_BYTES] = {TABLE_HAS_ELEMENTS | 1, 24, 0, {{0, 0}}},
        [SHAPE_REFERENCES] = {TABLE_HAS_ELEMENTS | 8, 24, 1, {{0, 1}}},
        [SHAPE_STRUCTS] = {TABLE_HAS_ELEMENTS | 24, 24, 2, {{0, 1}, {16, 1}}},
        [SHAPE_GRID] = {TABLE_HAS_ELEMENTS | 8, 40, 1, {{0, 1}}},
    };
    for (int shape = 0; shape < SHAPE_COUNT; shape++) {
        MethodTable *table = ARENA_NEW(&types, MethodTable);
        table->flags = shapes[shape].flags;
        table->base_size = shapes[shape].base_size;
        table->traits = shape == SHAPE_CRITICAL ? TRAIT_CRITICAL_FINALIZER : 0;
        if (shapes[shape].run_count)
            table->references = fake_slot_map(shapes[shape].run_count, shapes[shape].runs);
        fake.tables[shape] = table;
    }
}

static bool always_due(MAYBE_UNUSED Mutator *self, MAYBE_UNUSED const void *place)
{
    return true;
}

int fake_start(size_t heap_limit)
{
    const GcCallbacks callbacks = {.stop_world = do_nothing,
                                   .restart_world = do_nothing,
                                   .visit_thread_roots = visit_stack,
                                   .wake_finalizer = count_wake,
                                   .is_stress_due = always_due};
    Error err;
    if (!spaces_start(&err) || !gc_start(&callbacks, heap_limit, &err))
        return -1;
    types = space_open_arena(SPACE_LOADER);
    define_types();
    gc_attach(&fake.mutator);
    return 0;
}

int fake_reset(MAYBE_UNUSED void **state)
{
    memset(fake.stack, 0, sizeof fake.stack);
    memset(fake.kinds, 0, sizeof fake.kinds);
    fake_collect(GC_COLLECT_ALL);
    while (gc_next_finalizable())
        continue;
    fake_collect(GC_COLLECT_ALL);
    return 0;
}

Object *fake_new(Shape shape, size_t length, unsigned flags)
{
    const MethodTable *table = fake.tables[shape];
    size_t size = instance_size(table, length);
    Object *object = (Object *)fake.mutator.allocation_next;
    if (flags || (table->flags & TABLE_HAS_FINALIZER) || size >= LARGE_OBJECT_SIZE ||
        size > (size_t)(fake.mutator.allocation_end - fake.mutator.allocation_next)) {
        Error err;
        object = gc_allocate(&fake.mutator, table, length, flags, &err);
        assert_non_null(object);
        return object;
    }
    fake.mutator.allocation_next += size;
    object->type = low_pointer(table);
    if (table->flags & TABLE_HAS_ELEMENTS)
        ((Array *)object)->length = (uint32_t)length;
    return object;
}

Node *fake_push_node(unsigned slot, uint64_t value)
{
    Node *node = (Node *)fake_new(SHAPE_NODE, 0, 0);
    node->value = value;
    gc_store(&node->left, fake.stack[slot]);
    fake.stack[slot] = node;
    return node;
}

void fake_collect(GcCollection collection)
{
    gc_collect(&fake.mutator, collection);
}

GcStatistics fake_statistics(void)
{
    GcStatistics statistics;
    gc_statistics(&statistics);
    return statistics;
}
