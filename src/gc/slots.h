/* gc/slots.h: going through the reference slots of an object. Private to src/gc.
 * These are meant to be inlined together with the visitor, into the loops of trace.c and marker.c. */
#pragma once

#include "gc/heap.h"

#define HOT static inline __attribute__((always_inline))

/* Gets a run of adjacent slots, which is empty unless `first` is below `end`. */
typedef void (*SlotVisitor)(void *context, Object **first, Object **end);

/* For an object that is not an array, and has references. */
HOT void slots_of_fields(Object *object, const SlotMap *map, SlotVisitor visit, void *context)
{
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        Object **first = (Object **)(object_data(object) + run->offset);
        visit(context, first, first + run->count);
    }
}

/* The slots of any object that lie in [from, to). */
HOT void slots_between(Object *object, const uint8_t *from, const uint8_t *to, SlotVisitor visit, void *context)
{
    const MethodTable *table = object_table(object);
    const SlotMap *map = table->references;
    if (!map)
        return;
    uint8_t *value = object_data(object);
    size_t stride = table->base_size;
    size_t length = 1;
    if (table->flags & TABLE_HAS_ELEMENTS) {
        value = array_data((Array *)object);
        stride = table->flags & TABLE_ELEMENT_SIZE_MASK;
        length = ((Array *)object)->length;
    }
    to = MIN(to, value + stride * length);
    if (stride == sizeof(Object *)) {
        visit(context, (Object **)MAX(from, value), (Object **)to);
        return;
    }
    if (length > 1 && from > value)
        value += (size_t)(from - value) / stride * stride;
    for (; value < to; value += stride) {
        for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
            Object **first = (Object **)(value + run->offset);
            visit(context, MAX(first, (Object **)from), MIN(first + run->count, (Object **)to));
        }
    }
}
