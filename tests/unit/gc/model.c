#include "model.h"

#include <string.h>

Model model;

static uint64_t check_number;
static size_t reached_bytes;
static VECTOR(Id) work;

/* The condition of conditional handles. */
static bool is_held(Id id)
{
    return id % 2 != 0;
}

static bool is_object_held(const Object *object)
{
    return is_held(model_id(object));
}

void model_start(void)
{
    gc_handles_set_condition(is_object_held);
    model.arena = arena_open();
    VECTOR_PUSH(&model.arena, &model.objects, (Shadow){0});
    gc_add_roots(model.statics, fake_slot_map(1, &(SlotRun){0, STATIC_SLOTS}));
}

Id model_id(const Object *object)
{
    return object ? object->sync & ~SYNC_COLLECTOR_BITS : 0;
}

Shadow *model_shadow(const Object *object)
{
    return &model.objects.items[model_id(object)];
}

static bool is_array(const Object *object)
{
    return object_table(object)->flags & TABLE_HAS_ELEMENTS;
}

static uint8_t *payload(const Object *object)
{
    return is_array(object) ? array_data((const Array *)object) : object_data(object);
}

static uint32_t slots_per_value(const SlotMap *map)
{
    uint32_t count = 0;
    for (uint32_t run = 0; map && run < map->run_count; run++)
        count += map->runs[run].count;
    return count;
}

Object **model_slot(Object *object, uint32_t index)
{
    const MethodTable *table = object_table(object);
    uint32_t each = slots_per_value(table->references);
    assert_int_not_equal(each, 0);
    uint8_t *value = payload(object) + (size_t)(index / MAX(each, 1u)) * (table->flags & TABLE_ELEMENT_SIZE_MASK);
    const SlotRun *run = table->references->runs;
    for (index %= MAX(each, 1u); index >= run->count; run++)
        index -= run->count;
    return (Object **)(value + run->offset) + index;
}

/* It looks like a reference into the heap, so that a collector which took it for one would go wrong. */
static uint64_t pattern(Id id, size_t word)
{
    return gc_card_table.heap_base + (((uint64_t)id * 31 + word) % 100000) * 8;
}

void model_adopt(Object *object, Shape shape, unsigned flags)
{
    Id id = model.objects.count;
    Shadow shadow = {.shape = shape, .length = is_array(object) ? ((Array *)object)->length : 1};
    shadow.slot_count = slots_per_value(fake.tables[shape]->references) * shadow.length;
    shadow.targets = ARENA_ARRAY(&model.arena, Id, shadow.slot_count);
    shadow.fixed_address = flags & (GC_NEVER_MOVE | GC_IMMORTAL) ? object : NULL;
    shadow.awaits_finalizer = fake.tables[shape]->flags & TABLE_HAS_FINALIZER;
    VECTOR_PUSH(&model.arena, &model.objects, shadow);
    if (flags & GC_IMMORTAL)
        VECTOR_PUSH(&model.arena, &model.immortals, id);
    if (shadow.awaits_finalizer)
        VECTOR_PUSH(&model.arena, &model.finalizables, id);

    uint64_t garbage = object->sync;
    uint64_t *words = (uint64_t *)payload(object);
    for (size_t word = 0; (uint8_t *)&words[word] < (uint8_t *)object + object_size(object); word++) {
        garbage |= (flags & GC_UNINITIALIZED) && shadow.slot_count == 0 ? 0 : words[word];
        words[word] = pattern(id, word);
    }
    assert_int_equal(garbage, 0);
    for (uint32_t index = 0; index < shadow.slot_count; index++)
        *model_slot(object, index) = NULL;
    object->sync = id;
}

static bool is_reached(Id id)
{
    return id && model.objects.items[id].reached_in == check_number;
}

static void reach(Object *object, Id id)
{
    assert_int_equal(model_id(object), id);
    assert_int_equal(object == NULL, id == 0);
    Shadow *shadow = &model.objects.items[id];
    if (is_reached(id))
        assert_ptr_equal(object, shadow->address);
    if (!id || is_reached(id))
        return;
    shadow->reached_in = check_number;
    shadow->address = object;
    VECTOR_PUSH(&model.arena, &work, id);
}

static void compare(Id id)
{
    const Shadow *shadow = &model.objects.items[id];
    Object *object = shadow->address;
    assert_ptr_equal(object_table(object), fake.tables[shadow->shape]);
    assert_true(!is_array(object) || ((Array *)object)->length == shadow->length);
    assert_true(!shadow->fixed_address || shadow->fixed_address == object);
    reached_bytes += object_size(object);
    uint64_t *words = (uint64_t *)payload(object);
    uint32_t slot = 0;
    for (size_t word = 0; (uint8_t *)&words[word] < (uint8_t *)object + object_size(object); word++) {
        if (slot < shadow->slot_count && (void *)&words[word] == model_slot(object, slot))
            reach(*(Object **)&words[word], shadow->targets[slot++]);
        else if (words[word] != pattern(id, word))
            fail_msg("word %zu of object %u has changed", word, id);
    }
}

static void follow(void)
{
    do {
        while (work.count > 0)
            compare(VECTOR_POP(&work));
        for (const ShadowHandle *entry = model.handles; entry < model.handles + HANDLE_SLOTS; entry++) {
            if (entry->handle && entry->kind == GC_HANDLE_DEPENDENT && is_reached(entry->target))
                reach(gc_handle_dependent(entry->handle), entry->dependent);
        }
    } while (work.count > 0);
}

static bool is_strong(const ShadowHandle *entry)
{
    if (entry->kind == GC_HANDLE_CONDITIONAL)
        return is_held(entry->target);
    return entry->kind == GC_HANDLE_STRONG || entry->kind == GC_HANDLE_PINNED;
}

static void reach_roots(void)
{
    for (unsigned index = 0; index < STACK_SLOTS; index++) {
        const ShadowRoot *root = &model.stack[index];
        if (root->id)
            reach((Object *)((uint8_t *)fake.stack[index] - root->offset), root->id);
        assert_true(!root->pinned_address || root->pinned_address == fake.stack[index]);
    }
    for (unsigned index = 0; index < STATIC_SLOTS; index++)
        reach(model.statics[index], model.static_ids[index]);
    for (const ShadowHandle *entry = model.handles; entry < model.handles + HANDLE_SLOTS; entry++) {
        if (entry->handle && is_strong(entry))
            reach(*entry->handle, entry->target);
        if (entry->handle && entry->kind == GC_HANDLE_PINNED)
            assert_ptr_equal(*entry->handle, entry->pinned_address);
    }
    VECTOR_EACH(id, &model.immortals)
        reach(model.objects.items[*id].fixed_address, *id);
}

/* A nursery collection may leave an unreachable target alone. */
static void check_weak_handles(GcHandleKind kind, bool was_full)
{
    for (ShadowHandle *entry = model.handles; entry < model.handles + HANDLE_SLOTS; entry++) {
        if (!entry->handle || entry->kind != kind)
            continue;
        if (is_reached(entry->target))
            assert_ptr_equal(*entry->handle, model.objects.items[entry->target].address);
        else if (was_full || !*entry->handle)
            entry->target = 0;
        assert_int_equal(model_id(*entry->handle), entry->target);
    }
}

static void check_finalization(bool was_full)
{
    bool has_seen_critical = false;
    for (Object *object = gc_next_finalizable(); object; object = gc_next_finalizable()) {
        Shadow *shadow = model_shadow(object);
        assert_true(shadow->awaits_finalizer);
        assert_false(is_reached(model_id(object)));
        assert_true(shadow->shape == SHAPE_CRITICAL || !has_seen_critical);
        has_seen_critical = shadow->shape == SHAPE_CRITICAL;
        shadow->awaits_finalizer = false;
        model.finalized++;
        reach(object, model_id(object));
    }
    uint32_t kept = 0;
    VECTOR_EACH(id, &model.finalizables) {
        if (model.objects.items[*id].awaits_finalizer) {
            assert_true(!was_full || is_reached(*id));
            model.finalizables.items[kept++] = *id;
        }
    }
    model.finalizables.count = kept;
}

void model_check(bool was_full)
{
    check_number++;
    reached_bytes = 0;
    reach_roots();
    follow();
    check_weak_handles(GC_HANDLE_WEAK, was_full);
    check_finalization(was_full);
    follow();
    check_weak_handles(GC_HANDLE_WEAK_RESURRECTING, was_full);
    check_weak_handles(GC_HANDLE_DEPENDENT, was_full);
    check_weak_handles(GC_HANDLE_CONDITIONAL, was_full);
    if (was_full) {
        GcSizes sizes = fake_statistics().last_full.after;
        assert_int_equal(gc_sizes_total(&sizes), reached_bytes);
    }
}
